"""The invariants of the traffic, checked on a state that comes from outside."""

import itertools
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._kernel import follow_lanes
from .._models.network import Network
from .actions import HUGE, ActionStatus, GoTo
from .annotations import reader_of
from .columns import ints_of, joined, lengths
from .ragged import spread
from .sequences import concatenated
from .state import State
from .table import FOR_ROBOT, NEVER, NO_DRIVE, SLOTCAR
from .traffic import Mode

_INTS = ("graph", "goal", "at", "sent", "end", "waits_for")
_lane_ends: WeakKeyDictionary[Network, NDArray[np.intc]] = WeakKeyDictionary()
"""For each network that has passed, the node at which each lane starts and ends, or -1 for one that another hides."""


def _check_network(network: Network) -> Iterator[tuple[object, str]]:
    yield np.isfinite(network.points).all() and all(0 < each.clearance < HUGE for each in network.roadmaps), "lanes"
    yield (network.ends >= 0).all() and all(limit > 0 for limit in network.limit), "lanes"
    yield np.array_equal(*np.searchsorted(network.first, network.ends.T, side="right")), "lanes"
    ends, used = np.full((len(network.lanes), 2), -1, dtype=np.intc), list(network.lane_between.values())
    ends[used] = network.ends[used]
    _lane_ends[network] = ends


def _check_riders(state: State) -> Iterator[tuple[object, str]]:
    traffic, network, table = state.traffic, state.traffic.network, state.table
    rows, riders = np.array(list(traffic.riders), dtype=np.int64), list(traffic.riders.values())
    yield ((rows >= 0) & (rows < state.count)).all() and (table.drive[rows] != NO_DRIVE).all(), "riders"
    routes, lanes, marks, lines = (reader_of(name)(riders) for name in ("route", "lanes", "marks", "line"))
    graph, goal, at, sent, end, waits_for = (ints_of(riders, name) for name in _INTS)
    size, marked, nodes = lengths(routes), lengths(marks), concatenated(int, routes)
    yield (lengths(lanes) == size - 1).all(), "routes"
    yield follow_lanes(size, nodes, concatenated(int, lanes), _lane_ends[network]), "routes"
    yield (table.role[rows] != SLOTCAR).all() and ((graph >= 0) & (graph < len(network.roadmaps))).all(), "routes"

    # No lane leaves its graph, so the first node stands for the whole route.
    starts, (low, high) = np.cumsum(size) - size, np.take(network.first, [graph, graph + 1])
    sound = (nodes[starts] >= low) & (nodes[starts] < high) & ((goal == -1) | (goal >= low) & (goal < high))
    sound &= (at >= 0) & (at <= sent) & (sent <= end) & (end < size) | (at == 0) & (sent == 0) & (end == -1)
    sound &= (sent - at <= marked) & (marked < size - at) & ((lengths(lines) == 5) | (marked == 0))
    yield sound.all(), "routes"
    others = [*lines, reader_of("braking")(riders)]
    numbers = concatenated(float, marks), joined(float, others, lengths(others))
    yield all((np.abs(each) < HUGE).all() for each in numbers), "routes"
    without_speed = (rider for rider in riders if not 0 < rider.top_speed < HUGE)
    yield all(rider.mode != Mode.GOING and rider.goal < 0 for rider in without_speed), "routes"

    held, holder = spread(starts + at, end + 1 - at)
    yield list(map(traffic.holders.__getitem__, nodes[held].tolist())) == rows[holder].tolist(), "reservations"
    waiting = table.waiting[rows]
    yield ((waiting == 0) | np.where(waiting == FOR_ROBOT, waits_for >= 0, at < end)).all(), "waits"
    debts = itertools.chain.from_iterable(reader_of("debts")(riders))
    yield (waits_for != rows).all() and all(debt.row in traffic.riders for debt in debts), "waits"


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
