"""How a model's mass is spread over its segments, with what its file leaves out taken from its shapes."""

from __future__ import annotations

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._models import hull_vertices
from ..._models.description import Link, Model, Shape
from ...geometry import Floats, Pose, quat_from_matrix, quat_to_matrix
from .skeleton import link_frame, skeleton_of

THINNEST = 0.002
"""No shape is thinner than this, in metres: twice the margin that PyBullet keeps inside each."""
_LEAST_SHARE = 1e-3
"""Of the model's mass, for a segment that its file gives none. A joint between massless segments has no solution."""
_BARE_GYRATION = 0.02
"""The radius of gyration, in metres, of a link with neither an inertia nor a shape."""
_IMPLAUSIBLE = 1000.0
"""An inertia this many times more or less than that of the link's shapes is a placeholder, or in other units."""


class Lump(NamedTuple):
    mass: float
    centre: Floats
    spread: Floats
    """The covariance of its matter, shape (3, 3). Unlike the inertia, it does not change with the mass."""

    def moved(self, pose: Pose) -> Lump:
        turn = quat_to_matrix(pose.orientation)
        return Lump(self.mass, turn @ self.centre + pose.position, turn @ self.spread @ turn.T)


class Inertial(NamedTuple):
    """Of a segment, in a model that weighs 1 kg."""

    share: float
    frame: Pose
    """Its centre of mass and its principal axes, in the segment's frame."""
    moments: Floats


_inertials: WeakKeyDictionary[Model, tuple[Inertial, ...]] = WeakKeyDictionary()


def inertials_of(model: Model) -> tuple[Inertial, ...]:
    """One for each segment."""
    if model not in _inertials:
        links = [_link_lump(link, by_volume=not model.mass > 0) for link in model.links]
        lumps = [
            _join([links[link].moved(link_frame(model, link, segment.origin)) for link in segment.links])
            for segment in skeleton_of(model).segments
        ]
        total = math.fsum(lump.mass for lump in lumps)
        masses = [lump.mass or _LEAST_SHARE * total or 1.0 for lump in lumps]
        _inertials[model] = tuple(
            _principal(lump, mass / math.fsum(masses)) for lump, mass in zip(lumps, masses, strict=True)
        )
    return _inertials[model]


def _principal(lump: Lump, share: float) -> Inertial:
    values, axes = np.diag(lump.spread), np.eye(3)
    # Rounding must not turn the axes of a symmetric body, whose box would grow with that.
    if np.abs(lump.spread - np.diag(values)).max() > 1e-9 * values.max():
        values, axes = np.linalg.eigh(lump.spread)
        axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    moments = np.maximum(values.sum() - values, THINNEST**2 / 6)
    return Inertial(share, Pose(lump.centre.tolist(), quat_from_matrix(axes).tolist()), share * moments)


def _join(lumps: list[Lump]) -> Lump:
    if not lumps:
        return Lump(0.0, np.zeros(3), np.eye(3) * _BARE_GYRATION**2 / 2)
    masses = np.array([lump.mass for lump in lumps])
    weights = masses if masses.any() else None
    centre = np.average([lump.centre for lump in lumps], axis=0, weights=weights)
    spreads = [lump.spread + np.outer(lump.centre - centre, lump.centre - centre) for lump in lumps]
    return Lump(float(masses.sum()), centre, np.average(spreads, axis=0, weights=weights))


def _link_lump(link: Link, *, by_volume: bool) -> Lump:
    solid = _join([_shape_lump(shape).moved(shape.pose) for shape in link.shapes])
    if by_volume:
        return solid
    mass = max(link.mass, 0.0)
    if link.inertia is None or not mass:
        return Lump(mass, np.array(link.centre) if any(link.centre) else solid.centre, solid.spread)
    xx, yy, zz, xy, xz, yz = link.inertia
    tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) / mass
    spread = np.eye(3) * np.trace(tensor) / 2 - tensor
    plausible = not link.shapes or 1 / _IMPLAUSIBLE < np.trace(spread) / np.trace(solid.spread) < _IMPLAUSIBLE
    return Lump(mass, np.array(link.centre), spread if plausible else solid.spread)


def _shape_lump(shape: Shape) -> Lump:
    """At a density of 1."""
    if shape.mesh is not None:
        return _hull_lump(hull_vertices(shape.mesh))
    size = np.maximum(shape.size, THINNEST)
    box, (radius, _, half) = float(size.prod()), size / 2
    if shape.kind in ("sphere", "ellipsoid"):
        return Lump(box * math.pi / 6, np.zeros(3), np.diag(size**2 / 20))
    if shape.kind == "cylinder":
        return Lump(box * math.pi / 4, np.zeros(3), np.diag(size**2 / (16, 16, 12)))
    if shape.kind == "capsule":
        half = max(half - radius, 0.0)
        tube = Lump(2 * math.pi * radius**2 * half, np.zeros(3), np.diag([radius**2 / 4, radius**2 / 4, half**2 / 3]))
        cap = np.diag([1 / 5, 1 / 5, 19 / 320]) * radius**2
        centre = np.array([0.0, 0.0, half + 3 * radius / 8])
        return _join([tube, *(Lump(2 * math.pi * radius**3 / 3, side * centre, cap) for side in (1, -1))])
    return Lump(box, np.zeros(3), np.diag(size**2 / 12))


def _hull_lump(corners: Floats) -> Lump:
    from scipy.spatial import ConvexHull, QhullError

    middle = corners.mean(axis=0)
    try:
        triangles = (corners - middle)[ConvexHull(corners).simplices]
    except QhullError:
        size = np.maximum(np.ptp(corners, axis=0), THINNEST)
        return Lump(float(size.prod()), middle, np.diag(size**2 / 12))
    # Each triangle makes a tetrahedron with the middle.
    volumes, sums = np.abs(np.linalg.det(triangles)) / 6, triangles.sum(axis=1)
    centre = np.average(sums / 4, axis=0, weights=volumes)
    moments = (np.einsum("tci,tcj->tij", triangles, triangles) + np.einsum("ti,tj->tij", sums, sums)) / 20
    spread = np.average(moments, axis=0, weights=volumes) - np.outer(centre, centre)
    return Lump(float(volumes.sum()), middle + centre, spread)
