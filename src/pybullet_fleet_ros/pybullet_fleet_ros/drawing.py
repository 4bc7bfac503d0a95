"""Shapes as RViz markers."""

import math
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from pybullet_fleet_core import Pose, Shape
from pybullet_fleet_core.geometry import quat_to_matrix

from .conversions import to_pose_message

Color = tuple[float, float, float, float]

_TYPES = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "ellipsoid": Marker.SPHERE, "cylinder": Marker.CYLINDER}
_TEXT_COLOR = (0.0, 0.0, 0.25, 1.0)
"""Dark, since floors are light."""
_TEXT_HEIGHT = 0.5
_TEXT_CLEARANCE = 0.7
"""Metres from the top of a robot to the middle of its name, which leaves room for cargo."""


def draw(shape: Shape, origin: Pose | None, color: Color, most_triangles: float) -> list[Marker]:
    """Markers, without header or id, for a shape of an object at `origin`, or with None in the object's own frame.

    A mesh of more than `most_triangles` is drawn as its box.
    """
    pose = shape.pose if origin is None else origin * shape.pose
    if shape.kind == "plane":
        # A ground plane would flicker against the floor, and RViz has a grid.
        return []
    if shape.kind == "capsule":
        diameter, _, height = shape.size
        shaft = height - diameter
        parts = [(Marker.SPHERE, end * shaft / 2, diameter) for end in (-1, 1)] + [(Marker.CYLINDER, 0.0, shaft)]
        return [_marker(kind, pose * Pose((0, 0, z)), (diameter, diameter, length), color) for kind, z, length in parts]
    if shape.mesh is None:
        return [_marker(_TYPES[shape.kind], pose, shape.size, color)]
    vertices, faces = shape.mesh.vertices, shape.mesh.faces
    if not len(faces):
        return []
    if len(faces) > most_triangles:
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        x, y, z = (high - low).tolist()
        return [_marker(Marker.CUBE, pose * Pose((low + high) / 2), (x, y, z), color)]
    marker = _marker(Marker.TRIANGLE_LIST, pose, (1.0, 1.0, 1.0), color)
    points = [Point(x=x, y=y, z=z) for x, y, z in vertices.tolist()]
    marker.points = [points[index] for index in np.ravel(faces).tolist()]
    return [marker]


def label(text: str, shapes: Iterable[Shape], frame: str) -> Marker:
    """Text that floats above `shapes`, which are posed in `frame`, and follows that frame."""
    height = max(map(_top, shapes), default=0.0) + _TEXT_CLEARANCE
    marker = _marker(Marker.TEXT_VIEW_FACING, Pose((0, 0, height)), (0, 0, _TEXT_HEIGHT), _TEXT_COLOR)
    # RViz takes this for the width of a space.
    marker.scale.x = _TEXT_HEIGHT / 3
    marker.text, marker.header.frame_id, marker.frame_locked = text, frame, True
    return marker


def _top(shape: Shape) -> float:
    up = quat_to_matrix(shape.pose.orientation)[2]
    reach = np.abs(up) @ shape.size / 2 if shape.mesh is None else np.max(shape.mesh.vertices @ up, initial=0.0)
    return shape.pose.position[2] + float(reach)


def volume(shape: Shape) -> float:
    """Of the box around a shape."""
    if shape.mesh is None or not len(shape.mesh.vertices):
        return math.prod(shape.size)
    return float(np.ptp(shape.mesh.vertices, axis=0).prod())


def _marker(kind: int, pose: Pose, size: tuple[float, float, float], color: Color) -> Marker:
    # RViz warns of a scale of zero.
    x, y, z = (max(float(extent), 1e-4) for extent in size)
    red, green, blue, alpha = map(float, color)
    return Marker(
        type=kind,
        pose=to_pose_message(pose),
        scale=Vector3(x=x, y=y, z=z),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
    )
