"""A scenario's world and equipment, put into a simulation."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._facade import spawning
from .._facade.handles import SimObject
from .._facade.lane_graph import LaneGraph
from .._facade.simulation import Simulation
from .._models import resolve_environment
from .._models.builtin import MODELS
from .._models.description import Vector
from .._models.equipment import Charger
from .._models.yaml_files import Keys
from ..geometry import Floats
from .floor import Floor, size_for
from .objects import add_object, check_object
from .plan import Station
from .source import Source
from .yard import lay_out

RACK = "rack"
AT_PLACE = 0.25
"""Within this many metres, something is at a place. A charger reaches a little farther."""
_MOST_CELLS = 1_000_000
_GENERATED = ("world", "goods_to_person")


@dataclass
class World:
    """All names are those of places."""

    graphs: list[LaneGraph] = field(default_factory=list)
    points: list[list[Vector]] = field(default_factory=list)
    """Of each graph's nodes."""
    places: dict[str, Vector] = field(default_factory=dict)
    chargers: list[str] = field(default_factory=list)
    racks: dict[str, str] = field(default_factory=dict)
    """The name of the rack on each."""
    stations: dict[str, Station] = field(default_factory=dict)
    outlets: list[str] = field(default_factory=list)
    objects: dict[str, Keys] = field(default_factory=dict)
    """By name, where the file asks for each object that can move."""


def build_world(source: Source, sim: Simulation, robots: int) -> World:
    """Add all but the robots and the lane graphs, which need each other."""
    spec, world = source.data["world"], World()
    generated: dict[str, list[Any]] = defaultdict(list)
    lanes = [key for key in ("nav_graphs", "grid", "goods_to_person", "yard") if key in spec]
    if len(lanes) > 1:
        source.one_of(("world",), lanes)
    folders = []
    if "goods_to_person" in spec:
        source.refuse(("world",), ["file"], "goods_to_person makes a building of its own")
        floor = _floor(source, robots)
        world.graphs, generated = [floor.graph], floor.equipment
    elif "yard" in spec:
        source.refuse(("world",), ["file"], "yard makes a building of its own")
        with source.blame("world", "yard"):
            graph, generated["objects"] = lay_out(spec["yard"], robots)
        world.graphs = [graph]
    elif "file" in spec:
        with source.blame("world", "file"):
            file = resolve_environment(source.model(spec["file"]), source.folders)
            SimObject.from_sdf(file, sim, source.folders)
        folders = [file.parent]
    if "grid" in spec:
        with source.blame("world", "grid"):
            world.graphs = [LaneGraph.grid(**spec["grid"])]
    for index, path in enumerate(spec.get("nav_graphs", ())):
        with source.blame("world", "nav_graphs", index):
            world.graphs.append(LaneGraph.from_file(source.find(path, *folders)))
    _locate_places(source, sim, world)
    _add_chargers(source, sim, world)
    _add_racks(source, sim, world, generated["racks"])

    def entries(key: str) -> list[tuple[Keys, dict[str, Any]]]:
        own = [(("equipment", key, index), each) for index, each in enumerate(source.data["equipment"][key])]
        return [*((_GENERATED, each) for each in generated[key]), *own]

    for keys, each in entries("objects"):
        if keys != _GENERATED:
            check_object(source, keys, each)
        if "scatter" not in each:
            world.objects.update(dict.fromkeys(add_object(source, sim, world.places, keys, each), keys))
    feeds = _add_conveyors(source, sim, entries("conveyors"))
    for keys, each in entries("stations"):
        _add_station(source, world, keys, each, feeds)
    return world


def scatter_objects(source: Source, sim: Simulation, world: World, robots: int) -> None:
    """After the robots, which can start only on nodes."""
    for index, spec in enumerate(source.data["equipment"]["objects"]):
        if "scatter" in spec:
            keys = ("equipment", "objects", index)
            world.objects.update(dict.fromkeys(add_object(source, sim, world.places, keys, spec, robots), keys))


def _floor(source: Source, robots: int) -> Floor:
    spec = source.data["world"]["goods_to_person"]
    size = size_for(spec, robots)
    floor = f"A floor of {size.columns} by {size.rows} blocks"
    if size.cells > _MOST_CELLS:
        raise source.error(
            _GENERATED, f"{floor} is too large: it has {size.cells:,} cells, and {_MOST_CELLS:,} are the most."
        )
    if size.stations > size.station_sites:
        message = f"{floor} has room for {size.station_sites} stations, not {size.stations}. Give it more columns."
        raise source.error((*_GENERATED, "stations"), message)
    if size.chargers >= size.cells:
        message = f"{floor} has {size.cells} cells, so {size.chargers} chargers would leave none for a rack."
        raise source.error((*_GENERATED, "chargers"), message)
    if robots > size.cells - size.chargers:
        raise source.error(
            (*_GENERATED, "columns"),
            f"{floor} has room for {size.cells - size.chargers} robots, one under each rack, not for {robots}. "
            "Make it larger, or leave out columns and rows so that it grows with the fleet.",
        )
    return Floor(size, spec["spacing"], spec["conveyor_speed"])


def _locate_places(source: Source, sim: Simulation, world: World) -> None:
    levels = sim.site.levels
    for index, graph in enumerate(world.graphs):
        named = dict.fromkeys(node.level for node in graph.nodes)
        for level in named if len(named) > 1 else ():
            source.require(("world", "nav_graphs", index), "level of the world", level, levels)
        world.points.append([(node.x, node.y, levels.get(node.level, 0.0)) for node in graph.nodes])
        for name, node in graph.places.items():
            world.places.setdefault(name, world.points[-1][node])


def _add_chargers(source: Source, sim: Simulation, world: World) -> None:
    """A place has a charger if the world, a graph or the file says so."""
    marked = {node.name for graph in world.graphs for node in graph.nodes if node.charger}
    if "chargers" in source.data["equipment"]:
        marked.update(source.places(("equipment", "chargers"), world.places))
    present, new = np.array(list(sim.site.chargers.values())).reshape(-1, 3), []
    for name, (x, y, z) in world.places.items():
        if len(present) and np.linalg.norm(present - (x, y, z), axis=1).min() < AT_PLACE:
            world.chargers.append(name)
        elif name in marked:
            world.chargers.append(name)
            new.append((name, Charger(x, y, z=z)))
    spawning.add_to_site(sim._engine.state, chargers=new)


def _add_racks(source: Source, sim: Simulation, world: World, generated: list[str]) -> None:
    keys: Keys = _GENERATED
    places = generated
    if "racks" in source.data["equipment"]:
        keys = ("equipment", "racks")
        if generated:
            source.refuse(("equipment",), ["racks"], "goods_to_person places its own racks")
        places = source.places(keys, world.places)
    if both := sorted(set(places) & set(world.chargers)):
        raise source.error(keys, f"the place {both[0]!r} cannot have both a rack and a charger.")
    for index, graph in enumerate(() if generated else world.graphs):
        # A loaded robot cannot pass under a rack.
        stored = set(places)
        nodes = (replace(node, private=True) if node.name in stored else node for node in graph.nodes)
        world.graphs[index] = LaneGraph(nodes, graph.lanes) if stored else graph
    world.racks = {place: f"{RACK}_{place.removeprefix('cell_') if generated else place}" for place in places}
    if places:
        with source.blame(*keys):
            sim.add_objects(MODELS / RACK, np.array([world.places[at] for at in places]), names=world.racks.values())
        world.objects.update(dict.fromkeys(world.racks.values(), keys))


def _add_conveyors(source: Source, sim: Simulation, entries: list[tuple[Keys, dict[str, Any]]]) -> dict[str, str]:
    """Returns what each conveyor feeds, or an empty name."""
    feeds = {spec["name"]: spec.get("feeds", "") for _, spec in entries}
    for keys, spec in entries:
        if "feeds" in spec:
            source.require((*keys, "feeds"), "conveyor", spec["feeds"], feeds)
    added = {""}
    while entries:
        # A conveyor can feed only one that is there.
        if not (ready := [entry for entry in entries if entry[1].get("feeds", "") in added]):
            raise source.error((*entries[0][0], "feeds"), "this conveyor leads into a loop, which no item could leave.")
        entries = [entry for entry in entries if entry[1].get("feeds", "") not in added]
        for keys, spec in ready:
            with source.blame(*keys):
                sim.site.add_conveyor(**spec)
            added.add(spec["name"])
    return feeds


def _add_station(source: Source, world: World, keys: Keys, spec: dict[str, Any], feeds: dict[str, str]) -> None:
    place, conveyor = spec["place"], spec.get("conveyor", "")
    source.require((*keys, "place"), "place", place, world.places)
    if place in world.stations or place in world.racks or place in world.chargers:
        raise source.error((*keys, "place"), f"the place {place!r} has a station, a rack or a charger already.")
    world.stations[place] = Station(spec["queue"] + 1, conveyor)
    if conveyor:
        source.require((*keys, "conveyor"), "conveyor", conveyor, feeds)
        while feeds[conveyor]:
            conveyor = feeds[conveyor]
        if conveyor not in world.outlets:
            world.outlets.append(conveyor)


def nearest_points(points: list[Vector], positions: Floats) -> list[int]:
    """For each position, the index of the closest point. Most robots start exactly on one, which needs no search."""
    exact, array = {point: index for index, point in enumerate(points)}, np.array(points)
    return [
        exact[x, y, z] if (x, y, z) in exact else int(np.square(array - (x, y, z)).sum(axis=1).argmin())
        for x, y, z in positions.tolist()
    ]


def links(graph: LaneGraph) -> list[tuple[int, int]]:
    """The start and the end of each lane, and of each ride in a lift."""
    cabins = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        if node.lift:
            cabins[node.lift].append(index)
    rides = (pair for nodes in cabins.values() for pair in itertools.permutations(nodes, 2))
    return [*((lane.start, lane.end) for lane in graph.lanes), *rides]


def reachable(graph: LaneGraph, start: int) -> set[int]:
    """The nodes that a robot can drive to from `start` and come back from."""

    def flood(pairs: list[tuple[int, int]]) -> set[int]:
        exits = defaultdict(list)
        for a, b in pairs:
            exits[a].append(b)
        found, frontier = {start}, [start]
        for node in frontier:
            new = [other for other in exits[node] if other not in found]
            found.update(new)
            frontier += [other for other in new if not graph.nodes[other].private]
        return found

    forwards = links(graph)
    return flood(forwards) & flood([(b, a) for a, b in forwards])
