"""Picking an item up: with a lifter's plate, with an arm, or straight onto a deck."""

import math

from ..._backends.scene import Scene
from ..._state.handling import LEAVING, Belt, Pick
from ..._state.state import State
from ..._state.table import IDLE
from ...errors import ErrorCode
from .. import actions
from . import belts, holding, reaching
from .bulk import bulk_of, foot_of
from .grippers import Arm, Deck, Gripper, Lifter, gripper_of, link_index
from .handler import Failure, Handler, awaits_rest, begin_leg, nudge, positions_of

_GRASP_GAP = 0.01
"""What an arm leaves between its hand and an item, so that the protective stop lets it get there."""
CLEARANCE = 0.05
"""An arm lifts an item by its own height and this, which takes it clear of its like."""


def _gripper(state: State, action: Pick) -> Gripper:
    row = action.row
    gripper = gripper_of(state.model_of(row), None if action.link is None else link_index(state, row, action.link))
    # Nothing drives under an item on a conveyor.
    if isinstance(gripper, Lifter) and (
        action.source in state.handling.belts or action.source in state.handling.riding
    ):
        return gripper_of(state.model_of(row), -1)
    return gripper


def _require_room(state: State, robot: int, gripper: Gripper, item: int) -> None:
    """A deck takes any number of items. A hand takes one, and a plate one if there is nothing on the deck."""
    for other in holding.cargo_of(state, robot):
        theirs = gripper_of(state.model_of(robot), state.table.grip.item(other))
        kinds = {type(gripper), type(theirs)}
        if other != item and (kinds == {Deck, Lifter} or (theirs.link == gripper.link and Deck not in kinds)):
            message = f"{state.names[robot]!r} already holds {state.names[other]!r}, and has to drop that first."
            raise Failure(ErrorCode.UNSUPPORTED, message)


def _require_in_range(state: State, action: Pick, gripper: Gripper, belt: Belt) -> None:
    """Fail if a robot would wait for an item that it could not reach, whatever the size of that item."""
    reach, height = action.reach or holding.DECK_REACH, 2 * holding.DECK_REACH
    if isinstance(gripper, Arm):
        reach, height = action.reach or gripper.span, abs(gripper.chain.joints[0].origin[2]) + gripper.chain.length
    (x, y, z), name, slack = state.table.position[action.row].tolist(), state.names[action.row], 2 * belt.width
    if (away := math.dist((x, y), belt.end[:2])) > reach + slack:
        raise Failure(ErrorCode.OUT_OF_REACH, f"The end of {action.name!r} is {away:.3g} m from {name!r}.")
    if (above := abs(belt.end[2] - z)) > max(reach, height) + slack:
        raise Failure(ErrorCode.OUT_OF_REACH, f"The end of {action.name!r} is {above:.3g} m above or below {name!r}.")


def _require_flow(state: State, item: int) -> None:
    """Fail if something has long kept an item from its place on its conveyor, so that it never comes to rest."""
    ticks, blocker = state.table.blocked_ticks.item(item), state.table.blocker.item(item)
    if blocker >= 0 and ticks >= state.ticks(state.settings.blocked_timeout):
        seconds = ticks * state.settings.timestep
        message = f"{state.names[item]!r} was blocked on its conveyor by {state.names[blocker]!r} for {seconds:g} s."
        raise Failure(ErrorCode.BLOCKED, message)


def _has_turn(state: State, action: Pick) -> bool:
    line = state.handling.lines.setdefault(action.source, [])
    if action.row not in line:
        line.append(action.row)
    return line[0] == action.row


@actions.runs(Pick)
class _Picking(Handler[Pick]):
    def check(self, state: State, row: int, action: Pick) -> None:
        if action.link is not None:
            link_index(state, row, action.link)

    def advance(self, scene: Scene, action: Pick) -> None:
        state, row = scene.state, action.row
        if action.stage == LEAVING:
            if state.table.carrier.item(action.item) != row:
                raise Failure(
                    ErrorCode.NOT_HOLDING, f"{state.names[action.item]!r} was taken from {state.names[row]!r}."
                )
            actions.succeed(state, action)
            return
        if action.source < 0:
            raise Failure(ErrorCode.REMOVED, f"{action.name!r} was removed.")
        if awaits_rest(state, action):
            return
        gripper = _gripper(state, action)
        find = self._from_conveyor if action.source in state.handling.belts else self._by_name
        if (item := find(state, action, gripper)) < 0:
            action.seen = []
        elif isinstance(gripper, Lifter):
            self._lift(scene, action, gripper, item)
        elif state.table.carrier.item(item) == row:
            actions.succeed(state, action)
        elif isinstance(gripper, Arm):
            self._grasp(scene, action, gripper, item)
        else:
            self._require_near(state, action, item, holding.DECK_REACH)
            holding.load(scene, row, gripper, item)
            actions.succeed(state, action)

    def _by_name(self, state: State, action: Pick, gripper: Gripper) -> int:
        """The item, or -1 if the robot has to wait for it."""
        item, row = action.source, action.row
        if kind := holding.why_fixed(state, item):
            raise Failure(ErrorCode.UNSUPPORTED, f"{action.name!r} is {kind}, so it cannot be picked up.")
        holder = holding.holder_of(state, item)
        if holder >= 0 and (holder != row or state.table.grip.item(item) != gripper.link):
            raise Failure(ErrorCode.TAKEN, f"{action.name!r} is held by {state.names[holder]!r}.")
        if holder < 0:
            _require_room(state, row, gripper, item)
        if state.table.control.item(item) != IDLE:
            _require_flow(state, item)
            actions.set_alarm(state, action, belts.ticks_to_rest(state, item))
            return -1
        # Two arms that came down on one item would only block each other.
        return item if not isinstance(gripper, Arm) or _has_turn(state, action) else -1

    def _from_conveyor(self, state: State, action: Pick, gripper: Gripper) -> int:
        belt = state.handling.belts[action.source]
        _require_room(state, action.row, gripper, -1)
        _require_in_range(state, action, gripper, belt)
        return belts.ready(state, belt) if _has_turn(state, action) else -1

    def _require_near(self, state: State, action: Pick, item: int, reach: float) -> None:
        foot = foot_of(state, item, bulk_of(state, item).foot)
        holding.require_near(state, action.row, foot, action.reach or reach, repr(state.names[item]))

    def _lift(self, scene: Scene, action: Pick, lifter: Lifter, item: int) -> None:
        state, table, row = scene.state, scene.state.table, action.row
        bulk = bulk_of(state, item)
        if table.carrier.item(item) != row:
            holding.require_near(
                state, row, foot_of(state, item, bulk.foot), action.reach or holding.LIFTER_REACH, repr(action.name)
            )
            gap = table.position.item(item, 2) + bulk.underside - table.position.item(row, 2) - lifter.top
            if not -holding.RESTING <= gap < (lifter.raised - lifter.lowered) * lifter.rise:
                message = f"{action.name!r} is not just above the plate of {state.names[row]!r}."
                raise Failure(ErrorCode.OUT_OF_REACH, message)
            if positions_of(state, row)[lifter.column] != lifter.lowered:
                begin_leg(scene, action, lifter.joints(state, row, lifter.lowered), 0)
                return
        for each in (*holding.stacked_on(state, item, bulk), item):
            holding.attach(scene, each, row, lifter.link)
        action.stage, action.item = LEAVING, item
        begin_leg(scene, action, lifter.joints(state, row, lifter.raised), 0)

    def _grasp(self, scene: Scene, action: Pick, arm: Arm, item: int) -> None:
        state, row = scene.state, action.row
        if reaching.has_moved(state, action, item):
            if action.reach:
                self._require_near(state, action, item, action.reach)
            bulk = bulk_of(state, item)
            x, y, z = foot_of(state, item, bulk.foot)
            top = [x, y, z + bulk.height + arm.overhang + _GRASP_GAP + state.settings.collision_margin]
            if not reaching.plan_descent(state, action, arm, top, (0.0, 0.0, 0.0), bulk.height + CLEARANCE):
                message = (
                    f"{state.names[row]!r} cannot reach the top of {state.names[item]!r} at {reaching.shown(top)}."
                )
                raise Failure(ErrorCode.OUT_OF_REACH, message)
        if reaching.descend(scene, action):
            action.item = item
            holding.attach(scene, item, row, arm.link)

    def halt(self, state: State, action: Pick) -> None:
        super().halt(state, action)
        handling, line = state.handling, state.handling.lines.get(action.source)
        if line and action.row in line:
            line.remove(action.row)
            if line:
                nudge(state, line[0])
            else:
                del handling.lines[action.source]
        # Until now its place was kept, or the next item would have run into it.
        if action.item in handling.riding and state.table.carrier.item(action.item) == action.row:
            belts.leave(state, action.item)
        if action.source in handling.belts:
            belts.review(state, action.source)
