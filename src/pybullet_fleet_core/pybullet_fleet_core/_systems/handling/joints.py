"""The actions that move joints, and what the runners of all handling actions share."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from ..._backends.constants import HELD, joint_speed
from ..._backends.scene import Scene
from ..._models.kinematics import follow_mimics
from ..._state.actions import ActionStatus
from ..._state.handling import Handling, MoveJoints, Trajectory
from ..._state.state import State
from ..._state.table import FARTHEST, NEVER
from ...errors import ErrorCode, InvalidValueError, UnknownNameError, UnsupportedError
from .. import actions

H = TypeVar("H", bound=Handling)
_ROUNDING = 1e-9
_AT_START = 1e-3
"""How far, in radians or metres, a joint may be from a trajectory's first point when that is due at once."""


class Failure(Exception):
    """Raised by `Handler.advance` to fail its action."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        self.code, self.message = code, message


def positions_of(state: State, row: int) -> list[float]:
    values: list[float] = state.joints.of(row)[:, 0].tolist()
    return values


def begin_leg(scene: Scene, action: Handling, goal: list[float], ticks: int) -> None:
    """Move the joints to `goal` in so many steps, or with 0 each at its own limit, and then advance the action."""
    state, row = scene.state, action.row
    action.goal, action.left = goal, 0
    state.joints.of(row)[:, 1], state.table.joint_ticks[row] = goal, ticks
    scene.joints_changed(row, moved=False)
    actions.await_joints(state, action)


def glide(scene: Scene, action: Handling, goal: list[float]) -> None:
    """Begin a leg on which all joints arrive together, as soon as the slowest can."""
    state = scene.state
    moves = zip(state.model_of(action.row).movable_joints, positions_of(state, action.row), goal, strict=True)
    seconds = max((abs(to - at) / joint_speed(joint.velocity) for joint, at, to in moves if not joint.mimic), default=0)
    begin_leg(scene, action, goal, min(state.ticks(seconds), NEVER // 2))


def freeze(state: State, action: Handling) -> None:
    """Stop the joints where they are. The leg can be taken up again."""
    if action.goal:
        joints, ticks = state.joints.of(action.row), state.table.joint_ticks
        action.left = action.left or ticks.item(action.row)
        joints[:, 1], ticks[action.row] = joints[:, 0], 0


def awaits_rest(state: State, action: Handling) -> bool:
    """Whether its robot still moves. If so, the action is advanced again after the next step."""
    table, row = state.table, action.row
    if moving := table.yaw_rate.item(row) != 0 or any(table.velocity[row].tolist()):
        actions.set_alarm(state, action, 1)
    return moving


def nudge(state: State, row: int) -> None:
    """Have a robot's action look again after the next step, unless it is about to, or is in the middle of a leg."""
    action = actions.running(state, row)
    if isinstance(action, Handling) and not action.goal and not 0 <= action.due <= state.tick + 1:
        actions.set_alarm(state, action, 1)


def preempt(state: State, row: int) -> None:
    """End the running action of a robot if it has charge of the joints."""
    if isinstance(action := actions.running(state, row), Handling):
        actions.end(state, action, ActionStatus.CANCELED, ErrorCode.PREEMPTED, "A joint command replaced it.")


def take_stall(scene: Scene, row: int) -> None:
    """A robot has been stalled, or freed of a stall."""
    if isinstance(action := actions.running(scene.state, row), Handling):
        actions.RUNNERS[type(action)].displaced(scene, action)


def _is_drained(state: State, row: int) -> bool:
    return bool(state.table.charge.item(row) <= 0 < state.table.battery.item(row, 0))


class Handler(actions.Runner[H]):
    """Runs an action leg by leg. A stall holds it up and an empty battery ends it, whatever it is doing."""

    def advance(self, scene: Scene, action: H) -> None:
        """No leg is in progress: begin one, wait, succeed, or raise a `Failure`. It may be called at any time."""
        raise NotImplementedError

    def start(self, scene: Scene, action: H) -> None:
        scene.state.table.blocked_ticks[action.row] = 0
        self.wake(scene, action)

    def wake(self, scene: Scene, action: H) -> None:
        state, row = scene.state, action.row
        if self._is_unable(state, action):
            return
        action.stalled_at = -1
        left = action.left or state.table.joint_ticks.item(row)
        if action.goal and (left or positions_of(state, row) != action.goal):
            begin_leg(scene, action, action.goal, left)
            return
        action.goal = []
        try:
            self.advance(scene, action)
        except Failure as failure:
            actions.fail(state, action, failure.code, failure.message)

    def _is_unable(self, state: State, action: H) -> bool:
        row, name = action.row, state.names[action.row]
        if _is_drained(state, row):
            actions.fail(state, action, ErrorCode.BATTERY_EMPTY, f"The battery of {name!r} is empty.")
            return True
        if not state.table.stalled.item(row):
            return False
        if action.stalled_at < 0:
            action.stalled_at = state.tick
        freeze(state, action)
        if (waited := state.tick - action.stalled_at) >= state.ticks(state.settings.blocked_timeout):
            seconds = waited * state.settings.timestep
            actions.fail(state, action, ErrorCode.BLOCKED, f"{name!r} was stalled for {seconds:g} s.")
        else:
            actions.set_alarm(state, action, 1)
        return True

    def signal(self, scene: Scene, action: H, bits: int) -> None:
        state = scene.state
        overdue = state.table.blocked_ticks.item(action.row) >= state.ticks(state.settings.blocked_timeout)
        if bits & HELD and not self._is_unable(state, action) and overdue:
            actions.give_up(state, action)

    def displaced(self, scene: Scene, action: H) -> None:
        if not self._is_unable(scene.state, action):
            nudge(scene.state, action.row)

    def halt(self, state: State, action: H) -> None:
        freeze(state, action)
        state.table.blocked_ticks[action.row] = 0


def check_joint(state: State, row: int, name: str, values: Iterable[float]) -> int:
    """The column of a joint that can be commanded to all of `values`. Otherwise it raises."""
    owner, joints = state.names[row], state.model_of(row).movable_joints
    names = [joint.name for joint in joints]
    if name not in names:
        raise UnknownNameError.among(f"movable joint of {owner!r}", name, names)
    joint = joints[names.index(name)]
    if joint.mimic is not None:
        raise UnsupportedError(f"Joint {name!r} of {owner!r} mimics {joint.mimic[0]!r}. Command that one.")
    low, high = max(joint.lower, -FARTHEST), min(joint.upper, FARTHEST)
    for value in values:
        if not low <= value <= high:
            raise InvalidValueError(
                f"Joint {name!r} of {owner!r} must be a number from {low:g} to {high:g}, got {value!r}."
            )
    return names.index(name)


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
