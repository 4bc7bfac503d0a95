"""Sensors. `SimObject.add_lidar` mounts a lidar, and `SimObject.scan` and `Group.scan` read it."""

from ._models.lidar import Lidar

__all__ = ["Lidar"]
