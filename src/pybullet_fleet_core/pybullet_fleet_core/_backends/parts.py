"""Collision geometry as tables of convex parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from .._models import hull_vertices
from .._models.description import Model, Shape
from .._models.kinematics import link_poses
from .._state.ragged import spread
from .._state.table import Ints
from ..geometry import Floats, quat_multiply, quat_rotate_vector, quat_to_matrix
from .constants import BOX, CAPSULE, CYLINDER, ELLIPSOID, HULL, SPHERE

# The columns of `Parts.shape` and of `Parts.frame`.
KIND, FIRST, COUNT, MASK = range(4)
CENTRE, ROTATION, HALF, SLIDE, SPIN = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13), slice(13, 16)

_KINDS = {"box": BOX, "sphere": SPHERE, "cylinder": CYLINDER, "capsule": CAPSULE, "ellipsoid": ELLIPSOID}
# A plane is endless and solid beneath. This box stands for it while leaving doubles precise to a nanometre.
_PLANE_HALF = (5e4, 5e4, 0.5)


@dataclass(frozen=True)
class Parts:
    """Primitives, hulls and single triangles, one to a row."""

    shape: Ints
    """The kind, a hull's range in `vertices`, and the collision mask."""
    frame: Floats
    """Centre, quaternion and half extents; then how far joints shift it in this step, and turn it as a rotvec."""
    vertices: Floats
    """Relative to the centre of their part, in its axes."""

    @staticmethod
    def join(tables: Sequence[Parts]) -> Parts:
        shape = np.concatenate([np.zeros((0, 4), dtype=np.int64), *(table.shape for table in tables)])
        sizes = np.array([len(table.vertices) for table in tables], dtype=np.int64)
        shape[:, FIRST] += np.repeat(np.cumsum(sizes) - sizes, [len(table.shape) for table in tables])
        frame = np.concatenate([np.zeros((0, 16)), *(table.frame for table in tables)])
        return Parts(shape, frame, np.concatenate([np.zeros((0, 3)), *(table.vertices for table in tables)]))

    def moved(self, position: Floats, orientation: Floats) -> Parts:
        """These parts as seen from outside the frames that they are given in, of which there is one for each."""
        frame = self.frame.copy()
        frame[:, CENTRE] = position + quat_rotate_vector(orientation, frame[:, CENTRE])
        frame[:, ROTATION] = quat_multiply(orientation, frame[:, ROTATION])
        return Parts(self.shape, frame, self.vertices)

    def bounds(self) -> Floats:
        """The tight box around each part, shape (n, 6): its low corner and then its high one."""
        kind, half = self.shape[:, KIND, None], self.frame[:, HALF]
        rotation = quat_to_matrix(self.frame[:, ROTATION])
        axes = np.abs(rotation) * half[:, None]
        extent = np.select(
            [kind == BOX, kind == CYLINDER, kind == CAPSULE],
            [
                axes.sum(axis=2),
                np.hypot(axes[..., 0], axes[..., 1]) + axes[..., 2],
                half[:, :1] + np.abs(rotation[..., 2]) * (half[:, 2:] - half[:, :1]),
            ],
            np.linalg.norm(axes, axis=2),
        )
        low, high = -extent, extent
        if len(hulls := np.flatnonzero(kind == HULL)):
            counts = self.shape[hulls, COUNT]
            vertex, hull = spread(self.shape[hulls, FIRST], counts)
            points = quat_rotate_vector(self.frame[hulls[hull], ROTATION], self.vertices[vertex])
            low[hulls] = np.minimum.reduceat(points, np.cumsum(counts) - counts)
            high[hulls] = np.maximum.reduceat(points, np.cumsum(counts) - counts)
        return np.hstack([self.frame[:, CENTRE] + low, self.frame[:, CENTRE] + high])


def _parts_of_shape(shape: Shape, static: bool) -> Parts:
    if shape.mesh is None:
        kind, points = _KINDS.get(shape.kind, BOX), np.zeros((1, 0, 3))
        half = np.array([_PLANE_HALF]) if shape.kind == "plane" else np.array([shape.size]) / 2
        centre = np.array([[0.0, 0.0, -_PLANE_HALF[2] if shape.kind == "plane" else 0.0]])
    else:
        kind, points = HULL, shape.mesh.vertices[shape.mesh.faces] if static else hull_vertices(shape.mesh)[None]
        low, high = points.min(axis=1), points.max(axis=1)
        centre, half = (low + high) / 2, (high - low) / 2
    count, corners = points.shape[:2]
    table = np.tile(np.array([kind, 0, corners, shape.mask], dtype=np.int64), (count, 1))
    table[:, FIRST] = np.arange(count) * corners
    frame = np.zeros((count, 16))
    frame[:, CENTRE], frame[:, ROTATION], frame[:, HALF] = centre, (0.0, 0.0, 0.0, 1.0), half
    parts = Parts(table, frame, (points - centre[:, None]).reshape(-1, 3))
    return parts.moved(np.array(shape.pose.position), np.array(shape.pose.orientation))


_compiled: WeakKeyDictionary[Model, dict[bool, tuple[Parts, Ints]]] = WeakKeyDictionary()


def compile_model(model: Model, static: bool) -> tuple[Parts, Ints]:
    """A model's parts in the frames of their links, and the link of each.

    A mesh becomes its triangles on a static object, and its convex hull on any other.
    """
    forms = _compiled.setdefault(model, {})
    if static not in forms:
        owners = [(index, shape) for index, link in enumerate(model.links) for shape in link.shapes]
        tables = [_parts_of_shape(shape, static) for _, shape in owners]
        links = np.repeat(np.array([index for index, _ in owners], dtype=np.int64), [len(t.shape) for t in tables])
        forms[static] = Parts.join(tables), links
    return forms[static]


def pose_model(model: Model, static: bool, joint_positions: Floats) -> Parts:
    """A model's parts in its own frame, once for each row of `joint_positions`."""
    parts, links = compile_model(model, static)
    positions, orientations = link_poses(model, joint_positions)
    copies = (len(joint_positions), 1)
    tiled = Parts(np.tile(parts.shape, copies), np.tile(parts.frame, copies), parts.vertices)
    return tiled.moved(positions[:, links].reshape(-1, 3), orientations[:, links].reshape(-1, 4))
