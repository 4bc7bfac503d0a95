"""The way that lies ahead of each robot, for recording and drawing. Nothing here changes the state."""

import itertools
from bisect import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._models.network import Network
from .._state.ragged import spread
from .._state.sequences import Indices, concatenated
from .._state.state import State
from .._state.table import FOLLOW_PATH, Ints
from .._state.traffic import Mode
from ..geometry import Floats

_BEND = 1e-3
"""The least turn at a node, in radians, that makes it a corner."""

_Part = tuple[Ints, Ints, Floats]


class Routes(NamedTuple):
    """The corners that each robot under way has yet to reach, ending with its goal. Its own position is not one."""

    rows: NDArray[np.int32]
    """Rising."""
    counts: NDArray[np.int32]
    """At least 1 each."""
    points: NDArray[np.float32]
    """Shape (n, 3): those of one row after another."""


class _Corners(NamedTuple):
    route: Indices
    places: list[int]
    """The index in `route` of each corner but the last."""
    nodes: list[int]


def _corners(network: Network, routes: list[Indices]) -> list[_Corners]:
    counts = np.array([len(route) for route in routes])
    ends = np.cumsum(counts)
    nodes = concatenated(int, routes)
    legs = np.diff(network.points[nodes], axis=0)
    legs /= np.maximum(np.linalg.norm(legs, axis=1, keepdims=True), 1e-12)
    kept = np.zeros(len(nodes), dtype=bool)
    kept[1:-1] = np.linalg.norm(np.diff(legs, axis=0), axis=1) > _BEND
    kept[ends - counts], kept[ends - 1] = False, True
    found = np.flatnonzero(kept)
    places = (found - (ends - counts)[np.searchsorted(ends, found, side="right")]).tolist()
    corners, cuts = nodes[found].tolist(), [0, *np.searchsorted(found, ends).tolist()]
    spans = zip(routes, itertools.pairwise(cuts), strict=True)
    return [_Corners(route, places[first : last - 1], corners[first:last]) for route, (first, last) in spans]


class RouteSampler:
    """Keep one for a run: it finds the corners of each trip once."""

    def __init__(self) -> None:
        self._known: dict[int, _Corners] = {}

    def sample(self, state: State) -> Routes:
        """Of trips on lane graphs, of slotcars' paths, and of whatever else a drive is following."""
        parts = [self._trips(state), _paths(state)]
        driving = (state.table.control == FOLLOW_PATH) & (state.waypoints.count > 0)
        for rows, _, _ in parts:
            driving[rows] = False
        rows = np.flatnonzero(driving)
        parts.append((rows, state.waypoints.count[rows], state.waypoints.data[state.waypoints.indices(rows)]))
        rows, counts, points = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = np.argsort(rows)
        points = points.astype(np.float32).take(spread((np.cumsum(counts) - counts)[order], counts[order])[0], axis=0)
        return Routes(rows[order].astype(np.int32), counts[order].astype(np.int32), points)

    def _trips(self, state: State) -> _Part:
        known, network, mode = self._known, state.traffic.network, Mode.GOING
        going = {row: rider for row, rider in state.traffic.riders.items() if rider.mode == mode and rider.route}
        # The traffic rules replace a route and never edit it, so the same list has the same corners.
        if new := [row for row, rider in going.items() if row not in known or known[row].route is not rider.route]:
            known.update(zip(new, _corners(network, [going[row].route for row in new]), strict=True))
        ahead = [(each := known[row]).nodes[bisect(each.places, rider.at) :] for row, rider in going.items()]
        counts = np.fromiter(map(len, ahead), np.int64, len(ahead))
        nodes = np.fromiter(itertools.chain.from_iterable(ahead), np.int64)
        return np.fromiter(going, np.int64, len(going)), counts, network.points.take(nodes, axis=0)


def _paths(state: State) -> _Part:
    """Of slotcars. One that some other command drives for now shows that command's way."""
    site, riders = state.site, state.traffic.riders
    paths = {
        row: orders.path
        for row, orders in site.orders.items()
        if orders.unfinished and orders.path and row not in site.overridden and row not in riders
    }
    rows, counts = np.array(list(paths), dtype=np.int64), np.array(list(map(len, paths.values())), dtype=np.int64)
    flat = np.array([waypoint[:2] for path in paths.values() for waypoint in path]).reshape(-1, 2)
    return rows, counts, np.column_stack([flat, np.repeat(state.table.position[rows, 2], counts)])
