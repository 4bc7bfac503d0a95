"""Putting an item down: from a lifter's plate, from an arm's hand, or from a deck."""

import math

import numpy as np

from ..._backends.scene import Scene
from ..._models.description import Vector
from ..._state.handling import LEAVING, UNPLANNED, Drop
from ..._state.state import State
from ...errors import ErrorCode
from ...geometry import Pose
from .. import actions
from . import belts, holding, reaching
from .bulk import Bulk, bulk_at, bulk_of, foot_of, pose_of
from .grippers import Arm, Deck, Lifter, gripper_of
from .handler import Failure, Handler, awaits_rest, begin_leg, positions_of
from .picks import CLEARANCE

_POINTING_DOWN = Pose(orientation=(1.0, 0.0, 0.0, 0.0))
_ELBOW_ROOM = 0.1
"""What a robot leaves between its turning circle and an item that it puts on the floor."""
_ASKEW = 0.1
"""By how many radians a lifter's load may be turned from the pose at which it is to be set down."""


def _choose(state: State, robot: int) -> int:
    """What is in a hand, or else the lowest on a plate, or else the highest on a deck. -1 if there is nothing."""

    def rank(item: int) -> tuple[int, float]:
        gripper = gripper_of(state.model_of(robot), state.table.grip.item(item))
        low = foot_of(state, item, bulk_of(state, item).foot)[2]
        return (2, -low) if isinstance(gripper, Deck) else (isinstance(gripper, Lifter), low)

    cargo = holding.cargo_of(state, robot)
    return cargo[0] if len(cargo) == 1 else min(cargo, key=rank, default=-1)


def _point(values: list[float]) -> Vector:
    return values[0], values[1], values[2]


def _release(state: State, action: Drop, arm: Arm) -> tuple[Pose, Pose, Bulk]:
    """The item's pose in the hand; how the hand will be turned when it lets go, but for its heading; the bulk then."""
    hand = reaching.link_pose(state, action.row, arm.link)
    grasp = hand.inverse() * pose_of(state, action.item)
    facing = _POINTING_DOWN if arm.aims else Pose(orientation=hand.orientation)
    return grasp, facing, bulk_at(state.model_of(action.item), list((facing * grasp).orientation))


def _require_over(state: State, action: Drop, target: list[float], lifter: Lifter) -> None:
    """Fail unless lowering the plate leaves the item at `target`."""
    pose, name = pose_of(state, action.item), state.names[action.row]
    x, y, z = pose.position
    z -= (positions_of(state, action.row)[lifter.column] - lifter.lowered) * lifter.rise
    away = math.dist((x, y), target[:2])
    if away > (action.reach or holding.LIFTER_REACH) or abs(z - target[2]) > holding.LIFTER_REACH:
        where = f"{reaching.shown((x, y, z))} and not {reaching.shown(target)}"
        raise Failure(ErrorCode.OUT_OF_REACH, f"{name!r} sets down where it stands, which is {where}.")
    if target[3:] and abs(np.dot(pose.orientation, target[3:])) < math.cos(_ASKEW / 2):
        message = f"{name!r} holds {state.names[action.item]!r} in another orientation. Turn it, or give a position."
        raise Failure(ErrorCode.OUT_OF_REACH, message)


@actions.runs(Drop)
class _Dropping(Handler[Drop]):
    def advance(self, scene: Scene, action: Drop) -> None:
        state, row = scene.state, action.row
        if action.stage == LEAVING:
            actions.succeed(state, action)
            return
        if action.item < 0 and action.name is None:
            action.item = _choose(state, row)
        for name, found in ((action.name, action.item), (action.conveyor, action.belt)):
            if name is not None and found < 0:
                raise Failure(ErrorCode.REMOVED, f"{name!r} was removed.")
        if action.item < 0 or state.table.carrier.item(action.item) != row:
            what = "holds nothing" if action.item < 0 else f"does not hold {state.names[action.item]!r}"
            raise Failure(ErrorCode.NOT_HOLDING, f"{state.names[row]!r} {what}.")
        if awaits_rest(state, action):
            return
        gripper = gripper_of(state.model_of(row), state.table.grip.item(action.item))
        if isinstance(gripper, Lifter):
            self._lower(scene, action, gripper)
        elif isinstance(gripper, Arm):
            self._place(scene, action, gripper)
        else:
            self._unload(scene, action)

    def _lower(self, scene: Scene, action: Drop, lifter: Lifter) -> None:
        state, row, name = scene.state, action.row, scene.state.names[action.row]
        if action.belt >= 0:
            message = f"{name!r} sets {state.names[action.item]!r} down where it stands, so not on a conveyor."
            raise Failure(ErrorCode.UNSUPPORTED, message)
        if action.target:
            _require_over(state, action, action.target, lifter)
        if positions_of(state, row)[lifter.column] != lifter.lowered:
            begin_leg(scene, action, lifter.joints(state, row, lifter.lowered), 0)
            return
        for item in holding.cargo_of(state, row):
            if state.table.grip.item(item) == lifter.link:
                holding.let_go(scene, item)
        actions.succeed(state, action)

    def _unload(self, scene: Scene, action: Drop) -> None:
        state, row, item, reach = scene.state, action.row, action.item, action.reach or holding.DECK_REACH
        bulk = bulk_of(state, item)
        if action.belt >= 0:
            entry = belts.entry_point(state, state.handling.belts[action.belt], bulk.radius)
            holding.require_near(state, row, entry, reach, f"The entry of {action.conveyor!r}")
            if belts.await_entry(state, action, bulk.radius):
                return
            holding.unload(scene, row, item)
            belts.board(scene, action.belt, item)
        elif action.target:
            holding.require_near(state, row, _point(action.target), reach, reaching.shown(action.target))
            holding.unload(scene, row, item)
            holding.move_to(scene, item, action.target)
        else:
            own, yaw = bulk_of(state, row), state.table.yaw.item(row)
            (x, y, z), away = foot_of(state, row, own.foot), own.radius + bulk.radius + _ELBOW_ROOM
            spot = x + away * math.cos(yaw), y + away * math.sin(yaw), z
            holding.unload(scene, row, item)
            holding.move_to(scene, item, [at - foot for at, foot in zip(spot, bulk.foot, strict=True)])
        actions.succeed(state, action)

    def _place(self, scene: Scene, action: Drop, arm: Arm) -> None:
        state, item = scene.state, action.item
        if action.belt < 0 and not action.target:
            holding.let_go(scene, item)
            actions.succeed(state, action)
            return
        if reaching.has_moved(state, action, *([action.belt] if action.belt >= 0 else [])):
            self._plan(state, action, arm)
        if action.belt >= 0 and item not in state.handling.riding:
            action.stage, radius = UNPLANNED, _release(state, action, arm)[2].radius
            if belts.await_entry(state, action, radius):
                return
            belts.reserve(state, action.belt, item, radius)
        if reaching.descend(scene, action):
            holding.let_go(scene, item)
            action.item = -1
            if action.belt >= 0:
                belts.board(scene, action.belt, item)

    def _plan(self, state: State, action: Drop, arm: Arm) -> None:
        grasp, facing, bulk = _release(state, action, arm)
        if action.target:
            target, point, what = action.target, grasp.position, reaching.shown(action.target)
            if target[3:]:
                target = [*target[:3], *(Pose(orientation=target[3:]) * grasp.inverse()).orientation]
        else:
            target = list(belts.entry_point(state, state.handling.belts[action.belt], bulk.radius))
            point = (Pose(grasp.position) * facing.inverse() * Pose(bulk.foot)).position
            what = f"the entry of {action.conveyor!r}"
        if action.reach:
            holding.require_near(state, action.row, _point(target), action.reach, what[0].upper() + what[1:])
        if not reaching.plan_descent(state, action, arm, target, point, bulk.height + CLEARANCE):
            askew = target[3:] and reaching.plan_descent(state, action, arm, target[:3], point, 0.0)
            how = " in that orientation. Give a position instead of a pose" if askew else ""
            message = f"{state.names[action.row]!r} cannot bring {state.names[action.item]!r} to {what}{how}."
            raise Failure(ErrorCode.OUT_OF_REACH, message)

    def halt(self, state: State, action: Drop) -> None:
        super().halt(state, action)
        if (belt := state.handling.belts.get(action.belt)) is not None:
            if action.row in belt.waiting:
                belt.waiting.remove(action.row)
            if action.item >= 0 and state.table.carrier.item(action.item) == action.row:
                belts.leave(state, action.item)
            belts.review(state, action.belt)
