"""Steering routes away from where robots are held up."""

from collections.abc import Iterable

import numpy as np

from ..._backends.routing import quickest
from ..._state.state import State
from ..._state.table import FOR_ROBOT
from ..._state.traffic import IMPASSABLE, Mode, Rider
from . import gates, refuges, reservations

_LONG_WAIT = 8.0
"""After this many seconds, routes take a waiting robot into account, and it looks for a better one itself."""
_OUT_OF_ORDER = 1000.0
_REMEMBERED = 600.0
"""For how many seconds routes avoid a lane on which a robot has given up."""


def note_obstruction(state: State, rider: Rider) -> None:
    """Something that the rules do not know of has stopped a robot, on the lanes that it was sent along."""
    traffic, lanes = state.traffic, rider.lanes[rider.at : rider.sent]
    traffic.obstructed.update(dict.fromkeys(lanes, state.tick))
    traffic.set_tolls({**traffic.tolls, **dict.fromkeys(lanes, _OUT_OF_ORDER)})


def review(state: State) -> None:
    """Put tolls where robots are held up, and have those at a junction think again."""
    traffic, network, table = state.traffic, state.traffic.network, state.table
    tolls = {lane: _OUT_OF_ORDER for lane in network.gates if gates.is_out_of_order(state, lane)}
    tolls.update((lane, IMPASSABLE) for lane in network.gates if gates.is_gone(state, lane))
    forgotten = state.tick - state.ticks(_REMEMBERED)
    traffic.obstructed = {lane: tick for lane, tick in traffic.obstructed.items() if tick > forgotten}
    tolls = {**dict.fromkeys(traffic.obstructed, _OUT_OF_ORDER), **tolls}
    long_ago, pondering = state.tick - state.ticks(_LONG_WAIT), []

    def put(nodes: Iterable[int], toll: float) -> None:
        for lane in (lane for node in nodes for lane in network.entries[node]):
            tolls[lane] = max(tolls.get(lane, 0.0), toll)

    for row in np.flatnonzero(table.waiting).tolist():
        rider = traffic.riders[row]
        if table.waiting.item(row) != FOR_ROBOT:
            if rider.lanes[rider.at] in tolls and not network.ride[rider.lanes[rider.at]]:
                pondering.append(row)
        elif rider.since <= long_ago:
            pondering.append(row)
            put([rider.route[rider.at]], _LONG_WAIT)
            if (other := traffic.riders[rider.waits_for]).mode == Mode.PARKED:
                broken, waited = refuges.is_disabled(state, rider.waits_for), state.tick - rider.since
                put(
                    other.route[other.at : other.end + 1], _OUT_OF_ORDER if broken else waited * state.settings.timestep
                )
    if tolls or traffic.tolls:
        traffic.set_tolls(tolls)
    for row in pondering:
        _think_again(state, row)


def _think_again(state: State, row: int) -> None:
    traffic, rider = state.traffic, state.traffic.riders[row]
    traffic.stirred.add(row)
    rider.asked = False
    node = rider.route[rider.at]
    free = rider.goal >= 0 and rider.end >= 0 and not (rider.debts or rider.detour or traffic.planned)
    if not free or traffic.network.ways_on(node) < 2:
        return
    if rider.end > rider.at and reservations.distance_to(state, row, node) > traffic.network.slack[rider.graph]:
        return
    lanes = quickest(state, row, node)
    # With every way out of order, the other always looks the better one.
    if lanes and lanes[0] != rider.lanes[rider.at] and traffic.toll_table[lanes].max() < _OUT_OF_ORDER:
        reservations.give_back(traffic, row, rider, rider.at)
        reservations.set_route(state, row, rider, lanes)
        reservations.wait_for(state, row, rider, -1)
        state.table.waiting[row] = 0
