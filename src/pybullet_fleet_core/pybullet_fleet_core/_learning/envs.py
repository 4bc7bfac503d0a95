"""The navigation task behind Gymnasium's two interfaces."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._facade import checks
from ..errors import UnsupportedError
from .navigation import FEATURES, Navigation, Outcome
from .world import World

_ID, _EPISODE_STEPS, _GOAL_RADIUS = "FleetNavigation-v0", 200, 0.25
Info = dict[str, Any]


def register() -> None:
    if _ID not in gymnasium.registry:
        entries = {"entry_point": f"{__name__}:NavigationEnv", "vector_entry_point": f"{__name__}:NavigationVectorEnv"}
        gymnasium.register(_ID, max_episode_steps=_EPISODE_STEPS, **entries)


def _spaces(robots: int, render_mode: str | None) -> tuple[Any, Any]:
    """Of one world's observations and actions."""
    if render_mode is not None:
        raise UnsupportedError(f"{_ID} does not render, so render_mode must be None, got {checks.brief(render_mode)}.")
    observations, actions = (gymnasium.spaces.Box(-1, 1, (robots, width), np.float32) for width in (FEATURES, 3))
    return observations, actions


def _refuse_options(options: Info | None) -> None:
    if options:
        raise UnsupportedError(f"reset() of {_ID} takes no options, got {checks.brief(options)}.")


class NavigationEnv(gymnasium.Env):  # type: ignore[misc]
    """One world. `gymnasium.make` adds the time limit."""

    metadata: Info = {"render_modes": []}  # noqa: RUF012 - Gymnasium's own convention.

    def __init__(
        self,
        world: World | None = None,
        area: ArrayLike | None = None,
        goal_radius: float = _GOAL_RADIUS,
        render_mode: str | None = None,
    ) -> None:
        self._task = Navigation(1, world, area, goal_radius)
        self.observation_space, self.action_space = _spaces(self._task.shape[1], render_mode)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[NDArray[np.float32], Info]:
        _refuse_options(options)
        super().reset(seed=seed)
        outcome = self._task.reset(self.np_random)
        return outcome.observation[0], self._info(outcome)

    def step(self, action: ArrayLike) -> tuple[NDArray[np.float32], float, bool, bool, Info]:
        actions = checks.array("action", action, self.action_space.shape)[None]
        outcome = self._task.step(actions, np.zeros(1, dtype=np.bool_), self.np_random)
        return outcome.observation[0], outcome.reward.item(), bool(outcome.collided.any()), False, self._info(outcome)

    @staticmethod
    def _info(outcome: Outcome) -> Info:
        return {"arrived": outcome.arrived[0], "collided": outcome.collided[0]}


class NavigationVectorEnv(VectorEnv):  # type: ignore[misc]
    """Many worlds in one compiled step. One whose episode has ended starts anew in its next step."""

    metadata: Info = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        world: World | None = None,
        area: ArrayLike | None = None,
        goal_radius: float = _GOAL_RADIUS,
        max_episode_steps: int = _EPISODE_STEPS,
        render_mode: str | None = None,
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1)
        self._limit = checks.whole("max_episode_steps", max_episode_steps, 1)
        self._task = Navigation(self.num_envs, world, area, goal_radius)
        self.single_observation_space, self.single_action_space = _spaces(self._task.shape[1], render_mode)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._steps, self._ended = np.zeros(self.num_envs, dtype=np.int64), np.zeros(self.num_envs, dtype=np.bool_)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[NDArray[np.float32], Info]:
        _refuse_options(options)
        super().reset(seed=None if seed is None else checks.whole("seed", seed, 0, 2**128))
        self._steps[:], self._ended[:] = 0, False
        outcome = self._task.reset(self.np_random)
        return outcome.observation, self._info(outcome)

    def step(self, actions: ArrayLike) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        outcome = self._task.step(
            checks.array("actions", actions, self.action_space.shape), self._ended, self.np_random
        )
        self._steps = np.where(self._ended, 0, self._steps + 1)
        terminated, truncated = outcome.collided.any(axis=1), self._steps >= self._limit
        self._ended = terminated | truncated
        return outcome.observation, outcome.reward.astype(np.float64), terminated, truncated, self._info(outcome)

    def _info(self, outcome: Outcome) -> Info:
        # By Gymnasium's convention, a key with an underscore says which worlds have a value.
        present = {key: np.ones(self.num_envs, dtype=np.bool_) for key in ("_arrived", "_collided")}
        return {"arrived": outcome.arrived, "collided": outcome.collided, **present}
