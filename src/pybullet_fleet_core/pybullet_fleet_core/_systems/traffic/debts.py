"""Letting other robots by: after making way for them, and before a corridor that they are coming through."""

import itertools

from ..._state.state import State
from ..._state.traffic import Debt, Mode, Rider, TrafficState
from . import refuges

_PATIENCE = 60.0
"""After so many seconds before a corridor a robot enters it whatever is coming, and priority decides."""


def creditor(traffic: TrafficState, rider: Rider) -> int:
    """The robot that a rider has made way for and has yet to let by, or -1. Debts that are settled are dropped."""
    while rider.debts:
        row, node = rider.debts[0]
        other = traffic.riders[row]
        ahead = other.route[other.at + 1 :] if other.mode == Mode.GOING else []
        if node in ahead and not set(ahead[: ahead.index(node) + 1]).isdisjoint(_barred(traffic, rider)):
            return row
        del rider.debts[0]
    return -1


def _barred(traffic: TrafficState, rider: Rider) -> list[int]:
    return [node for node, index in refuges.zone(traffic, rider).items() if index > rider.end]


def heed_oncoming(state: State, row: int, rider: Rider) -> None:
    """Keep a robot out of a corridor, and off the junction before it, while another is coming through."""
    traffic, network, lanes, first = state.traffic, state.traffic.network, rider.lanes, rider.end
    if rider.impatient or (rider.since >= 0 and state.tick - rider.since > state.ticks(_PATIENCE)):
        return
    if not network.narrow[lanes[first]]:
        first += 1
    elif network.ways_on(rider.route[first]) <= 2:
        return
    for index in range(first, len(lanes)):
        if index == first and not network.narrow[lanes[index]]:
            return
        other = traffic.holders[rider.route[index + 1]]
        if other >= 0 and other != row and (coming := traffic.riders[other]).mode == Mode.GOING:
            ahead = coming.route[coming.at :]
            if (rider.route[first + 1], rider.route[first]) in itertools.pairwise(ahead):
                rider.debts = [Debt(other, rider.route[first])]
                return
        if not network.narrow[lanes[index]]:
            return
