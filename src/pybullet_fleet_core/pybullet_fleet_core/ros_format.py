"""ROS 2's message encoding and its rule for names, without ROS. Recordings and the node both use these."""

from ._recording.cdr import Layout, Template, transforms
from ._recording.tf_names import BASE_LINK, RESERVED, robot_names, ros_names

__all__ = ["BASE_LINK", "RESERVED", "Layout", "Template", "robot_names", "ros_names", "transforms"]
