"""Bringing the document of an older snapshot up to the current format, one version at a time."""

from typing import Any

import numpy as np

from .._models.lanes import Roadmap
from .packing import pack, unpack
from .parts import Part
from .state import is_dispensable
from .table import COLUMNS
from .traffic import pack_roadmap
from .typed import decode

_ADDED_IN_2 = ("role", "carrier", "stalled", "slotcar", "short_of", "short_for", "battery", "charge", "last_speeds")
_ADDED_IN_3 = ("mass", "grip", "joint_ticks", "waiting", "wake_at")
_MOVE_IN_2 = ("id", "row", "status", "path", "final_yaw", "reverse", "max_speed", "blocked_timeout")


def _add_site(content: dict[str, Any]) -> None:
    """Version 1 holds nothing of Open-RMF's plugins but the drive, so its robots, doors and lifts stay plain."""
    saved = content["state"]
    names = saved["names"]
    saved["table"].update({name: COLUMNS[name].new(len(names)) for name in _ADDED_IN_2})
    saved["table"]["zone_exempt"] = np.array(is_dispensable(names), dtype=np.bool_)
    saved["site"] = {}


def _add_work(content: dict[str, Any]) -> None:
    """Version 2 knows one kind of action, and no masses: its cargo weighs nothing."""
    saved = content["state"]
    saved["table"].update({name: COLUMNS[name].new(len(saved["names"])) for name in _ADDED_IN_3})
    saved["actions"] = [["move", dict(zip(_MOVE_IN_2, move, strict=True))] for move in saved.pop("moves")]
    saved.update(handling={}, traffic={}, roadmaps=[], services=[], outcomes=[])


def _roadmap_in_3(data: bytes) -> Roadmap:
    saved = unpack(data)
    for name in ("nodes", "lanes"):
        columns = saved[name]
        saved["site"][name] = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
    roadmap: Roadmap = decode(Roadmap, saved["site"])
    return roadmap


def _name_parts(content: dict[str, Any]) -> None:
    """Version 3 has its models, roadmaps and plan in place. Its records are one by one, which is still read.

    It has no dynamic bodies.
    """
    saved, parts = content["state"], content.setdefault("parts", {})

    def named(part: Part) -> str:
        parts[part.digest] = part.data
        return part.digest

    models = zip(saved["models"], content.pop("models"), strict=True)
    saved["models"] = [[key, named(Part.of(data))] for (key, _), data in models]
    saved["roadmaps"] = [named(pack_roadmap(_roadmap_in_3(data))) for data in saved["roadmaps"]]
    for service in saved["services"]:
        name, kept = service
        service.append({"plan": named(Part.of(pack(kept.pop("plan"))))} if name == "scenario" else {})
    actions, records = saved["actions"], dict[str, list[Any]]()
    for kind, fields in actions:
        records.setdefault(kind, []).append(fields)
    saved["actions"] = {"kinds": [kind for kind, _ in actions], "records": records}
    saved["physics"] = {}


def _add_lidars(content: dict[str, Any]) -> None:
    """Version 4 has no lidars, and version 5 leaves out their keys where there are none."""


_STEPS = (_add_site, _add_work, _name_parts, _add_lidars)


def migrate(content: dict[str, Any], version: int) -> None:
    for step in _STEPS[version - 1 :]:
        step(content)
