"""A model as triangles: one mesh for each set of links that move as one."""

import math
from typing import NamedTuple

import numpy as np

from .._models.description import Model, Shape
from .._models.kinematics import link_poses
from ..geometry import Floats, quat_conjugate, quat_rotate_vector

_SIDES = 16
_SQUARE = np.array([(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)])
_ANGLES = np.arange(_SIDES) * math.tau / _SIDES
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_QUARTER = np.linspace(0.0, math.pi / 2, 5)


class Piece(NamedTuple):
    """Links that no movable joint parts."""

    link: int
    """The one whose frame they are given in, or -1 for the model's."""
    shapes: list[Shape]
    triangles: list[Floats]
    """Shape (n, 3, 3), for each of `shapes`."""


def _lofted(ring: Floats, profile: Floats) -> Floats:
    """The surface that a ring sweeps along z, through the sizes and heights in `profile`, from the bottom up."""
    heights = np.broadcast_to(profile[:, None, 1:], (len(profile), len(ring), 1))
    points = np.concatenate([profile[:, None, :1] * ring, heights], axis=2)
    beside = np.roll(points, -1, axis=1)
    halves = (points[:-1], beside[:-1], beside[1:]), (points[:-1], beside[1:], points[1:])
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in halves])


def _triangles(shape: Shape) -> Floats:
    if shape.mesh is not None:
        return shape.mesh.vertices.take(shape.mesh.faces, axis=0)
    x, y, z = np.divide(shape.size, 2)
    if shape.kind in ("box", "cylinder"):
        profile = np.array([(0, -z), (1, -z), (1, z), (0, z)])
    else:
        cap = x if shape.kind == "capsule" else z
        upper = np.column_stack([np.cos(_QUARTER), z - cap + cap * np.sin(_QUARTER)])
        profile = np.concatenate([upper[::-1] * (1, -1), upper])
    return _lofted((_SQUARE if shape.kind == "box" else _CIRCLE) * (x, y), profile)


def normals_of(triangles: Floats) -> Floats:
    """As long as twice each one's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]).astype(np.float64)


def pieces_of(model: Model) -> list[Piece]:
    """Planes are left out, being endless."""
    leaders = [-1] * len(model.links)
    for joint in model.joints:
        if joint.kind != "fixed":
            leaders[joint.child] = joint.child
        elif joint.parent >= 0:
            leaders[joint.child] = leaders[joint.parent]
    (positions,), (orientations,) = link_poses(model, np.zeros((1, len(model.movable_joints))))
    pieces: dict[int, Piece] = {}
    for index, (link, leader) in enumerate(zip(model.links, leaders, strict=True)):
        for shape in link.shapes:
            if shape.kind == "plane":
                continue
            points = shape.pose.position + quat_rotate_vector(shape.pose.orientation, _triangles(shape))
            points = positions[index] + quat_rotate_vector(orientations[index], points)
            if leader >= 0:
                points = quat_rotate_vector(quat_conjugate(orientations[leader]), points - positions[leader])
            if len(points := points[np.linalg.norm(normals_of(points), axis=1) > 1e-14]):
                piece = pieces.setdefault(leader, Piece(leader, [], []))
                piece.shapes.append(shape)
                piece.triangles.append(points)
    return list(pieces.values())
