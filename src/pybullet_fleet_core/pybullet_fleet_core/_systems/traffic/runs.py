"""Cutting a route into straight runs, and handing them to the drives."""

import itertools
import math
from typing import TypeAlias

import numpy as np

from ..._models.network import Network
from ..._state.sequences import Indices, readings
from ..._state.state import State
from ..._state.table import FOLLOW_PATH
from ..._state.traffic import Rider

Orders: TypeAlias = dict[int, tuple[float, float, float, float, float]]
"""By row: x and y of the waypoint, the top speed, the lane's gear, and the heading to end with or NaN."""

_SHARPEST = 0.5
"""A bend of more radians than this is a corner, however short the lanes."""


def _is_straight(network: Network, x: float, y: float, nodes: Indices, slack: float) -> bool:
    dx, dy = network.x[nodes[-1]] - x, network.y[nodes[-1]] - y
    room = slack * math.hypot(dx, dy)
    return all(abs(dx * (network.y[node] - y) - dy * (network.x[node] - x)) <= room for node in nodes[:-1])


def start_run(state: State, row: int, rider: Rider) -> None:
    """Lay out the longest straight run from where a robot stands along the next lanes of its route."""
    network, route, lanes, at = state.traffic.network, rider.route, rider.lanes, rider.at
    x, y, _ = state.table.position[row].tolist()
    heading, gear, last, bent = network.heading[lanes[at]], network.gear[lanes[at]], at + 1, False
    for lane in itertools.islice(lanes, at + 1, None):
        bend = abs(math.remainder(network.heading[lane] - heading, math.tau))
        if bend > _SHARPEST or network.ride[lane] or network.gear[lane] != gear:
            break
        bent = bent or bend > 1e-9
        if bent and not _is_straight(network, x, y, route[at + 1 : last + 2], network.slack[rider.graph]):
            break
        last += 1
    xs, ys, odometer = network.x, network.y, state.table.odometer.item(row)
    dx, dy = xs[route[last]] - x, ys[route[last]] - y
    length = math.hypot(dx, dy) or 1.0
    dx, dy = dx / length, dy / length
    rider.line = x, y, dx, dy, odometer
    ahead = route[at + 1 : last + 1]
    rider.marks = readings([odometer + max((xs[node] - x) * dx + (ys[node] - y) * dy, 0.0) for node in ahead])


def facing(state: State, row: int, rider: Rider) -> float:
    """The heading with which a differential robot sets off on its run."""
    heading, gear = math.atan2(rider.line[3], rider.line[2]), state.traffic.network.gear[rider.lanes[rider.at]]
    behind = abs(math.remainder(heading - state.table.yaw.item(row), math.tau)) > math.pi / 2 + 1e-9
    return heading + math.pi * (gear < 0 or (not gear and behind and state.table.auto_reverse.item(row)))


def hand_over(state: State, orders: Orders) -> None:
    table, rows = state.table, np.array(list(orders))
    values = np.fromiter(itertools.chain(*orders.values()), np.float64).reshape(len(rows), -1)
    speed, gear, yaw = values[:, 2:].T
    state.waypoints.assign(
        rows, np.ones(len(rows), dtype=np.int64), np.column_stack([values[:, :2], table.position[rows, 2]])
    )
    table.control[rows], table.speed_cap[rows] = FOLLOW_PATH, speed
    table.gear[rows] = np.where(gear != 0, gear, ~table.auto_reverse[rows])
    table.use_final_yaw[rows] = turns = yaw == yaw
    table.final_yaw[rows] = np.where(turns, yaw, 0.0)
