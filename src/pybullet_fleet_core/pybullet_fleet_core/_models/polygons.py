"""Polygons into triangles. Faults are raised as ValueError, for the caller to say where they are."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..geometry import Floats
from .limits import MAX_OUTLINE_POINTS

Indices = NDArray[np.int64]


def fill(outlines: Sequence[Floats], normal: Floats) -> Floats:
    """Triangles (n, 3, 3) that face along `normal` and cover what lies inside an odd number of the flat `outlines`.

    The area is cut into strips at every corner. Unlike ear clipping, that needs no special case for holes.
    """
    starts = np.concatenate(outlines)
    if len(starts) > MAX_OUTLINE_POINTS:
        raise ValueError(f"an outline has more than the limit of {MAX_OUTLINE_POINTS:,} points")
    ends = np.concatenate([np.roll(outline, -1, axis=0) for outline in outlines])
    up = int(np.argmax(np.abs(normal)))
    u, v = (up + 1) % 3, (up + 2) % 3
    low, high = np.minimum(starts[:, u], ends[:, u]), np.maximum(starts[:, u], ends[:, u])
    pieces = [np.empty((0, 3, 3))]
    for cuts in pairwise(np.unique(starts[:, u])):
        crossing = (low <= cuts[0]) & (high >= cuts[1])
        start, along = starts[crossing], (ends - starts)[crossing]
        left, right = (start + along * ((cut - start[:, u]) / along[:, u])[:, None] for cut in cuts)
        order = np.argsort(left[:, v] + right[:, v], kind="stable")
        below, above = order[0::2], order[1::2]
        pieces.append(np.stack([left[below], right[below], right[above]], axis=1))
        pieces.append(np.stack([left[below], right[above], left[above]], axis=1))
    triangles = np.concatenate(pieces)
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, up]
    return triangles[np.abs(areas) > 1e-18][:, :: 1 if normal[up] > 0 else -1]


def triangulate(vertices: Floats, corners: Indices, counts: Indices) -> Floats:
    """Triangles (n, 3, 3) of the polygons that take `counts` successive `corners`, which are rows of `vertices`."""
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        raise ValueError(f"a face uses a vertex that is not among the {len(vertices)} in the file")
    if counts.sum() != len(corners):
        raise ValueError("the faces' corner counts do not add up to their corners")
    if not np.isfinite(vertices[corners]).all():
        raise ValueError("a vertex is not a finite number")
    firsts = np.cumsum(counts) - counts
    pieces = [np.empty((0, 3, 3))]
    for count in sorted(set(counts[counts >= 3].tolist())):
        polygons = vertices[corners[firsts[counts == count, None] + np.arange(count)]]
        fans = polygons[:, [(0, corner, corner + 1) for corner in range(1, count - 1)]]
        # A fan covers its polygon exactly unless one of its triangles is folded over.
        normals = np.cross(fans[:, :, 1] - fans[:, :, 0], fans[:, :, 2] - fans[:, :, 0])
        total = normals.sum(axis=1, keepdims=True)
        folded = ((normals * total).sum(axis=2) < -1e-6 * (total * total).sum(axis=2)).any(axis=1)
        pieces.append(fans[~folded].reshape(-1, 3, 3))
        pieces += [fill([polygons[row]], total[row, 0]) for row in np.flatnonzero(folded)]
    return np.concatenate(pieces)


def extrude(outlines: Sequence[Floats], height: float) -> Floats:
    """Triangles (n, 3, 3), facing outward, of the solid that rises from `outlines` (m, 2) at z = 0."""
    rise = np.array([0.0, 0.0, height])
    loops = [np.pad(outline, ((0, 0), (0, 1))) for outline in outlines]
    cap = fill(loops, rise)
    if not len(cap):
        raise ValueError("the outline encloses no area")
    pieces = [cap[:, ::-1], cap + rise]
    for loop in loops:
        anticlockwise = np.cross(loop, np.roll(loop, -1, axis=0))[:, 2].sum() > 0
        is_hole = sum(_encloses(other, loop[0]) for other in loops if other is not loop) % 2 == 1
        start = loop if anticlockwise != is_hole else loop[::-1]
        end = np.roll(start, -1, axis=0)
        distinct = (start != end).any(axis=1)
        start, end = start[distinct], end[distinct]
        pieces += [np.stack([start, end, end + rise], axis=1), np.stack([start, end + rise, start + rise], axis=1)]
    return np.concatenate(pieces)


def _encloses(loop: Floats, point: Floats) -> bool:
    start, end = loop - point, np.roll(loop, -1, axis=0) - point
    crosses = (start[:, 1] > 0) != (end[:, 1] > 0)
    to_the_right = (np.cross(start, end)[:, 2] > 0) == (end[:, 1] > start[:, 1])
    return bool(np.count_nonzero(crosses & to_the_right) % 2)


def cone(radius: float, length: float) -> Floats:
    """Triangles (n, 3, 3) of a cone that is centred on the origin and points along z."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    rim = np.stack([radius * np.cos(angles), radius * np.sin(angles), np.full_like(angles, -length / 2)], axis=1)
    following, tip = np.roll(rim, -1, axis=0), np.broadcast_to([0.0, 0.0, length / 2], rim.shape)
    return np.concatenate([np.stack([rim, following, tip], axis=1), np.stack([following, rim, -tip], axis=1)])
