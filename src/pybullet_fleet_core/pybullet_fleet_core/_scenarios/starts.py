"""Where the robots that a scenario adds begin."""

from collections import Counter

import numpy as np

from .._facade.lane_graph import LaneGraph
from .._facade.simulation import Simulation
from .._models.description import Model
from .._models.proximity import strong_components
from ..geometry import Floats, Pose
from .loads import extent
from .roster import Group
from .source import Source, pose_of
from .worlds import World, links

_GAP = 0.1


def _on_nodes(world: World, graph: int, nodes: list[int], model: Model) -> list[Pose]:
    """Standing on the floor, and facing along a lane that leaves."""
    points, exits = world.points[graph], {lane.start: lane.end for lane in reversed(world.graphs[graph].lanes)}
    poses = []
    for node in nodes:
        (x, y, z), ahead = points[node], points[exits.get(node, node)]
        poses.append(Pose.from_xyz(x, y, z + extent(model).rise, float(np.arctan2(ahead[1] - y, ahead[0] - x))))
    return poses


def given(source: Source, world: World, group: Group, model: Model) -> list[Pose]:
    starts, graph, poses = group.spec["start"], group.spec["graph"], []
    places = world.graphs[graph].places if world.graphs else {}
    if group.count > len(starts):
        message = f"{group.count} robots need as many starts, and this lists {len(starts)}. Add some, or leave it out."
        raise source.error((*group.keys, "start"), message)
    for index, start in enumerate(starts):
        if isinstance(start, str):
            source.require((*group.keys, "start", index), "place of its graph", start, places)
    named = iter(
        _on_nodes(world, graph, [places[each] for each in starts if isinstance(each, str)], model) if places else ()
    )
    for start in starts[: group.count]:
        poses.append(next(named) if isinstance(start, str) else pose_of(start))
    return poses


def _candidates(graph: LaneGraph, parking: list[str], random: np.random.Generator) -> list[int]:
    """The nodes of one connected part: parking places first, then other places, and none in a lift or a doorway."""
    parts = strong_components(len(graph.nodes), np.array(links(graph), dtype=np.int64).reshape(-1, 2))
    places, nodes = graph.places, graph.nodes
    preferred = {places[name] for name in parking}
    ((part, _),) = Counter([parts[node] for node in sorted(preferred)] or parts).most_common(1)
    doorways = {node for lane in graph.lanes if lane.door for node in (lane.start, lane.end) if not nodes[node].name}
    shuffled = random.permutation(len(nodes)).tolist()
    found = [node for node in shuffled if parts[node] == part and not nodes[node].lift and node not in doorways]
    return sorted(found, key=lambda node: (node not in preferred, not nodes[node].name))


def spread(
    source: Source, sim: Simulation, world: World, group: Group, model: Model, random: np.random.Generator
) -> list[Pose]:
    """On nodes that are clear of each other, and of the robots and loose objects that there are."""
    if not world.graphs:
        raise source.error(group.keys, "in a world without lanes, a fleet needs 'start'.")
    state, graph, radius = sim._engine.state, group.spec["graph"], extent(model).radius
    points = np.array(world.points[graph])
    by_x = points[:, 0].argsort()
    xs, blocked = points[by_x, 0], np.zeros(len(points), dtype=np.bool_)

    def block(position: Floats, other: float) -> None:
        reach = max(radius + other + _GAP, group.spec.get("clearance", 0.0))
        near = by_x[slice(*xs.searchsorted([position[0] - reach, position[0] + reach]))]
        blocked[near[np.square(points[near] - position).sum(axis=1) < reach**2]] = True

    loose = (state.rows[name] for name in world.objects.keys() - world.racks.values())
    for row in (*(robot._row for robot in sim.robots), *loose):
        block(state.table.position[row], extent(state.model_of(row)).radius)
    nodes: list[int] = []
    for node in _candidates(world.graphs[graph], group.parking, random):
        if not blocked[node] and len(nodes) < group.count:
            nodes.append(node)
            block(points[node], radius)
    if len(nodes) < group.count:
        message = f"the lanes have room to start {len(nodes)} of these {group.count} robots."
        raise source.error((*group.keys, "count"), message)
    return _on_nodes(world, graph, nodes, model)
