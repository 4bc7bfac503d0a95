"""The actions that move joints to given positions."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping

import numpy as np

from ..._backends.constants import joint_speed
from ..._backends.scene import Scene
from ..._models.kinematics import follow_mimics
from ..._state.handling import MoveJoints, Trajectory
from ..._state.state import State
from ..._state.table import FARTHEST
from ...errors import ErrorCode, InvalidValueError, UnknownNameError, UnsupportedError
from .. import actions
from ..physics.bodies import wheel_columns
from .handler import Failure, Handler, begin_leg, glide, positions_of

_ROUNDING = 1e-9
_AT_START = 1e-3
"""How far, in radians or metres, a joint may be from a trajectory's first point when that is due at once."""


def check_joint(state: State, row: int, name: str, values: Iterable[float]) -> int:
    """The column of a joint that can be commanded to all of `values`. Otherwise it raises."""
    owner, joints = state.names[row], state.model_of(row).movable_joints
    names = [joint.name for joint in joints]
    if name not in names:
        raise UnknownNameError.among(f"movable joint of {owner!r}", name, names)
    joint = joints[names.index(name)]
    if joint.mimic is not None:
        raise UnsupportedError(f"Joint {name!r} of {owner!r} mimics {joint.mimic[0]!r}. Command that one.")
    if row in state.physics.bodies and names.index(name) in wheel_columns(state, row):
        raise UnsupportedError(
            f"Joint {name!r} is a wheel of the dynamic robot {owner!r}. Give it a velocity or a move."
        )
    low, high = max(joint.lower, -FARTHEST), min(joint.upper, FARTHEST)
    for value in values:
        if not low <= value <= high:
            raise InvalidValueError(
                f"Joint {name!r} of {owner!r} must be a number from {low:g} to {high:g}, got {value!r}."
            )
    return names.index(name)


def commands_wheels(state: State, row: int) -> bool:
    """Whether a robot's wheels are on their way to targets, or one of its actions is going to send them."""
    joints, wheels = state.model_of(row).movable_joints, wheel_columns(state, row)
    named: set[str] = set()
    for action in state.queues.get(row, ()):
        named.update(action.positions if isinstance(action, MoveJoints) else ())
        named.update(action.names if isinstance(action, Trajectory) else ())
    return any(joints[column].name in named or np.ptp(state.joints.of(row)[column]) for column in wheels)


def _changed(state: State, row: int, joints: list[float], changes: Mapping[str, float]) -> list[float]:
    model = state.model_of(row)
    values = [changes.get(joint.name, value) for joint, value in zip(model.movable_joints, joints, strict=True)]
    changed: list[float] = follow_mimics(model, np.array([values]))[0].tolist()
    return changed


@actions.runs(MoveJoints)
class _Posing(Handler[MoveJoints]):
    def check(self, state: State, row: int, action: MoveJoints) -> None:
        for name, position in action.positions.items():
            check_joint(state, row, name, [position])

    def advance(self, scene: Scene, action: MoveJoints) -> None:
        state, row = scene.state, action.row
        if action.stage:
            actions.succeed(state, action)
        else:
            action.stage = 1
            glide(scene, action, _changed(state, row, positions_of(state, row), action.positions))


def _overspeed(state: State, row: int, name: str, times: list[float], values: list[float]) -> str:
    """Why a joint cannot pass through `values` at `times`, or an empty string if it can."""
    limit = joint_speed(state.model_of(row).movable_joints[check_joint(state, row, name, ())].velocity)
    spans, moves = np.diff(times), np.abs(np.diff(values))
    if not len(fast := np.flatnonzero(moves > limit * spans * (1 + _ROUNDING) + _ROUNDING**1.5)):
        return ""
    at = fast[0]
    return (
        f"Joint {name!r} of {state.names[row]!r} cannot go from {values[at]:g} to {values[at + 1]:g} between "
        f"{times[at]:g} s and {times[at + 1]:g} s: its top speed is {limit:g} a second."
    )


@actions.runs(Trajectory)
class _Tracing(Handler[Trajectory]):
    """A leg lasts to the last step before the next point, so the joints are on the trajectory after every step."""

    def check(self, state: State, row: int, action: Trajectory) -> None:
        for name, values in zip(action.names, zip(*action.positions, strict=True), strict=True):
            check_joint(state, row, name, values)
            if reason := _overspeed(state, row, name, action.times, list(values)):
                raise InvalidValueError(reason)

    def advance(self, scene: Scene, action: Trajectory) -> None:
        state, row, times, timestep = scene.state, action.row, action.times, scene.state.settings.timestep
        if not action.stage:
            action.plan = [positions_of(state, row)]
            self._check_lead_in(state, action)
        elif action.stage >= state.ticks(times[-1]):
            actions.succeed(state, action)
            return
        ahead = min(bisect_right(times, (action.stage + _ROUNDING) * timestep), len(times) - 1)
        before, action.stage = action.stage, max(action.stage + 1, math.floor(times[ahead] / timestep + _ROUNDING))
        point = dict(zip(action.names, self._point(state, action), strict=True))
        begin_leg(scene, action, _changed(state, row, action.plan[0], point), action.stage - before)

    def _origin(self, state: State, action: Trajectory) -> list[float]:
        return [action.plan[0][check_joint(state, action.row, name, ())] for name in action.names]

    def _check_lead_in(self, state: State, action: Trajectory) -> None:
        for name, at, to in zip(action.names, self._origin(state, action), action.positions[0], strict=True):
            if abs(to - at) > _AT_START and (
                why := _overspeed(state, action.row, name, [0, action.times[0]], [at, to])
            ):
                raise Failure(ErrorCode.UNREACHABLE, why)

    def _point(self, state: State, action: Trajectory) -> list[float]:
        """Where the named joints are at the end of the leg."""
        times, points, timestep = action.times, action.positions, state.settings.timestep
        after = bisect_right(times, (action.stage + _ROUNDING) * timestep)
        if after == len(times):
            return points[-1]
        since, first = (times[after - 1], points[after - 1]) if after else (0.0, self._origin(state, action))
        share = max(action.stage * timestep - since, 0.0) / (times[after] - since)
        return [start + (end - start) * share for start, end in zip(first, points[after], strict=True)]
