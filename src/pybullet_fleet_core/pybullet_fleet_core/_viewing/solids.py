"""A model as triangles: one mesh for each set of links that move as one."""

from typing import NamedTuple

import numpy as np

from .._models.description import Model, Shape
from .._models.kinematics import link_poses
from .._models.tessellation import normals_of, triangles_of
from ..geometry import Floats, quat_conjugate, quat_rotate_vector

_SIDES = 16


class Piece(NamedTuple):
    """Links that no movable joint parts."""

    link: int
    """The one whose frame they are given in, or -1 for the model's."""
    shapes: list[Shape]
    triangles: list[Floats]
    """Shape (n, 3, 3), for each of `shapes`."""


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
            points = shape.pose.position + quat_rotate_vector(shape.pose.orientation, triangles_of(shape, _SIDES))
            points = positions[index] + quat_rotate_vector(orientations[index], points)
            if leader >= 0:
                points = quat_rotate_vector(quat_conjugate(orientations[leader]), points - positions[leader])
            if len(points := points[np.linalg.norm(normals_of(points), axis=1) > 1e-14]):
                piece = pieces.setdefault(leader, Piece(leader, [], []))
                piece.shapes.append(shape)
                piece.triangles.append(points)
    return list(pieces.values())
