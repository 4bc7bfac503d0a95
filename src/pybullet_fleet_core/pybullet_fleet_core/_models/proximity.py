"""Which parts of a lane network are too close for two robots, and which can be reached from each other."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..geometry import Floats

Pairs: TypeAlias = tuple[tuple[int, int], ...]
SAME_LEVEL = 0.5
"""How far, in metres, a ground robot's goal may be above or below it. Clients seldom know a robot's exact height."""


def strong_components(nodes: int, ends: NDArray[Any]) -> list[int]:
    """A label for each node. Two have the same if each can be reached from the other."""
    if not nodes:
        return []
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components

    lanes = csr_matrix((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(nodes, nodes))
    labels: list[int] = connected_components(lanes, connection="strong")[1].tolist()
    return labels


def _foot(point: Floats, start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """How far along a segment its nearest point is, from 0 to 1, and the distance to that."""
    leg, offset = end - start, point - start
    share = np.clip((offset * leg).sum(axis=1) / np.maximum((leg * leg).sum(axis=1), 1e-30), 0.0, 1.0)
    return share, np.hypot(*(offset - leg * share[:, None]).T)


def _side(point: Floats, start: Floats, end: Floats) -> Floats:
    (x, y), (dx, dy) = (point - start).T, (end - start).T
    side: Floats = np.sign(dx * y - dy * x)
    return side


def _candidates(points: Floats, radii: Floats, segments: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Ordered pairs of segments on one level that share no node, among them all that are too close."""
    from scipy.spatial import cKDTree

    start, end = points[segments[:, 0]], points[segments[:, 1]]
    centres, reach = (start + end)[:, :2] / 2, np.hypot(*(end - start)[:, :2].T) / 2 + radii[segments[:, 0]]
    # Of two that are too close, the longer finds the other within twice its own reach.
    found = cKDTree(centres).query_ball_point(centres, 2 * reach)
    one = np.repeat(np.arange(len(segments)), [len(each) for each in found])
    other = np.concatenate([np.zeros(0, dtype=np.int64), *found]).astype(np.int64)
    kept = (reach[one] >= reach[other]) & (np.abs(start[one, 2] - start[other, 2]) <= SAME_LEVEL)
    one, other = one[kept], other[kept]
    apart = (segments[one, :, None] != segments[other, None, :]).all(axis=(1, 2))
    return np.concatenate([one[apart], other[apart]]), np.concatenate([other[apart], one[apart]])


def conflicts(
    points: Floats, radii: Floats, ends: NDArray[Any], driven: NDArray[np.bool_]
) -> tuple[list[Pairs], list[Pairs]]:
    """What is too close to each node, and to each lane that is `driven`: a node as (n, n), and a lane as its ends.

    For a lane, that leaves out what is nearest at its start, where the robot is already.
    """
    count = len(points)
    if not count:
        return [], []
    lanes = np.flatnonzero(driven)
    # A node is a segment of no length.
    segments = np.vstack([np.repeat(np.arange(count), 2).reshape(-1, 2), ends[lanes]])
    one, other = _candidates(points, radii, segments)
    (a, b), (c, d) = (points[segments[side].T, :2] for side in (one, other))
    least = radii[segments[one, 0]] + radii[segments[other, 0]] - 1e-9

    share, distance = _foot(c, a, b)
    by_node = (other < count) & (distance < least) & ((share > 0) | (one < count))
    # The ends of the other lane are nodes, so only its inner points are left.
    share, distance = _foot(b, c, d)
    closing = (one < count) | (distance < _foot(a, c, d)[1])
    crossing = (_side(a, c, d) * _side(b, c, d) < 0) & (_side(c, a, b) * _side(d, a, b) < 0)
    by_lane = (other >= count) & (crossing | ((distance < least) & (share > 0) & (share < 1) & closing))

    hit = by_node | by_lane
    owners = np.concatenate([np.arange(count), count + lanes])[one[hit]]
    tables: list[Pairs] = [()] * (count + len(ends))
    for owner, low, high in np.unique(np.column_stack([owners, np.sort(segments[other[hit]])]), axis=0).tolist():
        tables[owner] += ((low, high),)
    return tables[:count], tables[count:]
