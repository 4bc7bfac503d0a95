"""ROS 2's message encoding, its rule for names, and models as frames and URDF, all without ROS."""

from ._recording.cdr import Layout, Template, transforms
from ._recording.tf_names import BASE_LINK, ODOM, RESERVED, robot_names, ros_names
from ._urdf.description import Description, describe
from ._urdf.tree import Frame

__all__ = [
    "BASE_LINK",
    "ODOM",
    "RESERVED",
    "Description",
    "Frame",
    "Layout",
    "Template",
    "describe",
    "robot_names",
    "ros_names",
    "transforms",
]
