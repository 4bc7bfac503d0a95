"""What the joints of a door or a lift say about it."""

import math

from ..._state.site import DoorRecord, DoorState
from ..._state.state import State


def cabin_direction(state: State, row: int) -> float:
    """1 if a lift's cabin rises as its joint's position grows, and -1 if it sinks."""
    axis = state.model_of(row).movable_joints[state.site.lifts[row].plan.joint].axis
    x, y, z, w = state.table.orientation[row].tolist()
    up = 2 * (x * z - y * w) * axis[0] + 2 * (y * z + x * w) * axis[1] + (1 - 2 * (x * x + y * y)) * axis[2]
    return math.copysign(1.0, up)


def cabin_rise(state: State, row: int) -> float:
    """How far the cabin is above where its joint is zero. Nothing, for a row that is no lift."""
    lift = state.site.lifts.get(row)
    return cabin_direction(state, row) * state.joints.of(row).item(lift.plan.joint, 0) if lift else 0.0


def cabin_height(state: State, row: int) -> float:
    return state.table.position.item(row, 2) + cabin_rise(state, row)


def door_state(state: State, door: DoorRecord) -> DoorState:
    joints, tolerance = state.joints.of(door.row), door.plan.travel.tolerance
    leaves = [(joints.item(leaf.joint, 0), leaf) for leaf in door.plan.leaves]
    is_open = all(abs(position - leaf.open) <= tolerance for position, leaf in leaves)
    is_closed = all(abs(position - leaf.closed) <= tolerance for position, leaf in leaves)
    if is_open and (door.wants_open or not is_closed):
        return DoorState.OPEN
    return DoorState.CLOSED if is_closed else DoorState.MOVING
