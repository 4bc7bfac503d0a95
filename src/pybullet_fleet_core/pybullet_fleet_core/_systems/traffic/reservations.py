"""Who holds which node, who waits for whom, and the route that each robot has."""

import math
from collections.abc import Sequence

import numpy as np

from ..._models.proximity import SAME_LEVEL
from ..._state.sequences import indices
from ..._state.state import State
from ..._state.table import IDLE, NEVER, Ints
from ..._state.traffic import Mode, Rider, TrafficState


def blocker(traffic: TrafficState, row: int, node: int, rivals: tuple[tuple[int, int], ...]) -> int:
    """The other robot that holds `node` or one of the pairs in `rivals`, or -1."""
    holders = traffic.holders
    if (holder := holders[node]) >= 0 and holder != row:
        return holder
    for one, other in rivals:
        if (holder := holders[one]) >= 0 and holder != row and holders[other] == holder:
            return holder
    return -1


def lane_blocker(traffic: TrafficState, row: int, lane: int) -> int:
    return blocker(traffic, row, traffic.network.head[lane], traffic.network.rivals[lane])


def stretch(traffic: TrafficState, lanes: Sequence[int], first: int) -> Sequence[int]:
    """The lanes from the index `first` on that are reserved together."""
    last = first
    while traffic.network.clearway[lanes[last]] and last + 1 < len(lanes):
        last += 1
    return lanes[first : last + 1]


def stir_waiters(traffic: TrafficState, row: int) -> None:
    if row in traffic.waiters:
        traffic.stirred |= traffic.waiters[row]


def wait_for(state: State, row: int, rider: Rider, other: int) -> None:
    """Have a rider woken when `other` lets go of something. With -1 it waits no more."""
    traffic = state.traffic
    if other == rider.waits_for:
        return
    if rider.waits_for >= 0:
        waiters = traffic.waiters[rider.waits_for]
        waiters.remove(row)
        if not waiters:
            del traffic.waiters[rider.waits_for]
        if traffic.deadlocks:
            traffic.deadlocks = [each for each in traffic.deadlocks if row not in each.rows]
    rider.waits_for, rider.asked = other, False
    if other < 0:
        rider.since, state.table.waiting[row] = -1, 0
        return
    traffic.waiters.setdefault(other, set()).add(row)
    if rider.since < 0:
        rider.since = state.tick


def _let_go(traffic: TrafficState, row: int, rider: Rider, nodes: Sequence[int], lanes: Sequence[int]) -> None:
    """Free nodes and lanes that were within `at` and `end`, unless the route has them there again."""
    network, kept = traffic.network, rider.route[rider.at : rider.end + 1]
    for node in nodes:
        if node not in kept:
            traffic.holders[node] = -1
            lift = network.nodes[node].lift
            if lift and traffic.lifts.get(lift) == row and all(network.nodes[each].lift != lift for each in kept):
                traffic.lifts[lift] = -1
    for lane in lanes if traffic.doors else ():
        door, held = network.lanes[lane].door, rider.lanes[rider.at : max(rider.end, 0)]
        if door in traffic.doors and all(network.lanes[each].door != door for each in held):
            traffic.doors[door].discard(row)
    stir_waiters(traffic, row)


def pass_nodes(traffic: TrafficState, row: int, rider: Rider, count: int) -> None:
    at = rider.at
    rider.at = at + count
    del rider.marks[:count]
    _let_go(traffic, row, rider, rider.route[at : at + count], rider.lanes[at : at + count])


def catch_up(state: State, rows: Ints) -> None:
    """Let go of the nodes that robots have passed. The one that a drive heads for is reached when that says so."""
    traffic = state.traffic
    riders, holders, waiters = traffic.riders, traffic.holders, traffic.waiters
    gated = bool(traffic.doors or traffic.lifts)
    for row, odometer in zip(rows.tolist(), state.table.odometer[rows].tolist(), strict=True):
        rider = riders[row]
        while (at := rider.at) + 1 < rider.sent and rider.marks[0] <= odometer:
            if gated or rider.end > rider.sent:
                pass_nodes(traffic, row, rider, 1)
                continue
            # The same, for a straight run, in which no node comes twice.
            holders[rider.route[at]], rider.at = -1, at + 1
            del rider.marks[0]
            if row in waiters:
                traffic.stirred |= waiters[row]


def give_back(traffic: TrafficState, row: int, rider: Rider, end: int) -> None:
    """Free the nodes after `end`, which the drive has not been sent to."""
    before, rider.end = rider.end, end
    _let_go(traffic, row, rider, rider.route[end + 1 : before + 1], rider.lanes[max(end, 0) : max(before, 0)])


def set_route(state: State, row: int, rider: Rider, lanes: list[int]) -> None:
    """Replace all that comes after the last node that a rider holds."""
    traffic, at, end = state.traffic, rider.at, max(rider.end, 0)
    if rider.lanes:
        np.subtract.at(traffic.load, rider.lanes, 1)
    rider.route = rider.route[at : end + 1] + indices(list(map(traffic.network.head.__getitem__, lanes)))
    rider.lanes = rider.lanes[at:end] + indices(lanes)
    if rider.lanes:
        np.add.at(traffic.load, rider.lanes, 1)
    del rider.marks[rider.sent - at :]
    rider.at, rider.sent, rider.end = 0, rider.sent - at, rider.end - at
    # Those that have made way for it look at its route.
    stir_waiters(traffic, row)


def last_held(rider: Rider) -> int:
    """The node from which a new route starts."""
    return rider.route[max(rider.end, 0)]


def distance_to(state: State, row: int, node: int) -> float:
    network, position = state.traffic.network, state.table.position
    return math.hypot(network.x[node] - position.item(row, 0), network.y[node] - position.item(row, 1))


def is_on_level(state: State, row: int, node: int) -> bool:
    return abs(state.traffic.network.z[node] - state.table.position.item(row, 2)) <= SAME_LEVEL


def cut_short(state: State, row: int) -> None:
    """Have a rider brake, if it is under way. It keeps its nodes until it stands."""
    traffic, table, rider = state.traffic, state.table, state.traffic.riders[row]
    if rider.mode == Mode.GOING:
        rider.mode, rider.detour, rider.debts = Mode.BRAKING, False, []
        wait_for(state, row, rider, -1)
        table.control[row], table.wake_at[row] = IDLE, NEVER
        table.blocked_ticks[row] = table.waiting[row] = state.waypoints.count[row] = 0
        traffic.stirred.add(row)
        traffic.asking.discard(row)
