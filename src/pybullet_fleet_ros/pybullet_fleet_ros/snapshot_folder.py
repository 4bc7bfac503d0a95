"""The one folder that snapshot requests can reach."""

import os
from pathlib import Path

from pybullet_fleet_core.snapshots import SnapshotFolder


def snapshot_folder(configured: str) -> SnapshotFolder:
    default = Path(os.environ.get("ROS_HOME") or "~/.ros", "pybullet_fleet", "snapshots")
    return SnapshotFolder(configured or default)
