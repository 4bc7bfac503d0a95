"""One robot's turn: let go of what is behind it, reserve what is ahead, and say how far its drive may go."""

import math

import numpy as np

from ..._backends.constants import REACHED
from ..._backends.scene import Scene
from ..._state.actions import GoTo
from ..._state.sequences import indices, readings
from ..._state.state import State
from ..._state.table import DIFFERENTIAL, FOR_ROBOT, IDLE, NEVER
from ..._state.traffic import Mode, Rider
from .. import actions
from . import debts, gates, joining, runs, trips
from .reservations import blocker, distance_to, give_back, is_on_level, pass_nodes, set_route, stretch, wait_for
from .runs import Orders

_EARLY = 0.3
"""A moving robot reserves what it will need within this many metres now, which saves it a turn."""


def advance(scene: Scene, row: int, rider: Rider, orders: Orders) -> bool:
    """Returns whether another robot is in its way."""
    state = scene.state
    if rider.mode != Mode.GOING and not _get_going(state, row, rider):
        return False
    if rider.sent > rider.at:
        return _follow_run(scene, row, rider, orders)
    state.table.waiting[row] = 0
    if rider.end < 0 and not _join(state, row, rider):
        return rider.waits_for >= 0
    if rider.at == len(rider.lanes) and not trips.route_on(state, row, rider):
        return False
    if rider.marks:
        return _follow_run(scene, row, rider, orders)
    node, network = rider.route[rider.at], state.traffic.network
    astray = rider.end == rider.at and distance_to(state, row, node) > network.slack[rider.graph] + REACHED
    if astray or rider.at == len(rider.lanes):
        orders[row] = network.x[node], network.y[node], rider.top_speed, 0, _final_yaw(state, row, rider)
        return False
    if network.ride[rider.lanes[rider.at]]:
        return _ride(scene, row, rider)
    if state.table.velocity[row].any():
        # It is on its way to the node, and is woken when it gets there.
        return False
    runs.start_run(state, row, rider)
    return _follow_run(scene, row, rider, orders)


def _get_going(state: State, row: int, rider: Rider) -> bool:
    """Once a robot stands, find out where, and set it on its trip if it has one."""
    traffic, network = state.traffic, state.traffic.network
    if rider.mode == Mode.PARKED and rider.goal < 0:
        if row in traffic.adrift:
            joining.settle(state, row)
        return False
    if state.table.velocity[row].any():
        traffic.stirred.add(row)
        return False
    riding = rider.end > rider.at and network.ride[rider.lanes[rider.at]]
    if rider.mode == Mode.BRAKING:
        odometer = state.table.odometer.item(row)
        pass_nodes(
            traffic, row, rider, sum(mark <= odometer + REACHED for mark in rider.marks[: rider.sent - rider.at])
        )
        rider.sent, rider.marks, rider.mode = rider.at, readings(), Mode.PARKED
        between = riding or distance_to(state, row, rider.route[rider.at]) > network.slack[rider.graph] + REACHED
        give_back(traffic, row, rider, min(rider.end, rider.at + between))
        set_route(state, row, rider, [])
    if rider.goal >= 0:
        return trips.set_out(state, row, rider)
    if riding:
        # The lift goes on, and the reservations have to follow it.
        rider.mode = Mode.GOING
    return riding


def _join(state: State, row: int, rider: Rider) -> bool:
    traffic, node = state.traffic, joining.way_in(state, row, rider)
    if node < 0:
        trips.strand(state, row)
        return False
    rider.route = indices([node])
    wait_for(state, row, rider, blocker(traffic, row, node, traffic.network.near[node]))
    if rider.waits_for >= 0:
        state.table.waiting[row] = FOR_ROBOT
        return False
    traffic.holders[node], rider.end = row, 0
    return True


def _reserve(state: State, row: int, rider: Rider) -> bool:
    """Take the next node of the route, or else wait for the robot that is in the way."""
    traffic, network = state.traffic, state.traffic.network
    other = debts.creditor(traffic, rider) if rider.debts and not rider.detour else -1
    if other < 0 and network.by_corridor[rider.lanes[rider.end]] and not rider.detour and traffic.gives_way:
        debts.heed_oncoming(state, row, rider)
        other = debts.creditor(traffic, rider) if rider.debts else -1
    lanes = stretch(traffic, rider.lanes, rider.end)
    for lane in lanes:
        if other < 0:
            other = blocker(traffic, row, network.head[lane], network.rivals[lane])
    if other != rider.waits_for:
        wait_for(state, row, rider, other)
    if other >= 0:
        return False
    for lane in lanes:
        traffic.holders[network.head[lane]] = row
    rider.end, rider.impatient = rider.end + len(lanes), False
    return True


def _ride(scene: Scene, row: int, rider: Rider) -> bool:
    state, lane = scene.state, rider.lanes[rider.at]
    if rider.end == rider.at and not _reserve(state, row, rider):
        state.table.waiting[row] = FOR_ROBOT
        return True
    state.traffic.stirred.add(row)
    state.table.waiting[row] = waiting = gates.ask(scene, row, lane)
    if not waiting:
        rider.sent += 1
        pass_nodes(state.traffic, row, rider, 1)
        if not is_on_level(state, row, rider.route[rider.at]):
            # The lift has left without it.
            trips.displaced(state, np.array([row]))
    return False


def _final_yaw(state: State, row: int, rider: Rider) -> float:
    if rider.sent < len(rider.lanes) or rider.route[-1] != rider.goal or rider.detour:
        return math.nan
    action = actions.running(state, row)
    return action.final_yaw if isinstance(action, GoTo) and action.final_yaw is not None else math.nan


def _follow_run(scene: Scene, row: int, rider: Rider, orders: Orders) -> bool:
    state = scene.state
    traffic, table, marks, lanes = state.traffic, state.table, rider.marks, rider.lanes
    network, holders = traffic.network, traffic.holders
    at, top, waiting = rider.at, rider.top_speed, 0
    sent = before = rider.sent
    last, horizon = at + len(marks), table.odometer.item(row) + rider.braking + (_EARLY if sent > at else 0.0)
    while sent < last and (sent == at or marks[sent - at - 1] <= horizon):
        lane = lanes[sent]
        if sent == rider.end:
            # Nearly all turns of a large fleet come this way.
            if network.plain[lane] and holders[node := network.head[lane]] < 0 and rider.since < 0 and not rider.debts:
                holders[node], rider.end = row, sent + 1
            elif not _reserve(state, row, rider):
                waiting = FOR_ROBOT
                break
        if network.gated[lane] and (waiting := gates.ask(scene, row, lane)):
            traffic.stirred.add(row)
            break
        sent += 1
    rider.sent = sent

    if sent == at:
        table.waiting[row], table.wake_at[row] = waiting, NEVER
        _turn_meanwhile(state, row, rider, orders)
        return waiting == FOR_ROBOT
    wake_at, stop = marks[0] if sent > at + 1 else NEVER, marks[sent - at - 1]
    if not waiting and sent < last and stop - rider.braking < wake_at:
        wake_at = stop - rider.braking
    table.wake_at[row] = wake_at
    if network.limited:
        top = min(top, *map(network.limit.__getitem__, lanes[at:sent]))
    if sent > before or (network.limited and top != table.speed_cap.item(row)):
        x, y, dx, dy, start = rider.line
        yaw = _final_yaw(state, row, rider) if sent == len(lanes) else math.nan
        orders[row] = x + dx * (stop - start), y + dy * (stop - start), top, network.gear[lanes[at]], yaw
    return waiting == FOR_ROBOT


def _turn_meanwhile(state: State, row: int, rider: Rider, orders: Orders) -> None:
    """A differential robot that has to wait faces its way already."""
    table = state.table
    if table.drive.item(row) == DIFFERENTIAL and table.control.item(row) == IDLE and (rider.line[2] or rider.line[3]):
        heading = runs.facing(state, row, rider)
        if abs(math.remainder(heading - table.yaw.item(row), math.tau)) > 1e-6:
            orders[row] = table.position.item(row, 0), table.position.item(row, 1), rider.top_speed, 0, heading


def arrive(state: State, row: int, rider: Rider) -> None:
    """The drive has done what it was told."""
    table = state.table
    table.control[row], table.wake_at[row] = IDLE, NEVER
    if rider.sent > rider.at:
        pass_nodes(state.traffic, row, rider, rider.sent - rider.at)
    state.traffic.stirred.add(row)
    if rider.at == len(rider.lanes) and rider.route[-1] == rider.goal and not rider.detour:
        yaw = _final_yaw(state, row, rider)
        facing = math.isnan(yaw) or abs(math.remainder(yaw - table.yaw.item(row), math.tau)) < 1e-6
        if facing and distance_to(state, row, rider.goal) <= REACHED:
            trips.park(state, row, rider)
            actions.succeed(state, state.queues[row][0])
