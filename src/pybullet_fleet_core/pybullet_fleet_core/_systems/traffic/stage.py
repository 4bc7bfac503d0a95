"""The traffic's part of a step."""

import numpy as np

from ..._backends.constants import ARRIVED, GAVE_UP
from ..._backends.routing import quickest
from ..._backends.scene import Scene
from ..._state.state import State
from ..._state.table import FOR_ROBOT
from ..._state.traffic import Mode
from .. import actions
from . import deadlocks, driving, gates, giving_way, refuges, reservations, runs

_REVIEW_PERIOD = 5.0
_LONG_WAIT = 8.0
"""After this many seconds, routes take a waiting robot into account, and it looks for a better one itself."""
_OUT_OF_ORDER = 1000.0


def update(scene: Scene) -> None:
    """Before the motion: give a turn to each robot that has passed a node or been woken."""
    state, traffic, riders = scene.state, scene.state.traffic, scene.state.traffic.riders
    if traffic.deadlocks:
        deadlocks.give_up(state)
    if state.tick % state.ticks(_REVIEW_PERIOD) == 0:
        _review(state)
    orders: runs.Orders = {}
    held = []
    due = (state.table.odometer >= state.table.wake_at).nonzero()[0]
    reservations.catch_up(state, due)
    # Who has waited longest chooses first.
    waiting = sorted([(riders[row].since, row) for row in traffic.stirred if riders[row].since >= 0])
    turns = dict.fromkeys([*(row for _, row in waiting), *sorted(traffic.stirred), *due.tolist()])
    traffic.stirred = set()
    for row in turns:
        if driving.advance(scene, row, riders[row], orders):
            held.append(row)
    for row in held:
        if riders[row].waits_for >= 0:
            giving_way.resolve(state, row)
            if riders[row].mode != Mode.GOING:
                orders.pop(row, None)
    if orders:
        runs.hand_over(state, orders)
    if traffic.doors or traffic.lifts:
        gates.close_behind(scene)


def _review(state: State) -> None:
    """Put tolls where robots are held up, and have those at a junction think again."""
    traffic, network, table = state.traffic, state.traffic.network, state.table
    tolls = {lane: _OUT_OF_ORDER for lane in network.gates if gates.is_out_of_order(state, lane)}
    long_ago, pondering = state.tick - state.ticks(_LONG_WAIT), []

    def put(nodes: list[int], toll: float) -> None:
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
    traffic.stirred |= traffic.adrift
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
    if lanes and lanes[0] != rider.lanes[rider.at]:
        reservations.give_back(traffic, row, rider, rider.at)
        reservations.set_route(state, row, rider, lanes)
        reservations.wait_for(state, row, rider, -1)
        state.table.waiting[row] = 0


def take_signal(state: State, row: int, bits: int) -> None:
    """For a robot that the traffic rules are driving."""
    rider = state.traffic.riders[row]
    if bits & ARRIVED:
        driving.arrive(state, row, rider)
    elif bits & GAVE_UP and rider.goal >= 0:
        actions.give_up(state, state.queues[row][0])
    elif bits & GAVE_UP:
        reservations.cut_short(state, row)
