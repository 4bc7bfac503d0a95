"""PyBullet's collision shapes for our pieces, and the filter bits that say which of them meet."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..._models import hull_vertices
from ..._models.description import Mesh, Shape
from ...geometry import Floats, Pose, quat_rotate_vector
from ..dynamics.inertia import THINNEST
from ..dynamics.skeleton import Piece
from .client import Client

RAYS = 1
"""The group of PyBullet's rays, which hit only what seeks it."""
ALL_MASKS = 0xFFFF << 1
# An endless floor is there twice. A box meets a slab, on which PyBullet finds all four corners at once, where a plane
# gives one corner in each substep and lets it rattle. All else meets a plane, which is exact and fast.
PLANE, SLAB, GROUND_PLANE, GROUND_SLAB = (1 << bit for bit in range(24, 28))
_SLAB_HALF = (5e4, 5e4, 0.5)
_HULL_MARGIN = THINNEST / 2
"""PyBullet puts this around a hull, and inside a primitive."""
_HULL_CORNERS = 500
_CHUNK_FACES = 40_000
"""PyBullet drops a mesh's vertices beyond 131,072."""


class Collider(NamedTuple):
    """Whose a link in PyBullet is. Two links meet if the `group` of either shares a bit with the other's `seeks`."""

    row: int
    group: int = 0
    seeks: int = 0


def bits_of(piece: Piece) -> int:
    return piece.mask << 1 & ALL_MASKS


def dynamic_collider(row: int, piece: Piece, *, solid: bool, falls: bool) -> Collider:
    """One that is not solid still meets the ground, or it would fall for ever."""
    boxes = all(shape.kind == "box" for shape in piece.shapes)
    ground, floor = (GROUND_SLAB, SLAB) if boxes else (GROUND_PLANE, PLANE)
    bits = bits_of(piece) if solid else 0
    return Collider(row, bits, (bits | floor if bits else 0) | (ground if falls else 0))


class Shapes:
    """Each is made once, since PyBullet never frees one."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._convex: WeakKeyDictionary[Piece, int] = WeakKeyDictionary()
        self._concave: dict[str, list[int]] = {}
        self.plane: int = client.createCollisionShape(client.GEOM_PLANE)
        self.slab: int = client.createCollisionShape(client.GEOM_BOX, halfExtents=_SLAB_HALF)
        self.under_slab = Pose((0.0, 0.0, -_SLAB_HALF[2]))
        """Where the slab lies if its top is the plane."""

    def convex(self, piece: Piece) -> int:
        """In the frame of the piece's segment."""
        if piece not in self._convex:
            client, first = self._client, piece.shapes[0]
            if first.kind in ("mesh", "ellipsoid"):
                self._convex[piece] = client.createCollisionShape(client.GEOM_MESH, vertices=_corners(first).tolist())
            else:
                self._convex[piece] = self._compound(piece.shapes)
            client.made += 10
        return self._convex[piece]

    def concave(self, mesh: Mesh) -> list[int]:
        """In the mesh's own frame."""
        if mesh.digest not in self._concave:
            client, made = self._client, []
            flags = client.GEOM_FORCE_CONCAVE_TRIMESH | client.GEOM_CONCAVE_INTERNAL_EDGE
            for faces in _chunks(mesh.vertices, mesh.faces):
                used, indices = np.unique(faces.ravel(), return_inverse=True)
                vertices = mesh.vertices[used].tolist()
                made.append(
                    client.createCollisionShape(
                        client.GEOM_MESH, vertices=vertices, indices=indices.tolist(), flags=flags
                    )
                )
            self._concave[mesh.digest] = made
            client.made += len(mesh.faces) // 10
        return self._concave[mesh.digest]

    def _compound(self, shapes: tuple[Shape, ...]) -> int:
        client = self._client
        kinds = {"sphere": client.GEOM_SPHERE, "cylinder": client.GEOM_CYLINDER, "capsule": client.GEOM_CAPSULE}
        sizes = np.maximum([shape.size for shape in shapes], THINNEST)
        caps = sizes[:, 0] * [shape.kind == "capsule" for shape in shapes]
        number: int = client.createCollisionShapeArray(
            [kinds.get(shape.kind, client.GEOM_BOX) for shape in shapes],
            radii=(sizes[:, 0] / 2).tolist(),
            halfExtents=(sizes / 2).tolist(),
            lengths=np.maximum(sizes[:, 2] - caps, 0.0).tolist(),
            collisionFramePositions=[shape.pose.position for shape in shapes],
            collisionFrameOrientations=[shape.pose.orientation for shape in shapes],
        )
        return number


def _directions() -> Floats:
    """Unit vectors that are spread evenly, and the axes."""
    index = np.arange(_HULL_CORNERS)
    height, angle = 1 - (2 * index + 1) / _HULL_CORNERS, index * math.pi * (3 - math.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.vstack([np.column_stack([ring * np.cos(angle), ring * np.sin(angle), height]), np.eye(3), -np.eye(3)])


def _corners(shape: Shape) -> Floats:
    corners = _directions() * shape.size / 2 if shape.mesh is None else hull_vertices(shape.mesh)
    if shape.mesh is not None and len(corners) > _HULL_CORNERS:
        # Every test of a hull visits all its corners.
        corners = corners[np.unique([(corners @ direction).argmax() for direction in _directions()])]
    middle, half = (corners.max(axis=0) + corners.min(axis=0)) / 2, np.ptp(corners, axis=0) / 2
    inside = middle + (corners - middle) * (1 - _HULL_MARGIN / np.maximum(half, 1.1 * _HULL_MARGIN))
    return quat_rotate_vector(shape.pose.orientation, inside) + shape.pose.position


def _chunks(vertices: Floats, faces: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
    """Compact parts that are small enough for PyBullet, without the triangles that have no normal."""
    a, b, c = vertices[faces].transpose(1, 0, 2)
    real = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-14
    faces, centres = faces[real], (a + b + c)[real]
    if len(faces) > _CHUNK_FACES:
        order = np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")
        for half in np.array_split(order, 2):
            yield from _chunks(vertices, faces[half])
    elif len(faces):
        yield faces
