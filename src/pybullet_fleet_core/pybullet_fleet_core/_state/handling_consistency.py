"""The invariants of goods handling, checked on a state that comes from outside."""

import math
from collections.abc import Iterator

import numpy as np

from .actions import HUGE, ActionRecord, ActionStatus
from .handling import Belt, Drop, Handling, MoveJoints, Pick, Trajectory
from .state import State
from .table import FARTHEST, FOLLOW_PATH, NO_DRIVE, STATIC


def _running(state: State, row: int) -> ActionRecord | None:
    return next((action for action in state.queues.get(row, ()) if action.status is ActionStatus.RUNNING), None)


def _is_sound(belt: Belt) -> bool:
    if not all(len(point) == 3 for point in (belt.start, belt.end, *(rider.foot for rider in belt.riders))):
        return False
    numbers = [
        *belt.start,
        *belt.end,
        *(value for each in belt.riders for value in (each.radius, each.slot, *each.foot)),
    ]
    length = math.dist(belt.start[:2], belt.end[:2])
    return all(abs(value) < HUGE for value in numbers) and length > 1e-3 and 1e-9 < belt.speed <= FARTHEST


def _fits_robot(state: State, action: Handling) -> bool:
    model = state.model_of(action.row)
    joints = {joint.name for joint in model.movable_joints}
    named = (
        action.positions if isinstance(action, MoveJoints) else action.names if isinstance(action, Trajectory) else ()
    )
    link = getattr(action, "link", None)
    if isinstance(action, Pick | Drop) and action.seen:
        legs = 2
    else:
        legs = int(isinstance(action, Trajectory) and action.stage > 0)
    return (
        joints.issuperset(named)
        and (link is None or any(each.name == link for each in model.links))
        and len(action.goal) in (0, len(joints))
        and len(action.plan) >= legs
        and all(len(positions) == len(joints) for positions in action.plan)
    )


def check_handling(state: State, live: set[int]) -> Iterator[tuple[object, str]]:
    """Each condition and what it is about. A later one may rely on those before it."""
    handling, table = state.handling, state.table
    belts = handling.belts
    yield live.issuperset([*belts, *handling.riding, *handling.lines]), "conveyors"
    yield all(table.collision_mode[row] == STATIC and _is_sound(belt) for row, belt in belts.items()), "conveyors"
    riders = [(rider.row, row) for row, belt in belts.items() for rider in belt.riders]
    yield sorted(riders) == sorted(handling.riding.items()), "conveyors"
    yield all(table.drive[row] == NO_DRIVE and table.collision_mode[row] != STATIC for row, _ in riders), "conveyors"
    moving = np.flatnonzero((table.control == FOLLOW_PATH) & (table.drive == NO_DRIVE)).tolist()
    yield all(row in handling.riding for row in moving), "conveyors"
    feeding = sorted((row, belt.feeds) for row, belt in belts.items() if belt.feeds != -1)
    yield feeding == sorted((feeder, row) for row, belt in belts.items() for feeder in belt.feeders), "conveyors"
    # A conveyor can only feed an older one, so there is no loop.
    age = {row: index for index, row in enumerate(belts)}
    yield all(age[fed] < age[row] for row, fed in feeding), "conveyors"
    yield all(tick > state.tick for tick in handling.timers), "conveyors"
    for row, belt in belts.items():
        givers = [_running(state, each) for each in belt.waiting if each not in belt.feeders]
        yield all(isinstance(action, Drop) and action.belt == row for action in givers), "conveyors"
    for source, robots in handling.lines.items():
        takers = [_running(state, robot) for robot in robots]
        yield takers and all(isinstance(action, Pick) and action.source == source for action in takers), "actions"
    for action in (action for queue in state.queues.values() for action in queue if isinstance(action, Handling)):
        yield _fits_robot(state, action), "actions"
        yield not isinstance(action, Drop) or action.belt < 0 or action.belt in belts, "actions"
