"""Where a robot can go to be out of the way of others."""

import heapq
from collections.abc import Iterable
from enum import Enum, auto

from ..._state.state import State
from ..._state.traffic import Rider, TrafficState
from . import gates
from .reservations import lane_blocker, last_held

_MOST_NODES = 2000
_OCCUPIED, _RIDE = 4.0, 30.0
"""What a search adds, in metres, for a robot that would have to move too, and for a ride in a lift."""


class Way(Enum):
    """How the way to a refuge may lie to the robot that is to be let by. With the last two, that one moves first."""

    CLEAR = auto()
    BESIDE = auto()
    THROUGH = auto()
    """It then ends beyond a junction, where the two can change places."""


def is_disabled(state: State, row: int) -> bool:
    return bool(state.table.stalled.item(row)) or state.is_drained(row)


def zone(traffic: TrafficState, rider: Rider) -> dict[int, int]:
    """The nodes at which a robot would block a rider's route, each with the index of the last node that it bars."""
    network, found = traffic.network, {rider.route[rider.at]: rider.at}
    if rider.end < 0:
        found.update((one, 0) for one, other in network.near[rider.route[0]] if one == other)
    for index, lane in enumerate(rider.lanes[rider.at :], rider.at + 1):
        found[network.head[lane]] = index
        found.update((one, index) for one, other in network.rivals[lane] if one == other)
    return found


def find(state: State, row: int, avoided: Iterable[int], pusher: int, way: Way) -> list[int] | None:
    """The lanes to the nearest node that is not `avoided`, and that is free or can be freed."""
    traffic, network, rider = state.traffic, state.traffic.network, state.traffic.riders[row]
    start, avoided = last_held(rider), set(avoided)
    past = way is Way.THROUGH

    def is_aside(node: int) -> bool:
        return node not in avoided and not network.nodes[node].lift

    heap, seen = [(0.0, start, not past, tuple[int, ...]())], set[tuple[int, bool]]()
    while heap and len(seen) < _MOST_NODES:
        cost, node, branched, lanes = heapq.heappop(heap)
        if (node, branched) in seen:
            continue
        seen.add((node, branched))
        if branched and is_aside(node) and (not lanes or lane_blocker(traffic, row, lanes[-1]) < 0):
            # Where others stand aside already, it takes the place of the first, and they move up.
            while not past and len(lanes) > 1 and is_aside(network.head[lanes[-2]]):
                lanes = lanes[:-1]
            return list(lanes)
        for lane in network.exits[node]:
            head, other = network.head[lane], lane_blocker(traffic, row, lane)
            closed = network.nodes[head].private and head != rider.goal
            trap = rider.goal >= 0 and network.component[head] != network.component[start] and head != rider.goal
            barred = other == pusher and (way is Way.CLEAR or (way is Way.BESIDE and traffic.holders[head] == pusher))
            if closed or trap or barred or head == start:
                continue
            if (other >= 0 and is_disabled(state, other)) or (
                network.gated[lane] and (gates.is_gone(state, lane) or gates.is_out_of_order(state, lane))
            ):
                continue
            step = network.length[lane] + _OCCUPIED * (1 + rider.setbacks) * (other >= 0) + _RIDE * network.ride[lane]
            junction = node != start and len(network.exits[node]) > 1 + bool(lanes and _is_two_way(traffic, lanes[-1]))
            heapq.heappush(heap, (cost + step, head, branched or junction, (*lanes, lane)))
    return None


def _is_two_way(traffic: TrafficState, lane: int) -> bool:
    ends = traffic.network.lanes[lane]
    return (ends.end, ends.start) in traffic.network.lane_between
