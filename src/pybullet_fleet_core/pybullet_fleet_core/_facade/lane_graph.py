"""The `LaneGraph` class."""

from __future__ import annotations

import os
from collections.abc import Iterable

from .._models.lanes import Lane, Node
from .._state.table import FARTHEST
from ..errors import DuplicateNameError, FleetError, InvalidValueError
from . import checks


def _checked_node(where: str, node: Node) -> Node:
    if not isinstance(node, Node):
        raise InvalidValueError(f"{where} must be a Node, got {checks.brief(node)}.")
    return Node(
        checks.number(f"{where}.x", node.x, -FARTHEST),
        checks.number(f"{where}.y", node.y, -FARTHEST),
        checks.text(f"{where}.name", node.name) and checks.label(f"{where}.name", node.name),
        checks.text(f"{where}.level", node.level),
        lift=checks.text(f"{where}.lift", node.lift),
        charger=checks.flag(f"{where}.charger", node.charger),
        private=checks.flag(f"{where}.private", node.private),
    )


def _checked_lane(where: str, lane: Lane, nodes: tuple[Node, ...]) -> Lane:
    if not isinstance(lane, Lane):
        raise InvalidValueError(f"{where} must be a Lane, got {checks.brief(lane)}.")
    start, end = (checks.whole(f"{where}.{key}", getattr(lane, key), 0, len(nodes) - 1) for key in ("start", "end"))
    if start == end:
        raise InvalidValueError(f"{where} starts and ends at node {start}.")
    if nodes[start].level != nodes[end].level:
        raise InvalidValueError(f"{where} joins two levels. Only a lift does that: give its name to a node on each.")
    limit = None if lane.speed_limit is None else checks.number(f"{where}.speed_limit", lane.speed_limit)
    reverse = None if lane.reverse is None else checks.flag(f"{where}.reverse", lane.reverse)
    return Lane(start, end, limit, checks.text(f"{where}.door", lane.door), reverse=reverse)


class LaneGraph:
    """Nodes, and the lanes between them. It never changes, and any number of simulations can use it."""

    __slots__ = ("_lanes", "_nodes", "_places")

    def __init__(self, nodes: Iterable[Node], lanes: Iterable[Lane]) -> None:
        given = checks.listed("nodes", nodes), checks.listed("lanes", lanes)
        if not given[0]:
            raise InvalidValueError("A lane graph needs at least one node.")
        self._nodes = tuple(_checked_node(f"nodes[{index}]", node) for index, node in enumerate(given[0]))
        self._lanes = tuple(_checked_lane(f"lanes[{index}]", lane, self._nodes) for index, lane in enumerate(given[1]))
        self._places: dict[str, int] = {}
        for index, node in enumerate(self._nodes):
            if node.name and self._places.setdefault(node.name, index) != index:
                raise DuplicateNameError(f"Two nodes are called {node.name!r}.")

    @classmethod
    def _of(cls, nodes: Iterable[Node], lanes: Iterable[Lane]) -> LaneGraph:
        """From parts that are known to be sound."""
        graph = cls.__new__(cls)
        graph._nodes, graph._lanes = tuple(nodes), tuple(lanes)
        graph._places = {node.name: index for index, node in enumerate(graph._nodes) if node.name}
        return graph

    @classmethod
    def from_file(cls, path: checks.PathLike) -> LaneGraph:
        """Read one of Open-RMF's navigation graphs, such as ``nav_graphs/0.yaml``."""
        from .._models.nav_graph import read_nav_graph

        nodes, lanes = read_nav_graph(checks.paths("path", [path])[0])
        try:
            return cls(nodes, lanes)
        except FleetError as error:
            raise type(error)(f"{os.fspath(path)}: {error}") from None

    @classmethod
    def grid(cls, columns: int, rows: int, spacing: float, *, one_way: bool = False) -> LaneGraph:
        """A square grid from the origin along +x and +y, whose places are called ``<column>_<row>``.

        With `one_way`, the rim runs anticlockwise and the lines within it alternate, so every place can be reached.
        """
        least = 2 if checks.flag("one_way", one_way) else 1
        columns, rows = checks.whole("columns", columns, least, 10**6), checks.whole("rows", rows, least, 10**6)
        checks.whole("columns times rows", columns * rows, 1, 10**6)
        spacing = checks.number("spacing", spacing)
        nodes = [Node(x * spacing, y * spacing, f"{x}_{y}") for y in range(rows) for x in range(columns)]
        lanes = []
        for index in range(len(nodes)):
            y, x = divmod(index, columns)
            east, north = y % 2 == 0 and y < rows - 1, x % 2 == 1 or x == columns - 1
            for other, exists, onward in ((index + 1, x < columns - 1, east), (index + columns, y < rows - 1, north)):
                both = [Lane(index, other), Lane(other, index)] if exists else []
                lanes += both[not onward : 2 - onward] if one_way else both
        return cls(nodes, lanes)

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self._nodes

    @property
    def lanes(self) -> tuple[Lane, ...]:
        return self._lanes

    @property
    def places(self) -> dict[str, int]:
        """The index of each node that has a name."""
        return dict(self._places)

    def __repr__(self) -> str:
        return f"<LaneGraph of {len(self._nodes)} nodes and {len(self._lanes)} lanes>"
