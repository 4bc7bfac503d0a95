"""The invariants of the traffic, checked on a state that comes from outside."""

import itertools
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._kernel import follow_lanes
from .._models.network import Network
from .actions import HUGE, ActionStatus, GoTo
from .columns import joined, lengths
from .sequences import concatenated
from .state import State
from .table import FOR_ROBOT, NEVER, NO_DRIVE, SLOTCAR
from .traffic import Mode, Rider

_lane_ends: WeakKeyDictionary[Network, NDArray[np.intc]] = WeakKeyDictionary()
"""For each network that has passed, the node at which each lane starts and ends, or -1 for one that another hides."""


def _check_network(network: Network) -> Iterator[tuple[object, str]]:
    yield np.isfinite(network.points).all() and all(0 < each.clearance < HUGE for each in network.roadmaps), "lanes"
    yield (network.ends >= 0).all() and all(limit > 0 for limit in network.limit), "lanes"
    yield np.array_equal(*np.searchsorted(network.first, network.ends.T, side="right")), "lanes"
    ends, used = np.full((len(network.lanes), 2), -1, dtype=np.intc), list(network.lane_between.values())
    ends[used] = network.ends[used]
    _lane_ends[network] = ends


def _follow_lanes(network: Network, riders: list[Rider]) -> object:
    """Whether the `lanes` of each are those between the nodes of its `route`, which is not empty."""
    routes, lane_lists = [rider.route for rider in riders], [rider.lanes for rider in riders]
    counts, nodes, lanes = lengths(routes), concatenated(int, routes), concatenated(int, lane_lists)
    return (lengths(lane_lists) == counts - 1).all() and follow_lanes(counts, nodes, lanes, _lane_ends[network])


def _check_riders(state: State) -> Iterator[tuple[object, str]]:
    traffic, network, table = state.traffic, state.traffic.network, state.table
    rows, riders = np.array(list(traffic.riders), dtype=np.int64), list(traffic.riders.values())
    yield ((rows >= 0) & (rows < state.count)).all() and (table.drive[rows] != NO_DRIVE).all(), "riders"
    yield (table.role[rows] != SLOTCAR).all(), "routes"
    yield _follow_lanes(network, riders), "routes"
    numbers = [*(each.line for each in riders), [each.braking for each in riders]]
    yield (np.abs(joined(float, numbers, lengths(numbers))) < HUGE).all(), "routes"
    yield (np.abs(concatenated(float, [each.marks for each in riders])) < HUGE).all(), "routes"
    graphs = dict(enumerate(itertools.starmap(range, itertools.pairwise(network.first))))
    holders, going = traffic.holders, Mode.GOING
    # A condition is given only where it fails, since giving each would cost more than testing it.
    for row, rider, waiting in zip(traffic.riders, riders, table.waiting[rows].tolist(), strict=True):
        own, route, at, sent, end = graphs.get(rider.graph, ()), rider.route, rider.at, rider.sent, rider.end
        if not (
            # No lane leaves its graph.
            route[0] in own
            and (rider.goal == -1 or rider.goal in own)
            and (0 <= at <= sent <= end < len(route) or (at, sent, end) == (0, 0, -1))
            and sent - at <= len(rider.marks) <= len(rider.lanes) - at
            and (len(rider.line) == 5 or not rider.marks)
            and (0 < rider.top_speed < HUGE or (rider.mode != going and rider.goal < 0))
        ):
            yield False, "routes"
        for node in route[at : end + 1]:
            if holders[node] != row:
                yield False, "reservations"
        if rider.waits_for == row or (waiting and not (rider.waits_for >= 0 if waiting == FOR_ROBOT else at < end)):
            yield False, "waits"
    yield all(debt.row in traffic.riders for rider in riders for debt in rider.debts), "waits"


def check_traffic(state: State) -> Iterator[tuple[object, str]]:
    """Each condition and what it is about. A later one may rely on those before it."""
    traffic, network, table = state.traffic, state.traffic.network, state.table
    riders = traffic.riders.keys()
    if network not in _lane_ends:
        yield from _check_network(network)
    if riders:
        yield from _check_riders(state)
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
    adrift = (traffic.riders[row] for row in traffic.adrift)
    yield all(rider.end < 0 and rider.mode == Mode.PARKED for rider in adrift), "reservations"
    running, firsts = ActionStatus.RUNNING, (queue[0] for queue in state.queues.values())
    going = {first.row for first in firsts if isinstance(first, GoTo) and first.status is running}
    yield going == {row for row, rider in traffic.riders.items() if rider.goal >= 0}, "trips"
