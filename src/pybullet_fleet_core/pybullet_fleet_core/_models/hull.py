"""Convex hulls, which is how the meshes of moving objects collide."""

import numpy as np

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
