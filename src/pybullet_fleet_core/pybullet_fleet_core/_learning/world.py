"""A simulation's walls, robots and drives as a pure function."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from .._backends.jax.collider import Geometry, find_contacts
from .._backends.jax.motion import follow_twist, on_arc
from .._backends.jax.pieces import Body
from .._backends.jax.vectors import Array, choose, each, vector, wrap, yawed
from .._facade import checks
from .._facade.simulation import Simulation
from .._state.table import DIFFERENTIAL
from ..errors import InvalidValueError
from .layout import Layout, in_precision, lay_out


class WorldState(NamedTuple):
    """All that changes in one world. The first axis of each array is the robots, in the order of `World.names`."""

    position: Array
    """Shape (robots, 3)."""
    yaw: Array
    velocity: Array
    """Shape (robots, 3), in the world frame."""
    yaw_rate: Array


class WorldContacts(NamedTuple):
    """What one step of one world found."""

    collided: Array
    """For each robot, whether it touched anything at any moment of the step."""
    overflow: Array
    """Whether the neighbour list was full. If so, `collided` may miss some: step again with more `neighbours`."""


def _collisions(geometry: Geometry, bodies: Body, robots: int, room: int) -> WorldContacts:
    """Under `jax.vmap` all worlds share one search, so that the time follows their sum and not the worst of them."""

    def in_worlds(geometry: Geometry, bodies: Body) -> WorldContacts:
        worlds, rows = bodies.turn.shape
        found = find_contacts(geometry, bodies, jnp.arange(rows) < robots, room)
        collided = jnp.zeros((worlds, robots), dtype=bool)
        for side in (found.first, found.second):
            collided = collided.at[found.world, jnp.where(found.hit, side, robots)].set(True, mode="drop")
        return WorldContacts(collided, found.needed > room)

    def in_batches(
        count: int, batched: list[Any], geometry: Geometry, bodies: Body
    ) -> tuple[WorldContacts, WorldContacts]:
        def joined(array: Array, has_axis: bool) -> Array:
            whole = array if has_axis else jnp.broadcast_to(array, (count, *array.shape))
            return whole.reshape(-1, *whole.shape[2:])

        contacts = batchable(geometry, each(joined, bodies, batched[1]))
        return each(lambda array: array.reshape(count, -1, *array.shape[1:]), contacts), WorldContacts(True, True)

    batchable = jax.custom_batching.custom_vmap(in_worlds)
    batchable.def_vmap(in_batches)
    contacts: WorldContacts = batchable(geometry, each(lambda array: jax.lax.stop_gradient(array[None]), bodies))
    return each(lambda array: array[0], contacts)


def advance(layout: Layout, state: WorldState, twists: Array, neighbours: int) -> tuple[WorldState, WorldContacts]:
    """`World.step`, with all that it depends on as arguments."""
    robots = len(layout.limits)
    kinds, twists = layout.geometry.traits.drive[:robots], jnp.where(layout.axes, twists, 0.0)
    follow = jax.vmap(partial(follow_twist, dt=layout.timestep))
    plan = follow(state.yaw, state.velocity, state.yaw_rate, twists, kinds, layout.limits)
    # Also where a robot drives straight, or the gradient would not know what turning does.
    plan = jax.vmap(choose)(kinds == DIFFERENTIAL, jax.vmap(on_arc)(plan), plan)
    still = jnp.zeros(len(layout.standing_position))
    moving = Body(state.position, yawed(layout.tilt, state.yaw), plan.shift, plan.turn, None)
    standing = Body(layout.standing_position, layout.standing_orientation, vector(still, still, still), still, None)
    bodies = each(lambda *arrays: jnp.concatenate(arrays), moving, standing)
    after = WorldState(state.position + plan.shift, wrap(state.yaw + plan.turn), plan.velocity, plan.yaw_rate)
    return after, _collisions(layout.geometry, bodies, robots, neighbours * robots)


_advance = jax.jit(advance, static_argnames="neighbours")


class World:
    """The walls, objects, robots, drives and limits of a simulation as they are now. It never changes.

    Only the robots move. Joints stay where they are, and batteries do not drain.

    Args:
        sim: On any backend, with ``collision_response="report"``.
        neighbours: The length of each world's neighbour list, per robot. An entry is a pair of shapes, or a shape and
            a triangle of a wall, whose boxes overlap during a step.
    """

    def __init__(self, sim: Simulation, *, neighbours: int = 16) -> None:
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"A World is made from a Simulation, got {checks.brief(sim)}.")
        self._neighbours = checks.whole("neighbours", neighbours, 1, 2**20)
        self._names = tuple(robot.name for robot in sim.robots)
        state = sim._engine.state
        robots = np.array([state.rows[name] for name in self._names], dtype=np.int64)
        self._layout = lay_out(state, robots)
        self._start = WorldState(*(getattr(state.table, name)[robots] for name in WorldState._fields))

    @property
    def names(self) -> tuple[str, ...]:
        """Of what a `WorldState` has a row for, which here is the robots."""
        return self._names

    @property
    def robots(self) -> tuple[str, ...]:
        """Those that take velocities, as in `physics.World`: all of `names`."""
        return self._names

    @property
    def start(self) -> WorldState:
        """The robots as they were in the simulation, in JAX's precision of the moment."""
        return each(jnp.array, in_precision(self._start))

    def step(self, state: WorldState, velocities: Array) -> tuple[WorldState, WorldContacts]:
        """One timestep of one world. It is pure, for `jax.jit`, `jax.vmap` and `jax.lax.scan`.

        `velocities` has a row for each robot, as in `Group.set_velocities`: x, y and z speed in its own frame, and the
        yaw rate. What a drive cannot do counts as zero: y for a differential robot, and z for one on the ground.
        """
        if not isinstance(state, WorldState):
            raise InvalidValueError(f"state must be a learning.WorldState, got {checks.brief(state)}.")
        shapes = *(array.shape for array in self._start), (len(self._names), 4)
        given = zip((*state._fields, "velocities"), (*state, velocities), shapes, strict=True)
        *arrays, twists = (_floats(*each_one) for each_one in given)
        layout = in_precision(self._layout)
        result: tuple[WorldState, WorldContacts] = _advance(layout, WorldState(*arrays), twists, self._neighbours)
        return result


def _floats(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    try:
        array = jnp.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InvalidValueError(f"{name} must be numbers, got {checks.brief(values)}.") from None
    if array.shape != shape:
        hint = " For many worlds, use jax.vmap(world.step)." if array.shape[1:] == shape else ""
        raise InvalidValueError(f"{name} must have shape {shape}, got {array.shape}.{hint}")
    return array
