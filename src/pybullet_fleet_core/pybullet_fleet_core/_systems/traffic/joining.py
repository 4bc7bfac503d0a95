"""Getting on and off a lane graph."""

import numpy as np

from ..._state.sequences import indices, readings
from ..._state.state import State
from ..._state.table import IDLE, Ints
from ..._state.traffic import Mode, Rider
from .reservations import blocker, cut_short, distance_to, give_back, set_route, wait_for


def nearest_node(state: State, row: int, graph: int) -> int:
    return state.traffic.network.nearest(graph, state.table.position[row])


def _is_beside(state: State, row: int, rider: Rider, node: int) -> bool:
    return distance_to(state, row, node) <= state.traffic.network.roadmaps[rider.graph].clearance


def join(state: State, row: int, graph: int, node: int) -> None:
    """Put a robot on a graph. It holds `node` at once if it is beside it, and else drives to one on its first trip."""
    state.traffic.riders[row] = Rider(graph, indices([node]))
    state.traffic.adrift.add(row)
    settle(state, row, node)


def settle(state: State, row: int, node: int | None = None) -> None:
    """Have a rider that is adrift hold its nearest node, once it stands, if it is in the way there."""
    traffic, rider = state.traffic, state.traffic.riders[row]
    if state.table.control[row] != IDLE or state.table.velocity[row].any():
        return
    node = nearest_node(state, row, rider.graph) if node is None else node
    if node < 0 or not _is_beside(state, row, rider, node):
        traffic.adrift.discard(row)
    elif traffic.holders[node] < 0:
        traffic.adrift.discard(row)
        traffic.holders[node], rider.route, rider.end = row, indices([node]), 0


def way_in(state: State, row: int, rider: Rider) -> int:
    """The node at which a robot that holds none had best join its graph, or -1.

    One that stands on a lane cannot wait for the robot that has reserved it, so it joins further on, ahead of that.
    """
    traffic, network, position = state.traffic, state.traffic.network, state.table.position
    nearest = nearest_node(state, row, rider.graph)
    if nearest < 0 or not _is_beside(state, row, rider, nearest):
        return nearest
    if (other := blocker(traffic, row, nearest, network.near[nearest])) < 0:
        return nearest
    nodes = [nearest]
    for node in nodes:
        holder = blocker(traffic, row, node, network.near[node])
        away = (network.points[node] - position[row])[:2] @ (position[other] - position[row])[:2] <= 0
        if holder != other and away and not (network.nodes[node].private or network.nodes[node].lift):
            return node
        if holder == other:
            nodes += [network.head[lane] for lane in network.exits[node] if network.head[lane] not in nodes]
    return nearest


def cast_off(state: State, rows: Ints) -> None:
    """Free all that riders hold, since something else is to move them. They stay with their graphs."""
    traffic = state.traffic
    for row in sorted((traffic.riders.keys() & rows.tolist()) - traffic.adrift) if traffic.riders else ():
        rider = traffic.riders[row]
        cut_short(state, row)
        give_back(traffic, row, rider, rider.at - 1)
        rider.route, rider.marks = rider.route[rider.at :], readings()
        np.subtract.at(traffic.load, np.array(rider.lanes, dtype=np.int64), 1)
        rider.mode, rider.lanes, rider.at, rider.sent, rider.end = Mode.PARKED, indices(), 0, 0, -1
        set_route(state, row, rider, [])
        for waiter in sorted(traffic.waiters.get(row, ())):
            wait_for(state, waiter, traffic.riders[waiter], -1)
        traffic.adrift.add(row)


def leave(state: State, rows: Ints) -> None:
    """Take robots off their graphs. None may be on a trip."""
    traffic = state.traffic
    if gone := traffic.riders.keys() & rows.tolist() if traffic.riders else set():
        cast_off(state, rows)
        for row in gone:
            del traffic.riders[row]
        traffic.stirred -= gone
        traffic.adrift -= gone
        for rider in traffic.riders.values():
            if rider.debts:
                rider.debts = [debt for debt in rider.debts if debt.row not in gone]
