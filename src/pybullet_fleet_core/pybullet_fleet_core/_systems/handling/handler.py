"""What the runners of all handling actions share: legs of joint motion, stalls and failures."""

import math
from typing import TypeVar

from ..._backends.constants import HELD, joint_speed
from ..._backends.scene import Scene
from ..._state.actions import ActionStatus
from ..._state.handling import Handling
from ..._state.state import State
from ..._state.table import NEVER
from ...errors import ErrorCode
from .. import actions

H = TypeVar("H", bound=Handling)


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


def glide(scene: Scene, action: Handling, goal: list[float], pace: float = 1.0) -> None:
    """Begin a leg on which all joints arrive together, as soon as the slowest can at the share `pace` of its speed."""
    state = scene.state
    moves = zip(state.model_of(action.row).movable_joints, positions_of(state, action.row), goal, strict=True)
    seconds = max((abs(to - at) / joint_speed(joint.velocity) for joint, at, to in moves if not joint.mimic), default=0)
    begin_leg(scene, action, goal, min(state.ticks(seconds / pace), NEVER // 2))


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


def _await_drain(state: State, action: Handling) -> None:
    """Nothing else tells an action that waits without end when the battery has run out."""
    energy, _, power = state.table.battery[action.row, :3].tolist()
    if energy and power:
        steps = state.table.charge.item(action.row) * energy / power / state.settings.timestep
        actions.set_alarm(state, action, math.ceil(min(steps, NEVER // 2)))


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
        if action.status is ActionStatus.RUNNING and action.due < 0 and not action.awaits_joints:
            _await_drain(state, action)

    def _is_unable(self, state: State, action: H) -> bool:
        row, name = action.row, state.names[action.row]
        if state.is_drained(row):
            actions.fail(state, action, ErrorCode.BATTERY_EMPTY, f"The battery of {name!r} is empty.")
            return True
        if not state.table.stalled.item(row):
            return False
        if action.stalled_at < 0:
            action.stalled_at = state.tick
        freeze(state, action)
        if (waited := state.tick - action.stalled_at) >= state.ticks(state.settings.blocked_timeout):
            message = f"{name!r} was {actions.kind_of_stall(state, row)} for {waited * state.settings.timestep:g} s."
            actions.fail(state, action, ErrorCode.BLOCKED, message)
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
