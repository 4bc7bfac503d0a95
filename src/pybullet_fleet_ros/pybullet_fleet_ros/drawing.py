"""Shapes as RViz markers."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from pybullet_fleet_core import Pose, Shape

from .conversions import to_pose_message

Color = tuple[float, float, float, float]

_TYPES = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "ellipsoid": Marker.SPHERE, "cylinder": Marker.CYLINDER}


def draw(shape: Shape, origin: Pose, color: Color, most_triangles: float) -> list[Marker]:
    """Markers, without header or id, for a shape of an object at `origin`. A larger mesh is drawn as its box."""
    pose = origin * shape.pose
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


def volume(marker: Marker) -> float:
    """Of the box around a marker."""
    if marker.points:
        return float(np.ptp([(point.x, point.y, point.z) for point in marker.points], axis=0).prod())
    return float(marker.scale.x * marker.scale.y * marker.scale.z)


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
