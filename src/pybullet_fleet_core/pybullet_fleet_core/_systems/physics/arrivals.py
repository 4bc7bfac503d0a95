"""Keeping the outcomes of actions true to the body. All of this runs just after the guides have moved."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._backends.constants import ARRIVED, GAVE_UP, HELD, STATIONARY
from ..._backends.scene import Scene
from ..._state.actions import Move
from ..._state.handling import Trajectory
from ..._state.physics import Guide
from ..._state.state import State
from ..._state.table import FOLLOW_PATH
from ..._state.traffic import Mode
from .. import actions
from ..traffic import reservations, trips
from .bodies import wheel_columns
from .leash import FACING, JOINT_LEASH, POSED, THERE, show_cause
from .swap import Truth

_POSED_SPEED = 0.05
_PASSING = 0.9 * JOINT_LEASH
"""How near its guide a joint has to be for a trajectory to go on."""


def _stands_at_guide(state: State, row: int, truth: Truth, *, facing: bool) -> bool:
    table, (east, north, up) = state.table, truth.velocity
    speed = math.hypot(east, north, up if table.carrier.item(row) < 0 else 0.0)
    away = math.hypot(table.position.item(row, 0) - truth.pose[0], table.position.item(row, 1) - truth.pose[1])
    still = speed <= STATIONARY and abs(state.physics.bodies[row].spin[2]) <= 2 * STATIONARY
    askew = abs(math.remainder(table.yaw.item(row) - truth.yaw, math.tau)) > FACING
    return still and away <= THERE and not (facing and askew)


def _has_left_level(scene: Scene, row: int) -> bool:
    """Whether a fall or a ramp has taken it off the level of its path. Its action is then told."""
    state = scene.state
    if (rider := state.traffic.riders.get(row)) and rider.mode == Mode.GOING:
        if left := not reservations.is_on_level(state, row, rider.route[rider.at]):
            trips.displaced(state, np.array([row]))
        return left
    if isinstance(action := actions.running(state, row), Move):
        actions.RUNNERS[Move].displaced(scene, action)
        return actions.running(state, row) is not action
    return False


def check_path(scene: Scene, signals: NDArray[np.uint8], row: int, guide: Guide, truth: Truth, waypoints: int) -> None:
    """Take back an arrival, or the passing of one of its `waypoints`, until the body is there too."""
    state, table = scene.state, scene.state.table
    if table.control.item(row) != FOLLOW_PATH:
        return
    if table.carrier.item(row) < 0 and _has_left_level(scene, row):
        signals[row] = 0
        return
    passed = waypoints - state.waypoints.count.item(row)
    if passed or signals[row] & ARRIVED:
        facing = bool(signals[row] & ARRIVED and table.use_final_yaw.item(row))
        if not guide.tipped and _stands_at_guide(state, row, truth, facing=facing):
            guide.stuck = 0
        else:
            state.waypoints.start[row] -= passed
            state.waypoints.count[row] += passed
            signals[row] &= 0xFF ^ ARRIVED
            # A drive that has arrived does not give up by itself.
            if table.blocked_ticks.item(row) >= table.patience.item(row) or state.is_drained(row):
                signals[row] |= GAVE_UP
    if guide.stuck >= table.patience.item(row) and _is_for_this_action(state, row, guide):
        show_cause(state, row, guide)
        signals[row] |= GAVE_UP


def _is_for_this_action(state: State, row: int, guide: Guide) -> bool:
    action = actions.running(state, row)
    return guide.action == (action.id if action else -1)


def lags(state: State, signals: NDArray[np.uint8], row: int, guide: Guide, truth: Truth) -> bool:
    """For a robot whose action awaits its joints: whether it has to wait for the true ones."""
    action = state.queues[row][0]
    if guide.stuck >= state.ticks(state.settings.blocked_timeout) and guide.action == action.id:
        show_cause(state, row, guide)
        signals[row] |= HELD
    wheels, speeds = wheel_columns(state, row), state.physics.bodies[row].joint_speeds
    columns = [column for column in range(len(speeds)) if column not in wheels]
    if isinstance(action, Trajectory) and action.stage < state.ticks(action.times[-1]):
        # Both are as the step found them.
        return any(abs(guide.joints[column] - truth.joints[column]) > _PASSING for column in columns)
    now = state.joints.of(row)[:, 0].tolist()
    return any(abs(now[each] - truth.joints[each]) > POSED or abs(speeds[each]) > _POSED_SPEED for each in columns)
