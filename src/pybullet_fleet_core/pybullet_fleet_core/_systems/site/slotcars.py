"""Slotcars: robots that follow Open-RMF's path requests. The drive gets one leg at a time."""

import math
from collections.abc import Sequence

import numpy as np

from ..._backends.constants import ALIGNED, ARRIVED, CHARGER_HEIGHT, CHARGER_REACH, SLOTCAR_REACHED, STATIONARY
from ..._backends.scene import Scene
from ..._state.actions import ActionStatus
from ..._state.site import Orders, SlotcarMode, Waypoint
from ..._state.state import State
from ..._state.table import DIFFERENTIAL, DISABLED, FOLLOW_PATH, IDLE, NEVER, PLAIN, SLOTCAR, Ints
from ...errors import ErrorCode
from .. import actions
from ..traffic import joining
from . import gates

_START_CHECK = 1.0
"""How far, in metres, the first point of a request may be from the robot."""
_WHOLE_LEG = 1e9
_SLOWEST = 1e-6


def orders_of(state: State, row: int) -> Orders:
    """For changing them. A slotcar that was never told anything has no record."""
    return state.site.orders.setdefault(row, Orders())


def _rest(state: State, row: int) -> None:
    table = state.table
    table.control[row], table.short_for[row] = IDLE, -1
    table.short_of[row] = table.blocked_ticks[row] = state.waypoints.count[row] = 0


def _has_strayed(state: State, row: int) -> bool:
    """Whether a robot is off its last waypoint, as when a teleport or another command has cut into its final turn."""
    goal = state.site.orders[row].goal
    return goal is not None and math.dist(goal[:2], state.table.position[row, :2]) > SLOTCAR_REACHED + 1e-6


def _go_on(state: State, row: int) -> None:
    """Hand the drive the next leg, or the final turn."""
    table, orders = state.table, state.site.orders[row]
    _rest(state, row)
    table.role[row] = SLOTCAR
    state.site.overridden.discard(row)
    if not orders.unfinished or orders.at_checkpoint:
        return
    table.control[row], table.patience[row] = FOLLOW_PATH, NEVER
    if not orders.path and orders.goal and _has_strayed(state, row):
        orders.path.append(orders.goal)
    table.use_final_yaw[row] = not orders.path and orders.goal is not None
    table.final_yaw[row] = orders.goal.yaw if orders.goal else 0.0
    if orders.path:
        goal = orders.path[0]
        leg = np.array([(goal.x, goal.y, table.position[row, 2])])
        state.waypoints.assign(np.array([row]), np.array([1]), leg)
        limit = max(goal.speed_limit, _SLOWEST) if goal.obey_speed_limit and goal.speed_limit > 0 else math.inf
        table.speed_cap[row] = min(table.limits[row, 0], limit)
        table.gear[row] = 0 if table.auto_reverse[row] else 1
        state.site.unplanned.add(row)


def request_path(state: State, row: int, task_id: str, path: Sequence[Waypoint]) -> bool:
    """Replace the path, unless the request is empty or a repeat."""
    if not path or task_id == state.site.orders.get(row, Orders()).task_id:
        return False
    actions.end_all(state, row, ActionStatus.CANCELED, ErrorCode.PREEMPTED, "A path request replaced it.")
    joining.leave(state, np.array([row]))
    orders = orders_of(state, row)
    orders.task_id, orders.at_checkpoint = task_id, False
    orders.refused = math.dist(path[0][:2], state.table.position[row, :2]) > _START_CHECK
    orders.unfinished = not orders.refused
    orders.path = list((orders.path if orders.refused else path)[1:])
    orders.goal = orders.path[-1] if orders.path and orders.unfinished else None
    _go_on(state, row)
    return True


def set_pause(state: State, row: int, paused: bool, checkpoint: int | None, request_id: int) -> None:
    orders = orders_of(state, row)
    orders.paused, orders.checkpoint, orders.pause_id = paused, checkpoint, request_id
    if orders.at_checkpoint and not _is_checkpoint(orders):
        orders.at_checkpoint = False
        if state.table.role[row] == SLOTCAR:
            _go_on(state, row)
    if orders.unfinished and state.table.role[row] != SLOTCAR and not paused:
        state.site.overridden.add(row)
    state.site.unplanned.add(row)


def _is_checkpoint(orders: Orders) -> bool:
    return orders.checkpoint is not None and bool(orders.path) and orders.path[0].index >= orders.checkpoint


def plan_leg(scene: Scene, row: int) -> None:
    """Work out how much of its leg a slotcar may drive, as the doors and lifts are now."""
    state, table = scene.state, scene.state.table
    if table.role[row] != SLOTCAR or not state.waypoints.count[row]:
        return
    waypoint = state.waypoints.of(row)[0]
    # A lift or a teleport may have changed the height of a robot that could fly.
    waypoint[2] = table.position[row, 2]
    leg = (waypoint - table.position[row])[:2]
    length = math.hypot(*leg)
    table.short_of[row], table.short_for[row] = 0.0, -1
    if state.site.orders[row].paused:
        table.short_of[row] = _WHOLE_LEG
    elif (state.site.doors or state.site.lifts) and length > ALIGNED and table.collision_mode[row] != DISABLED:
        turn = math.remainder(math.atan2(leg[1], leg[0]) - table.yaw[row], math.tau)
        if table.gear[row] == 0 and abs(turn) > math.pi / 2 + ALIGNED:
            turn += math.pi
        free, barrier = gates.first_barrier(scene, row, leg, turn if table.drive[row] == DIFFERENTIAL else 0.0)
        if free < length - SLOTCAR_REACHED:
            table.short_of[row], table.short_for[row] = length - free, barrier


def take_signal(state: State, row: int, signal: int) -> None:
    """The drive has arrived, or has come to rest elsewhere, so that its leg may lie differently."""
    orders = state.site.orders[row]
    if not signal & ARRIVED:
        state.site.unplanned.add(row)
        return
    if _is_checkpoint(orders):
        orders.at_checkpoint = True
    elif orders.path:
        del orders.path[0]
    elif not _has_strayed(state, row):
        orders.unfinished = False
        state.emit("path_finished", (state.names[row],))
    _go_on(state, row)


def override(state: State, rows: Ints) -> None:
    """Free the drives of `rows` for another command. A path request cannot fail, so it waits until that is over."""
    for row in rows[state.table.role[rows] == SLOTCAR].tolist():
        _rest(state, row)
        state.table.role[row] = PLAIN
        if state.site.orders[row].unfinished:
            state.site.overridden.add(row)


def _stands(state: State, row: int, below: float) -> bool:
    table = state.table
    return math.hypot(*table.velocity[row].tolist()) <= below and abs(table.yaw_rate.item(row)) <= below


def take_back_if_idle(state: State, row: int) -> None:
    if state.table.control[row] == IDLE and row not in state.queues and _stands(state, row, 0.0):
        joining.leave(state, np.array([row]))
        _go_on(state, row)


def is_at_charger(scene: Scene, row: int) -> bool:
    chargers = scene.state.site.charger_points() if scene.stale else scene.chargers
    x, y, z = (chargers - scene.state.table.position[row]).T
    return bool((np.abs(z[np.hypot(x, y) < CHARGER_REACH]) <= CHARGER_HEIGHT).any())


def mode_of(scene: Scene, row: int) -> SlotcarMode:
    """Open-RMF reads IDLE and CHARGING as done, so a robot with anything left to do shows neither."""
    state, table = scene.state, scene.state.table
    orders = state.site.orders.get(row) or Orders()
    if orders.refused:
        return SlotcarMode.ADAPTER_ERROR
    if orders.at_checkpoint or (orders.paused and orders.task_id):
        return SlotcarMode.PAUSED
    if orders.unfinished and (table.blocker[row] >= 0 or table.stalled[row] or table.role[row] != SLOTCAR):
        return SlotcarMode.WAITING
    resting = not orders.unfinished and _stands(state, row, STATIONARY)
    if resting and is_at_charger(scene, row):
        return SlotcarMode.CHARGING
    return SlotcarMode.DOCKING if orders.docking else SlotcarMode.IDLE if resting else SlotcarMode.MOVING
