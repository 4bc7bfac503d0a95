"""Routes through the lane network. The search is in the kernel for every backend."""

from weakref import WeakKeyDictionary

import numpy as np

from .._kernel import Router
from .._models.network import Network
from .._state.state import State
from .._state.table import DIFFERENTIAL
from ..geometry import Floats

_DOOR_DELAY, _RIDE_DELAY = 8.0, 30.0
_WITH_FLOW, _AGAINST_FLOW = 0.05, 1.0
"""The seconds that a lane costs for each route that has it, and for each that has the lane the other way."""

_routers: WeakKeyDictionary[Network, Router] = WeakKeyDictionary()


def _router(network: Network) -> Router:
    if network not in _routers:
        opposite = [network.lane_between.get((lane.end, lane.start), -1) for lane in network.lanes]
        closed = [network.nodes[node].private for node in network.head]
        delay = np.array([_DOOR_DELAY * bool(lane.door) for lane in network.lanes]) + _RIDE_DELAY * np.array(
            network.ride
        )
        links = np.column_stack([network.ends, opposite, closed]).astype(np.int64)
        shapes = np.column_stack([network.length, network.heading, network.limit, delay, delay / 2])
        _routers[network] = Router(network.points, links, shapes)
    return _routers[network]


def quickest(state: State, row: int, start: int, tolls: Floats | None = None) -> list[int] | None:
    """The lanes from the node `start` to a rider's goal, given the other riders' routes, or None if there is no way."""
    traffic, table, rider = state.traffic, state.table, state.traffic.riders[row]
    if start == rider.goal:
        return []
    network, (_, accel, top_rate, angular_accel) = traffic.network, table.limits[row].tolist()
    turns = table.drive.item(row) == DIFFERENTIAL
    # In a crowd every lane costs more than its length, and an estimate that ignored that would flood the network.
    crowd = _WITH_FLOW * int(traffic.load.sum()) / max(int(np.count_nonzero(traffic.load)), 1)
    lanes = _router(network).route(
        start,
        rider.goal,
        table.yaw.item(row),
        rider.top_speed,
        rider.top_speed / accel + turns * top_rate / angular_accel,
        turns / top_rate,
        table.auto_reverse.item(row),
        _WITH_FLOW,
        _AGAINST_FLOW,
        1.0 + crowd,
        network.square[rider.graph],
        traffic.load,
        traffic.toll_table if tolls is None else tolls,
    )
    return lanes or None
