"""The topics of each robot that has endpoints, as Nav2 and teleoperation expect them."""

from .bridge import RobotBridge

__all__ = ["RobotBridge"]
