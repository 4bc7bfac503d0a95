"""The generated yard: a grid of places with walls round it. Its floor is the endless ground."""

import math
from collections.abc import Mapping
from typing import Any

from .._facade.lane_graph import LaneGraph

_PLACES_PER_ROBOT, _LEAST_SIDE = 4, 3
_WALL_HEIGHT, _THICKNESS = 0.6, 0.2


def lay_out(spec: Mapping[str, Any], robots: int) -> tuple[LaneGraph, list[dict[str, Any]]]:
    """Its lanes, and its scenery in the form of a file's objects."""
    places = _PLACES_PER_ROBOT * robots
    columns = spec.get("columns", max(_LEAST_SIDE, math.ceil(math.sqrt(places))))
    rows = spec.get("rows", max(_LEAST_SIDE, math.ceil(places / columns)))
    x, y = (columns - 1) * spec["spacing"] / 2, (rows - 1) * spec["spacing"] / 2
    dx, dy, z = x + spec["margin"] + _THICKNESS / 2, y + spec["margin"] + _THICKNESS / 2, _WALL_HEIGHT / 2
    boxes = {
        "south_wall": ([x, y - dy, z], [2 * dx + _THICKNESS, _THICKNESS, _WALL_HEIGHT]),
        "north_wall": ([x, y + dy, z], [2 * dx + _THICKNESS, _THICKNESS, _WALL_HEIGHT]),
        "west_wall": ([x - dx, y, z], [_THICKNESS, 2 * dy, _WALL_HEIGHT]),
        "east_wall": ([x + dx, y, z], [_THICKNESS, 2 * dy, _WALL_HEIGHT]),
    }
    scenery = [{"name": name, "shape": "box", "position": at, "size": size} for name, (at, size) in boxes.items()]
    return LaneGraph.grid(columns, rows, spec["spacing"]), scenery
