"""The traffic's part of a step."""

import numpy as np

from ..._backends.constants import ARRIVED, GAVE_UP
from ..._backends.scene import Scene
from ..._state.state import State
from ..._state.table import Ints
from ..._state.traffic import IMPASSABLE, Mode
from ...errors import ErrorCode
from .. import actions
from . import deadlocks, driving, gates, giving_way, joining, reservations, runs, tolls

_REVIEW_PERIOD = 5.0


def update(scene: Scene) -> None:
    """Before the motion: give a turn to each robot that has passed a node or been woken."""
    state, traffic, riders = scene.state, scene.state.traffic, scene.state.traffic.riders
    if traffic.deadlocks:
        deadlocks.give_up(state)
    if state.tick % state.ticks(_REVIEW_PERIOD) == 0:
        tolls.review(state)
        traffic.stirred |= traffic.adrift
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


def take_signal(state: State, row: int, bits: int) -> None:
    """For a robot that the traffic rules are driving."""
    rider = state.traffic.riders[row]
    if bits & ARRIVED:
        driving.arrive(state, row, rider)
    elif bits & GAVE_UP:
        if state.table.blocker[row] != row:
            tolls.note_obstruction(state, rider)
            rider.setbacks = giving_way.MOST_SETBACKS
        if rider.goal >= 0:
            actions.give_up(state, state.queues[row][0])
        else:
            reservations.cut_short(state, row)


def forget(state: State, rows: Ints) -> None:
    """Take riders that are about to be removed off their graphs, and end the trips that need a lift that is."""
    traffic, network = state.traffic, state.traffic.network
    joining.leave(state, rows)
    for lift in sorted(state.site.lifts.keys() & rows.tolist()) if network.gates else ():
        name = state.names[lift]
        lanes = {lane for lane in network.gates if network.nodes[network.head[lane]].lift == name}
        traffic.set_tolls({**traffic.tolls, **dict.fromkeys(sorted(lanes), IMPASSABLE)})
        for row, rider in traffic.riders.items():
            if not lanes.isdisjoint(rider.lanes[rider.at :]):
                riding = network.ride[rider.lanes[rider.at]]
                if rider.goal >= 0:
                    actions.fail(state, state.queues[row][0], ErrorCode.REMOVED, f"{name!r} was removed.")
                reservations.cut_short(state, row)
                if riding:
                    joining.cast_off(state, np.array([row]))
