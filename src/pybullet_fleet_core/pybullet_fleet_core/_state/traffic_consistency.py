"""The invariants of the traffic, checked on a state that comes from outside."""

import itertools
from collections.abc import Iterator

import numpy as np

from .actions import HUGE, ActionStatus, GoTo
from .state import State
from .table import FOR_ROBOT, NEVER, NO_DRIVE, SLOTCAR
from .traffic import Mode


def check_traffic(state: State) -> Iterator[tuple[object, str]]:
    """Each condition and what it is about. A later one may rely on those before it."""
    traffic, network, table = state.traffic, state.traffic.network, state.table
    riders = traffic.riders.keys()
    yield np.isfinite(network.points).all() and all(0 < each.clearance < HUGE for each in network.roadmaps), "lanes"
    yield (network.ends >= 0).all() and all(limit > 0 for limit in network.limit), "lanes"
    yield all(0 <= row < state.count and table.drive[row] != NO_DRIVE for row in riders), "riders"
    named = [
        *traffic.stirred,
        *traffic.asking,
        *traffic.adrift,
        *traffic.waiters,
        *itertools.chain(*traffic.doors.values()),
    ]
    named += [row for row in traffic.lifts.values() if row != -1]
    yield riders >= {*named, *np.flatnonzero((table.wake_at < NEVER) | (table.waiting != 0)).tolist()}, "riders"
    yield all(len(each.rows) > 1 and riders >= set(each.rows) for each in traffic.deadlocks), "deadlocks"
    yield all(lane >= 0 and 0 <= toll < HUGE for lane, toll in traffic.tolls.items()), "tolls"
    yield all(0 <= lane < len(network.lanes) for lane in traffic.obstructed), "tolls"
    for row, rider in traffic.riders.items():
        yield 0 <= rider.graph < len(network.roadmaps) and table.role[row] != SLOTCAR, "routes"
        own = range(*network.first[rider.graph : rider.graph + 2])
        yield all(node in own for node in rider.route) and (rider.goal == -1 or rider.goal in own), "routes"
        yield rider.lanes == [network.lane_between.get(ends) for ends in itertools.pairwise(rider.route)], "routes"
        joining = (rider.at, rider.sent, rider.end) == (0, 0, -1) and rider.route
        yield joining or 0 <= rider.at <= rider.sent <= rider.end < len(rider.route), "routes"
        yield all(traffic.holders[node] == row for node in rider.route[rider.at : rider.end + 1]), "reservations"
        yield rider.sent - rider.at <= len(rider.marks) <= len(rider.lanes) - rider.at, "routes"
        yield len(rider.line) == 5 or not rider.marks, "routes"
        yield all(abs(value) < HUGE for value in (*rider.line, *rider.marks, rider.braking)), "routes"
        yield (rider.mode != Mode.GOING and rider.goal < 0) or 0 < rider.top_speed < HUGE, "routes"
        yield row not in traffic.adrift or (rider.end < 0 and rider.mode == Mode.PARKED), "reservations"
        waiting = table.waiting[row]
        yield not waiting or (rider.waits_for >= 0 if waiting == FOR_ROBOT else rider.at < rider.end), "waits"
        yield rider.waits_for != row and all(debt.row in riders for debt in rider.debts), "waits"
    queues = state.queues.items()
    going = {row for row, (first, *_) in queues if isinstance(first, GoTo) and first.status is ActionStatus.RUNNING}
    yield going == {row for row, rider in traffic.riders.items() if rider.goal >= 0}, "trips"
