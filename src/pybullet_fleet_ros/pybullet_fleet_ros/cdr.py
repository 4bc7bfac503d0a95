"""The node's large and frequent messages, as templates that are serialised once and then filled with numbers."""

from collections.abc import Sequence

from pybullet_fleet_core.ros_format import Layout, Template, transforms

__all__ = ["Template", "clock", "fleet_poses", "joint_state", "transforms"]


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
