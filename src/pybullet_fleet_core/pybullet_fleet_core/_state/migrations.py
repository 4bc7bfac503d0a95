"""Bringing the document of an older snapshot up to the current format, one version at a time."""

from typing import Any

import numpy as np

from .state import is_dispensable
from .table import COLUMNS

_ADDED_IN_2 = ("role", "carrier", "stalled", "slotcar", "short_of", "short_for", "battery", "charge", "last_speeds")
_ADDED_IN_3 = ("mass", "grip", "joint_ticks", "waiting", "wake_at")
_MOVE_IN_2 = ("id", "row", "status", "path", "final_yaw", "reverse", "max_speed", "blocked_timeout")


def _add_site(saved: dict[str, Any]) -> None:
    """Version 1 holds nothing of Open-RMF's plugins but the drive, so its robots, doors and lifts stay plain."""
    names = saved["names"]
    saved["table"].update({name: COLUMNS[name].new(len(names)) for name in _ADDED_IN_2})
    saved["table"]["zone_exempt"] = np.array(is_dispensable(names), dtype=np.bool_)
    saved["site"] = {}


def _add_work(saved: dict[str, Any]) -> None:
    """Version 2 knows one kind of action, and no masses: its cargo weighs nothing."""
    saved["table"].update({name: COLUMNS[name].new(len(saved["names"])) for name in _ADDED_IN_3})
    saved["actions"] = [["move", dict(zip(_MOVE_IN_2, move, strict=True))] for move in saved.pop("moves")]
    saved.update(handling={}, traffic={}, roadmaps=[], services=[], outcomes=[])


_STEPS = (_add_site, _add_work)


def migrate(saved: dict[str, Any], version: int) -> dict[str, Any]:
    for step in _STEPS[version - 1 :]:
        step(saved)
    return saved
