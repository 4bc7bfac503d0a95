"""Reading Open-RMF's navigation graph files."""

import math
from os import PathLike
from typing import Any

from .lanes import Lane, Node
from .yaml_files import Document, read_yaml

Keys = tuple[str | int, ...]
_REVERSE = {"forward": False, "backward": True, "": None}


def _entries(document: Document, keys: Keys, level: dict[str, Any], form: str) -> list[tuple[Keys, Any, Any, Any]]:
    """The two numbers and the parameters of each vertex or lane."""
    entries, found = level.get(str(keys[-1])) or [], []
    if not isinstance(entries, list):
        raise document.error(keys, f"Expected a list of {form}.")
    for index, entry in enumerate(entries):
        shaped = isinstance(entry, list) and len(entry) in (2, 3) and isinstance((*entry, None)[2], dict | None)
        if not shaped or not all(type(value) in (int, float) and math.isfinite(value) for value in entry[:2]):
            raise document.error((*keys, index), f"Expected {form}.")
        found.append(((*keys, index), entry[0], entry[1], (*entry, None)[2] or {}))
    return found


def _name(document: Document, keys: Keys, parameters: dict[str, Any], key: str) -> str:
    value = parameters.get(key)
    if isinstance(value, list | dict):
        raise document.error((*keys, 2, key), f"{key} must be text.")
    return "" if value is None else document.text((*keys, 2, key)) or ""


def _lane(document: Document, keys: Keys, start: int, end: int, parameters: dict[str, Any]) -> Lane:
    limit, constraint = parameters.get("speed_limit") or 0, _name(document, keys, parameters, "orientation_constraint")
    if type(limit) not in (int, float) or not math.isfinite(limit):
        raise document.error((*keys, 2, "speed_limit"), "speed_limit must be a number.")
    if constraint not in _REVERSE:
        raise document.error((*keys, 2, "orientation_constraint"), "Expected 'forward' or 'backward'.")
    door = _name(document, keys, parameters, "door_name")
    return Lane(start, end, float(limit) if limit > 0 else None, door, reverse=_REVERSE[constraint])


def read_nav_graph(path: str | PathLike[str]) -> tuple[list[Node], list[Lane]]:
    """The nodes of all levels, in the file's order, and the lanes between them."""
    document = read_yaml(path)
    levels = document.data.get("levels") if isinstance(document.data, dict) else None
    if not isinstance(levels, dict) or not all(isinstance(level, dict) for level in levels.values()):
        raise document.error((), "This is no Open-RMF navigation graph: it needs levels, with vertices and lanes.")
    nodes: list[Node] = []
    lanes: list[Lane] = []
    for name, level in levels.items():
        first, keys = len(nodes), ("levels", name)
        for at, x, y, parameters in _entries(document, (*keys, "vertices"), level, "[x, y, {parameters}]"):
            place, lift = (_name(document, at, parameters, key) for key in ("name", "lift"))
            nodes.append(Node(x, y, place, str(name), lift=lift, charger=parameters.get("is_charger") is True))
        for at, start, end, parameters in _entries(document, (*keys, "lanes"), level, "[start, end, {parameters}]"):
            if not all(index == int(index) and 0 <= index < len(nodes) - first for index in (start, end)):
                raise document.error(at, f"A lane joins vertices of its level, numbered 0 to {len(nodes) - first - 1}.")
            if start != end:
                lanes.append(_lane(document, at, first + int(start), first + int(end), parameters))
    return nodes, lanes
