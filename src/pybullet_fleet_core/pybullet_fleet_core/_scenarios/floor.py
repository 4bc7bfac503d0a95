"""The generated goods-to-person warehouse, laid out in whole cells.

Blocks of storage cells, two deep, lie between one-way aisles. Two aisles that lead to and from a long wall go on
beyond the outer aisle, and join there: that loop is the queue of one station, so no queue stands in a through-aisle.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._facade.lane_graph import LaneGraph
from .._models.lanes import Lane, Node

Cell = tuple[int, int]

_ROBOTS_PER_CELL = 0.2
"""Of aisle. A moving robot holds about three."""
_ASPECT = 1.6
"""Columns for each row. The stations are on the long walls."""
_CELLS_PER_CHARGER = 32
_BELT_GAP, _BELT_LENGTH, _BELT_HEIGHT = 1.0, 3.0, 0.7
_WALL_HEIGHT, _THICKNESS = 2.5, 0.2


@dataclass(frozen=True)
class Size:
    columns: int
    rows: int
    block_length: int
    stations: int
    queue: int
    chargers: int

    @property
    def cells(self) -> int:
        """For racks and chargers."""
        return self.columns * self.rows * 2 * self.block_length

    @property
    def station_sites(self) -> int:
        return 2 * math.ceil(self.columns / 2)


def size_for(spec: Mapping[str, Any], robots: int) -> Size:
    """What the file leaves open follows from the floor alone, so that a fixed floor is the same for every fleet."""
    length = spec["block_length"]
    if "columns" in spec:
        columns, rows = spec["columns"], spec["rows"]
    else:
        aisles = robots / _ROBOTS_PER_CELL / (length + 3)
        blocks = max(aisles, (2 * robots + spec.get("chargers", 0)) / (2 * length))
        # With odd numbers, every aisle runs against both of its neighbours.
        rows = int(math.sqrt(blocks / _ASPECT)) | 1
        columns = max(math.ceil(blocks / rows), spec.get("stations", 0) - 1) | 1
    # The farther robots come from, the more must be on their way to keep a station busy.
    queue = spec.get("queue", 4 + (columns * (length + 1) + rows * 3) // 12)
    chargers = spec.get("chargers", math.ceil(columns * rows * 2 * length / _CELLS_PER_CHARGER))
    return Size(columns, rows, length, spec.get("stations", 2 * math.ceil(columns / 2)), queue, chargers)


def _spread(count: int, among: int) -> list[int]:
    return [(2 * index + 1) * among // (2 * count) for index in range(count)]


def _line(start: Cell, end: Cell) -> list[Cell]:
    steps = abs(end[0] - start[0]) + abs(end[1] - start[1])
    dx, dy = (end[0] - start[0]) // steps, (end[1] - start[1]) // steps
    return [(start[0] + dx * step, start[1] + dy * step) for step in range(steps + 1)]


class Floor:
    """`graph`, and `equipment` in the form that a scenario file gives it."""

    def __init__(self, size: Size, spacing: float, conveyor_speed: float) -> None:
        self._size, self._spacing, self._conveyor_speed = size, spacing, conveyor_speed
        self._period = size.block_length + 1
        self._width, self._depth = size.columns * self._period, size.rows * 3
        self._across = min(size.queue, size.block_length - 1)
        """The station's distance from the corner of its loop. A robot that leaves it turns two cells on, or more."""
        self._reach = max(2, size.queue + 1 - self._across)
        """Of a loop, from the outer aisle."""
        self._nodes: dict[Cell, dict[str, Any]] = {}
        self._lanes: list[tuple[Cell, Cell]] = []
        self.equipment: dict[str, list[Any]] = {"racks": [], "stations": [], "conveyors": [], "objects": []}
        self._add_aisles()
        self._add_storage()
        self._add_stations()
        self._add_building()
        index = {cell: number for number, cell in enumerate(self._nodes)}
        nodes = [Node(x * spacing, y * spacing, **options) for (x, y), options in self._nodes.items()]
        self.graph = LaneGraph(nodes, [Lane(index[start], index[end]) for start, end in self._lanes])

    def _drive(self, *corners: Cell) -> None:
        for leg in itertools.pairwise(corners):
            cells = _line(*leg)
            self._lanes += itertools.pairwise(cells)
            for cell in cells:
                self._nodes.setdefault(cell, {})

    def _add_aisles(self) -> None:
        # The outer four make an anticlockwise ring, which every other aisle begins and ends on.
        for row in range(self._size.rows + 1):
            ends = (0, 3 * row), (self._width, 3 * row)
            self._drive(*(ends[::-1] if row % 2 or row == self._size.rows else ends))
        for column in range(self._size.columns + 1):
            ends = (column * self._period, self._depth), (column * self._period, 0)
            self._drive(*(ends[::-1] if column % 2 or column == self._size.columns else ends))

    def _add_storage(self) -> None:
        cells = [(x, y) for y in range(self._depth) for x in range(self._width) if x % self._period and y % 3]
        # Even steps through the rows would put all chargers in a few columns whenever the step divides a row.
        order = sorted(range(len(cells)), key=lambda index: index * (math.sqrt(5) - 1) / 2 % 1)
        chargers = {index: number for number, index in enumerate(sorted(order[: self._size.chargers]))}
        for index, (x, y) in enumerate(cells):
            name = f"charger_{chargers[index]}" if index in chargers else f"cell_{x}_{y}"
            self._nodes[x, y] = {"name": name, "private": True, "charger": index in chargers}
            aisle = x, y - 1 if y % 3 == 1 else y + 1
            self._lanes += [(aisle, (x, y)), ((x, y), aisle)]
            if index not in chargers:
                self.equipment["racks"].append(name)

    def _add_stations(self) -> None:
        size, pairs = self._size, self._size.station_sites // 2
        sites = [(pair, -1) for pair in _spread((size.stations + 1) // 2, pairs)]
        sites += [(pairs - 1 - pair, 1) for pair in _spread(size.stations // 2, pairs)]
        for number, (pair, side) in enumerate(sites):
            west, east = 2 * pair * self._period, (2 * pair + 1) * self._period
            aisle, inward, outward = (0, west, east) if side < 0 else (self._depth, east, west)
            x, y = inward - side * self._across, aisle + side * self._reach
            self._drive((inward, aisle), (inward, y), (outward, y), (outward, aisle))
            name, belt = f"station_{number}", f"conveyor_{number}"
            self._nodes[x, y] = {"name": name}
            start, end = (
                [x * self._spacing, y * self._spacing + side * gap, _BELT_HEIGHT]
                for gap in (_BELT_GAP, _BELT_GAP + _BELT_LENGTH)
            )
            self.equipment["stations"].append({"place": name, "queue": size.queue, "conveyor": belt})
            self.equipment["conveyors"].append(
                {"name": belt, "start": start, "end": end, "width": 0.5, "speed": self._conveyor_speed}
            )

    def _add_building(self) -> None:
        margin = self._reach * self._spacing + _BELT_GAP + _BELT_LENGTH + 1.0
        x, y = self._width * self._spacing / 2, self._depth * self._spacing / 2
        dx, dy, z = x + self._spacing, y + margin, _WALL_HEIGHT / 2
        boxes = {
            "floor": ([x, y, -_THICKNESS / 2], [2 * dx, 2 * dy, _THICKNESS]),
            "south_wall": ([x, y - dy, z], [2 * dx, _THICKNESS, _WALL_HEIGHT]),
            "north_wall": ([x, y + dy, z], [2 * dx, _THICKNESS, _WALL_HEIGHT]),
            "west_wall": ([x - dx, y, z], [_THICKNESS, 2 * dy, _WALL_HEIGHT]),
            "east_wall": ([x + dx, y, z], [_THICKNESS, 2 * dy, _WALL_HEIGHT]),
        }
        self.equipment["objects"] += [
            {"name": name, "shape": "box", "position": position, "size": extents, "yaw": 0.0}
            for name, (position, extents) in boxes.items()
        ]
