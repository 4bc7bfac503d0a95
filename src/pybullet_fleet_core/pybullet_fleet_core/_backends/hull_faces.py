"""The faces of hulls. Collisions need only their corners, so these are worked out when a lidar first looks."""

from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from .._models.hull import hull_triangles
from .._state.table import Ints
from .constants import HULL
from .parts import COUNT, FIRST, KIND
from .scene import Scene


@dataclass(frozen=True)
class HullFaces:
    face_range: Ints
    """For each of the scene's `parts`: its first row of `faces`, and the count."""
    faces: Ints
    """Three of the part's own vertices, anticlockwise as seen from outside."""


_known: WeakKeyDictionary[Scene, tuple[Ints, HullFaces]] = WeakKeyDictionary()


@lru_cache(maxsize=1024)
def _triangles(corners: bytes) -> Ints:
    return hull_triangles(np.frombuffer(corners).reshape(-1, 3))


def hull_faces(scene: Scene) -> HullFaces:
    shape = scene.parts.shape
    if scene not in _known or _known[scene][0] is not shape:
        hulls = np.flatnonzero(shape[:, KIND] == HULL)
        firsts, samples, which = np.unique(shape[hulls, FIRST], return_index=True, return_inverse=True)
        ends = firsts + shape[hulls[samples], COUNT]
        tables = [_triangles(scene.parts.vertices[a:b].tobytes()) for a, b in zip(firsts, ends, strict=True)]
        counts, face_range = np.array(list(map(len, tables)), dtype=np.int64), np.zeros((len(shape), 2), dtype=np.int64)
        face_range[hulls] = np.column_stack([np.cumsum(counts) - counts, counts])[which]
        _known[scene] = shape, HullFaces(face_range, np.concatenate([np.zeros((0, 3), dtype=np.int64), *tables]))
    return _known[scene][1]
