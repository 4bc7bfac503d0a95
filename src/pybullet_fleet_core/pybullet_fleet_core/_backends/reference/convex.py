"""The distance between pairs of convex shapes, by the Gilbert-Johnson-Keerthi method."""

from dataclasses import dataclass

import numpy as np

from ..._state.ragged import spread
from ..._state.table import Flags, Ints
from ...geometry import Floats
from ..constants import CAPSULE, CYLINDER, ELLIPSOID, HULL, SPHERE, TOLERANCE
from .arrays import Batch, cross, dot, norm, rotate, unit

CONVERGED = 1e-7
MAX_ITERATIONS = 64
# For each candidate of `_nearest`, the two corners that it keeps beside the new one. 3 is the new one again.
_KEPT = np.array([[3, 3], [0, 3], [1, 3], [2, 3], [0, 1], [1, 2], [2, 0]])


@dataclass
class Convex(Batch):
    kind: Ints
    half: Floats
    centre: Floats
    rotation: Floats
    stretch: Floats
    """The shape is all that it covers while it is shifted by this."""
    hull: Ints
    """The first vertex of a hull, and the count."""

    @property
    def rounding(self) -> Floats:
        """Spheres and capsules are a point and a segment with this much around them, which keeps distances exact."""
        return np.where((self.kind == SPHERE) | (self.kind == CAPSULE), self.half[:, 0], 0.0)

    def support(self, vertices: Floats, direction: Floats) -> Floats:
        """The point of each shape that is farthest along its `direction`, without the rounding."""
        local, points = rotate(self.rotation.transpose(0, 2, 1), direction), np.zeros_like(direction)
        for kind in set(self.kind.tolist()) - {SPHERE}:
            which = self.kind == kind
            half, toward = self.half[which], local[which]
            point = np.copysign(half, toward)
            if kind == CAPSULE:
                point = np.copysign(half - half[:, :1], toward)
            elif kind == CYLINDER:
                point[:, :2] = unit(toward[:, :2]) * half[:, :1]
            elif kind == ELLIPSOID:
                point = half * unit(half * toward)
            elif kind == HULL:
                first, count = self.hull[which].T
                vertex, hull = spread(first, count)
                order = np.lexsort((-dot(vertices[vertex], toward[hull]), hull))
                point = vertices[vertex[order[np.cumsum(count) - count]]]
            points[which] = point
        return self.centre + rotate(self.rotation, points) + self.stretch * (dot(self.stretch, direction) > 0)[:, None]


@dataclass
class Closing(Batch):
    """How far two shapes can close a slab between them in the rest of their sweep."""

    shift: Floats
    swing: Floats
    """From turning about z, so only horizontal."""
    flex: Floats
    """From joints, in any direction."""

    def along(self, normal: Floats) -> Floats:
        return dot(normal, self.shift) + self.swing * norm(normal[:, :2]) + self.flex


def _nearest(new: Floats, old: Floats) -> tuple[Floats, Floats]:
    """The point nearest to the origin of each simplex, and the corners that span it.

    `old` has shape (n, 3, 3), padded with repeats. The new corner always takes part, or it would be no progress.
    """
    a = new[:, None]
    edges = old - a
    others = np.roll(edges, -1, axis=1)
    normals = cross(edges, others)
    lengths, areas = dot(edges, edges), dot(normals, normals)
    with np.errstate(all="ignore"):
        along = -dot(a, edges) / lengths
        u, v = dot(cross(others, a), normals) / areas, dot(cross(a, edges), normals) / areas
        on_face = (areas > 1e-24 * lengths * np.roll(lengths, -1, axis=1)) & (u >= 0) & (v >= 0) & (u + v <= 1)
        # Along the normal and not from the weights, which keeps the direction true on a very large face.
        points = np.hstack([a, a + edges * along[..., None], normals * (dot(a, normals) / areas)[..., None]])
        valid = np.hstack([np.ones((len(new), 1), dtype=bool), (along > 0) & (along < 1), on_face])
        best = np.argmin(np.where(valid, dot(points, points), np.inf), axis=1)
        volume = dot(edges[:, 0], normals[:, 1])
        weights = -dot(a, normals) / volume[:, None]
        inside = (volume**2 > 1e-24 * lengths.prod(axis=1)) & (weights >= 0).all(axis=1) & (weights.sum(axis=1) <= 1)
    each = np.arange(len(new))
    return points[each, best] * ~inside[:, None], np.hstack([a, np.hstack([old, a])[each[:, None], _KEPT[best]]])


def separation(
    a: Convex, b: Convex, vertices: tuple[Floats, Floats], flat: Flags, touch: float, closing: Closing, guess: Floats
) -> tuple[Floats, Floats]:
    """The width of an empty slab between each pair, or at most `touch` if they are that close, and its normal.

    It is the widest slab, or any that stays wider than `touch` in spite of `closing`. The normal points from `a` to
    `b`, and `guess` is a first one to try. Pairs that are `flat` are seen from above.
    """
    seen = np.column_stack([np.ones((len(flat), 2)), ~flat])
    normal = unit(guess * seen)
    normal[~normal.any(axis=1), 0] = 1.0
    widths, normals = np.full(len(flat), -np.inf), normal.copy()
    live, nearest, simplex = np.arange(len(flat)), np.full(len(flat), np.inf), None
    for _ in range(MAX_ITERATIONS):
        rounding = a.rounding + b.rounding
        corner = (b.support(vertices[1], -normal) - a.support(vertices[0], normal)) * seen[live]
        width = dot(corner, normal) - rounding
        clear = (width > touch) & (width - closing.along(normal) > touch)
        better = clear | (width > widths[live])
        widths[live[better]], normals[live[better]] = width[better], normal[better]
        going = ~clear & (nearest - rounding - widths[live] > CONVERGED)

        point, simplex = _nearest(corner, np.repeat(corner[:, None], 3, axis=1) if simplex is None else simplex)
        distance = norm(point)
        touching = going & (distance - rounding <= touch)
        widths[live[touching]] = (distance - rounding)[touching]
        going &= ~touching & (distance < nearest)
        if not going.any():
            break
        a, b, closing = a.take(going), b.take(going), closing.take(going)
        live, nearest, simplex, normal = live[going], distance[going], simplex[going], unit(point[going])
    return widths, normals


def distance_between(a: Convex, b: Convex, vertices: tuple[Floats, Floats], flat: Flags) -> tuple[Floats, Floats]:
    """The widest slab and its normal, whatever the shapes go on to do."""
    never_clear = Closing(np.zeros((len(flat), 3)), np.zeros(len(flat)), np.full(len(flat), np.inf))
    return separation(a, b, vertices, flat, TOLERANCE, never_clear, b.centre - a.centre)


_FIRST, _SECOND = np.triu_indices(7, 1)


def box_gap(a: Convex, b: Convex, shift: Floats) -> Floats:
    """For boxes of which `a` slides by `shift`: at most their least distance, and negative just if they intersect.

    Their differences form a solid spanned by seven segments, each face of which is parallel to two of those.
    """
    directions = np.hstack([a.rotation.transpose(0, 2, 1), b.rotation.transpose(0, 2, 1), unit(shift)[:, None]])
    halves = np.column_stack([a.half, b.half, norm(shift) / 2])
    axes = cross(directions[:, _FIRST], directions[:, _SECOND])
    extent = np.abs(axes @ directions.transpose(0, 2, 1)) @ halves[..., None]
    apart = np.abs(axes @ (b.centre - a.centre - shift / 2)[..., None])
    lengths = norm(axes)
    gaps: Floats = np.where(lengths > 1e-9, (apart - extent)[..., 0] / np.maximum(lengths, 1e-9), -np.inf).max(axis=1)
    return gaps
