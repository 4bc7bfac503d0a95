"""``/map``: the levels, and the graphs along which read-only robots are predicted to drive."""

import math

from rmf_building_map_msgs.msg import BuildingMap, Graph, GraphEdge

from pybullet_fleet_core import Event
from pybullet_fleet_core.errors import InvalidValueError

from ... import qos
from ...context import Context
from ...inlets import Inlet
from ...inventory import Things
from .part import Part
from .prediction import Lanes


class BuildingMapPart(Part):
    """Keeps the latest map.

    Attributes:
        graphs: The navigation graphs of each level, or None before the first map. A change gives a new object.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.graphs: dict[str, list[Lanes]] | None = None
        self._levels: dict[str, float] = {}
        self._inlet: Inlet | None = None
        self._restored = False
        context.sim.on_event("restored", self._on_restore)

    def listen(self) -> None:
        """Not before there is a sign of Open-RMF, since Nav2 has a topic of this name and another type."""
        if self._inlet is None:
            self._inlet = Inlet(self.context.node, BuildingMap, "/map", self._on_map, qos.LATCHED)

    def follow(self, things: Things) -> None:
        if things.has_devices:
            self.listen()
        if self._restored:
            # The map is sent only once, and the snapshot may be from before that.
            self._restored = False
            self._add_levels(self._levels)

    def _on_restore(self, event: Event) -> None:
        self._restored = True

    def _on_map(self, building: BuildingMap) -> None:
        levels = {level.name: level.elevation for level in building.levels}
        if not levels:
            raise InvalidValueError("The map has no levels.")
        for name, elevation in levels.items():
            if not (name and name.isprintable() and math.isfinite(elevation)):
                raise InvalidValueError(f"A level needs a name and a finite elevation, got {name!r} at {elevation}.")
        graphs = {level.name: [_lanes(graph) for graph in level.nav_graphs] for level in building.levels}
        self._add_levels(levels)
        self._levels = levels
        # A map server that starts again must not make the predictions start again.
        if graphs != self.graphs:
            self.graphs = graphs

    def _add_levels(self, levels: dict[str, float]) -> None:
        for name, elevation in levels.items():
            self.context.sim.site.add_level(name, elevation)


def _lanes(graph: Graph) -> Lanes:
    places = [complex(vertex.x, vertex.y) for vertex in graph.vertices]
    if not math.isfinite(sum(map(abs, places))):
        raise InvalidValueError(f"The graph {graph.name!r} has a vertex that is not finite.")
    exits: list[list[int]] = [[] for _ in places]
    for edge in graph.edges:
        if max(edge.v1_idx, edge.v2_idx) >= len(places):
            raise InvalidValueError(f"The graph {graph.name!r} has an edge to a vertex that it lacks.")
        if places[edge.v1_idx] != places[edge.v2_idx]:
            exits[edge.v1_idx].append(edge.v2_idx)
            if edge.edge_type == GraphEdge.EDGE_TYPE_BIDIRECTIONAL:
                exits[edge.v2_idx].append(edge.v1_idx)
    return Lanes(places, exits, {vertex.name: index for index, vertex in enumerate(graph.vertices)})
