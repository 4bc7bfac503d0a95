"""A shape's surface as triangles."""

import math

import numpy as np

from ..geometry import Floats
from .description import Shape

_SQUARE = np.array([(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)])


def _lofted(ring: Floats, profile: Floats) -> Floats:
    """The surface that a ring sweeps along z, through the sizes and heights in `profile`, from the bottom up."""
    heights = np.broadcast_to(profile[:, None, 1:], (len(profile), len(ring), 1))
    points = np.concatenate([profile[:, None, :1] * ring, heights], axis=2)
    beside = np.roll(points, -1, axis=1)
    halves = (points[:-1], beside[:-1], beside[1:]), (points[:-1], beside[1:], points[1:])
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in halves])


def triangles_of(shape: Shape, sides: int) -> Floats:
    """Shape (n, 3, 3), in its own frame, for any kind but a plane. A circle gets `sides`, a multiple of four."""
    if shape.mesh is not None:
        return shape.mesh.vertices.take(shape.mesh.faces, axis=0)
    x, y, z = np.divide(shape.size, 2)
    if shape.kind in ("box", "cylinder"):
        profile = np.array([(0, -z), (1, -z), (1, z), (0, z)])
    else:
        cap, quarter = x if shape.kind == "capsule" else z, np.linspace(0.0, math.pi / 2, sides // 4 + 1)
        upper = np.column_stack([np.cos(quarter), z - cap + cap * np.sin(quarter)])
        profile = np.concatenate([upper[::-1] * (1, -1), upper])
    angles = np.arange(sides) * math.tau / sides
    ring = _SQUARE if shape.kind == "box" else np.column_stack([np.cos(angles), np.sin(angles)])
    return _lofted(ring * (x, y), profile)


def normals_of(triangles: Floats) -> Floats:
    """As long as twice each one's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]).astype(np.float64)
