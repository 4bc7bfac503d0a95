"""The node's large and frequent messages, as templates that are serialised once and then filled with numbers."""

from collections.abc import Sequence

from pybullet_fleet_core.ros_format import Layout, Template, transforms

__all__ = [
    "ODOMETRY_VALUES",
    "Template",
    "clock",
    "fleet_poses",
    "joint_motion",
    "joint_state",
    "odometry",
    "transforms",
]

ODOMETRY_VALUES = 7 + 36 + 6 + 36


def clock() -> Template:
    """A ``rosgraph_msgs/Clock``."""
    layout = Layout()
    layout.stamp()
    return Template(layout)


def fleet_poses(frame_id: str, names: Sequence[str]) -> Template:
    """A ``pybullet_fleet_msgs/FleetPoses``, to fill with positions (n, 3) and quaternions (n, 4)."""
    layout = Layout()
    layout.header(frame_id)
    layout.strings(names)
    layout.count(len(names))
    for _ in names:
        layout.doubles(7)
    return Template(layout, 3, 4)


def joint_state(names: Sequence[str]) -> Template:
    """A ``sensor_msgs/JointState`` without velocities or efforts, to fill with positions (n,)."""
    layout = Layout()
    layout.header("")
    layout.strings(names)
    layout.count(len(names))
    layout.doubles(len(names))
    layout.count(0)
    layout.count(0)
    return Template(layout, len(names))


def joint_motion(names: Sequence[str]) -> Template:
    """A ``sensor_msgs/JointState`` without efforts, to fill with the positions and the velocities as (2, n)."""
    layout = Layout()
    layout.header("")
    layout.strings(names)
    for _ in range(2):
        layout.count(len(names))
        layout.doubles(len(names))
    layout.count(0)
    return Template(layout, len(names))


def odometry(frame_id: str, child_frame_id: str) -> Template:
    """A ``nav_msgs/Odometry``, to fill with the pose, its covariance, the twist and its covariance, in one array."""
    layout = Layout()
    layout.header(frame_id)
    layout.string(child_frame_id)
    layout.doubles(ODOMETRY_VALUES)
    return Template(layout, ODOMETRY_VALUES)
