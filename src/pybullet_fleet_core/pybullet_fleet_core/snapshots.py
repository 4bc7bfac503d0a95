"""Snapshots as JSON, for a program that mirrors a simulation or drives objects in it.

Binary snapshots and deltas are taken and restored by the methods of `Simulation`.
"""

from ._facade.json_driving import drive
from ._facade.json_snapshots import JsonFeed, apply_delta, from_json, to_json
from ._facade.snapshot_folder import SnapshotFolder

__all__ = ["JsonFeed", "SnapshotFolder", "apply_delta", "drive", "from_json", "to_json"]
