"""The navigation task in many worlds: goals, observations and rewards. docs/learning.md gives its rules."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from .._backends.jax.vectors import Array, choose, each, level_norm, turned, vector
from .._facade import checks
from .._state.table import Flags
from ..errors import InvalidValueError, UnsupportedError
from .layout import Layout, in_precision
from .places import default_world, free_places
from .world import World, WorldState, advance

_SEEN, _SIGHT = 3, 2.0
"""How many other robots each one sees, and how far, in metres."""
_ARRIVAL_REWARD, _COLLISION_PENALTY = 1.0, 5.0
FEATURES = 10 + 5 * _SEEN


class _Task(NamedTuple):
    layout: Layout
    places: Array
    heights: Array
    centre: Array
    """Of the places, which are all within `extent` of it along x and y."""
    extent: Array
    goal_radius: Array


class _Episode(NamedTuple):
    state: WorldState
    goal: Array
    """For each robot, an index into the places."""


class _Draw(NamedTuple):
    """The chance in one step of one world."""

    fresh: Array
    """Whether a new episode starts in place of the step, with each robot at its `place` and `yaw`."""
    place: Array
    yaw: Array
    onward: Array
    """How many places further on each robot's next goal is, should it need one."""


class Outcome(NamedTuple):
    observation: Array
    reward: Array
    arrived: Array
    collided: Array
    overflow: Array


def _to_goal(task: _Task, episode: _Episode) -> Array:
    offset = task.places[episode.goal] - episode.state.position[:, :2]
    return vector(offset[:, 0], offset[:, 1], 0.0)


def _observe(task: _Task, episode: _Episode) -> Array:
    (position, yaw, velocity, rate), limits = episode.state, task.layout.limits
    goal, robots = _to_goal(task, episode), len(yaw)
    distance = level_norm(goal)[:, None]
    features = [
        turned(goal, -yaw)[:, :2] / jnp.maximum(distance, 1e-6),
        jnp.tanh(distance / _SIGHT),
        turned(velocity, -yaw)[:, :2] / limits[:, :1],
        rate[:, None] / limits[:, 2:3],
        (position[:, :2] - task.centre) / task.extent,
        vector(jnp.cos(yaw), jnp.sin(yaw)),
    ]
    gaps = jnp.where(jnp.eye(robots, dtype=bool), jnp.inf, level_norm(position - position[:, None]))
    for _ in range(_SEEN):
        other, gap = gaps.argmin(axis=1), gaps.min(axis=1, keepdims=True)
        offset, closing = (turned(values[other] - values, -yaw)[:, :2] for values in (position, velocity))
        seen = jnp.concatenate([1 - gap / _SIGHT, offset / _SIGHT, closing / (2 * limits[:, 0].max())], axis=1)
        features.append(jnp.where(gap < _SIGHT, seen, 0.0))
        gaps = jnp.where(jnp.arange(robots) == other[:, None], jnp.inf, gaps)
    return jnp.clip(jnp.concatenate(features, axis=1), -1.0, 1.0)


def _step(task: _Task, before: _Episode, action: Array, draw: _Draw, neighbours: int) -> tuple[_Episode, Outcome]:
    limits, action, count = task.layout.limits, jnp.clip(action, -1.0, 1.0), len(task.places)
    twists = vector(action[:, 0] * limits[:, 0], action[:, 1] * limits[:, 0], 0.0, action[:, 2] * limits[:, 2])
    state, contacts = advance(task.layout, before.state, twists, neighbours)
    was, left = (level_norm(_to_goal(task, episode)) for episode in (before, before._replace(state=state)))
    arrived = left <= task.goal_radius
    reward = (was - left + _ARRIVAL_REWARD * arrived - _COLLISION_PENALTY * contacts.collided).mean()
    going_on = _Episode(state, jnp.where(arrived, (before.goal + draw.onward) % count, before.goal))

    position = jnp.column_stack([task.places[draw.place], task.heights])
    at_rest = WorldState(position, draw.yaw, jnp.zeros_like(position), jnp.zeros_like(draw.yaw))
    after = choose(draw.fresh, _Episode(at_rest, (draw.place + draw.onward) % count), going_on)
    flags = (flag & ~draw.fresh for flag in (arrived, contacts.collided, contacts.overflow))
    return after, Outcome(_observe(task, after), jnp.where(draw.fresh, 0.0, reward), *flags)


def _step_all(task: _Task, before: _Episode, actions: Array, draws: _Draw, neighbours: int) -> tuple[_Episode, Outcome]:
    stepped: tuple[_Episode, Outcome] = jax.vmap(partial(_step, task, neighbours=neighbours))(before, actions, draws)
    return stepped


_compiled = jax.jit(_step_all, static_argnames="neighbours")


class Navigation:
    """The episodes of some worlds, kept on the device in single precision."""

    def __init__(self, worlds: int, world: World | None, area: object, goal_radius: float) -> None:
        if world is not None and not isinstance(world, World):
            raise InvalidValueError(f"world must be a learning.World(sim), got {checks.brief(world)}.")
        goal_radius, world = checks.number("goal_radius", goal_radius), world or default_world()
        places, self._neighbours = free_places(world, area), world._neighbours
        self.shape, self._places = (worlds, len(world.names)), len(places)
        low, high = places.min(axis=0), places.max(axis=0)
        heights, extent = world._start.position[:, 2], (high - low) / 2 + 1.0
        first = _Episode(world._start, np.zeros(len(heights), dtype=np.int32))
        self._started = False
        task = _Task(world._layout, places, heights, (low + high) / 2, extent, goal_radius)
        with jax.enable_x64(False):
            self._task = jax.device_put(in_precision(task))
            self._episodes = jax.device_put(each(lambda array: np.repeat(array[None], worlds, axis=0), first))

    def reset(self, random: np.random.Generator) -> Outcome:
        self._started = True
        return self.step(np.zeros((*self.shape, 3)), np.ones(self.shape[0], dtype=np.bool_), random)

    def step(self, actions: NDArray[np.float64], fresh: Flags, random: np.random.Generator) -> Outcome:
        """Step each world, or start a new episode in those that are flagged `fresh`. It returns NumPy arrays."""
        if not self._started:
            raise UnsupportedError("Call reset() before the first step().")
        place, yaw = np.zeros(self.shape, dtype=np.int32), np.zeros(self.shape, dtype=np.float32)
        for index in np.flatnonzero(fresh):
            place[index] = random.choice(self._places, self.shape[1], replace=False)
        yaw[fresh] = random.uniform(-np.pi, np.pi, yaw[fresh].shape)
        draws = _Draw(fresh, place, yaw, random.integers(1, self._places, self.shape, dtype=np.int32))
        with jax.enable_x64(False):
            while True:
                after, outcome = _compiled(self._task, self._episodes, actions, draws, self._neighbours)
                if not np.asarray(outcome.overflow).any():
                    break
                self._neighbours *= 4
        self._episodes = after
        fetched: Outcome = each(np.array, outcome)
        return fetched
