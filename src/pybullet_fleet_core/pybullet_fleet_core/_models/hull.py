"""Convex hulls, which is how the meshes of moving objects collide."""

import numpy as np
from numpy.typing import NDArray

from ..geometry import Floats
from .description import Mesh

_CACHE_SIZE = 4096
# An extent this small beside the largest one is rounding, on which Qhull would fail.
_FLAT = 1e-9
_cache: dict[str, Floats] = {}


def hull_vertices(mesh: Mesh) -> Floats:
    """The corners of the mesh's convex hull: read-only, shape (n, 3), sorted by x, then y, then z.

    A flat mesh gives the corners of its outline, a straight one its two ends, and a point itself.
    """
    corners = _cache.get(mesh.digest)
    if corners is None:
        points = np.unique(mesh.vertices, axis=0)
        corners = points[_corner_rows(points)] if len(points) > 2 else points
        corners.flags.writeable = False
        if len(_cache) >= _CACHE_SIZE:
            _cache.clear()
        _cache[mesh.digest] = corners
    return corners


def _corner_rows(points: Floats) -> list[int]:
    from scipy.spatial import ConvexHull, QhullError

    centred = points - points.mean(axis=0)
    _, spread, axes = np.linalg.svd(centred, full_matrices=False)
    along = centred @ axes[spread > _FLAT * spread[0]].T
    if along.shape[1] == 1:
        return sorted((int(along.argmin()), int(along.argmax())))
    try:
        return sorted(ConvexHull(points if along.shape[1] == 3 else along).vertices.ravel().tolist())
    except QhullError:
        # Points inside the hull cost time but do not change it.
        return list(range(len(points)))


def hull_triangles(corners: Floats) -> NDArray[np.int64]:
    """The surface around `corners`, as rows of three of them that go anticlockwise as seen from outside.

    A flat hull has both of its sides, and a straight one has no surface.
    """
    from scipy.spatial import ConvexHull, QhullError

    centred = corners - corners.mean(axis=0)
    _, spread, axes = np.linalg.svd(centred, full_matrices=False)
    solid = spread > _FLAT * spread[0]
    if solid.sum() < 2:
        return np.zeros((0, 3), dtype=np.int64)
    # Qhull fails on a thin hull, and stretching it changes none of its faces.
    points = centred @ axes[solid].T / spread[solid]
    try:
        hull = ConvexHull(points)
    except QhullError:
        hull = ConvexHull(points, qhull_options="QJ")
    if points.shape[1] == 2:
        ring = hull.vertices
        fan = np.column_stack([np.full(len(ring) - 2, ring[0]), ring[1:-1], ring[2:]])
        return np.ascontiguousarray(np.vstack([fan, fan[:, ::-1]]), dtype=np.int64)
    inward = np.linalg.det(centred[hull.simplices]) < 0
    return np.ascontiguousarray(np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices), dtype=np.int64)
