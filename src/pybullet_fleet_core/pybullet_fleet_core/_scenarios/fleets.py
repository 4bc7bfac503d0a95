"""A scenario's fleets: how many robots each has, where they start, and their limits and batteries."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._facade import spawning
from .._facade.simulation import Simulation
from .._models.description import Model
from .._models.yaml_files import Keys
from .._state.table import DIFFERENTIAL, OMNI, Ints
from ..geometry import Floats, Pose
from .loads import extent
from .orders import STARTS
from .source import Source, pose_of
from .worlds import World, reachable

_LIMITS = ("max_speed", "max_accel", "max_angular_speed", "max_angular_accel")
_GAP = 0.1
_HOUR = 3600.0


@dataclass
class Group:
    """A fleet while it is being built."""

    keys: Keys
    spec: dict[str, Any]
    count: int
    rows: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    parking: list[str] = field(default_factory=list)
    places: dict[str, None] = field(default_factory=dict)
    """Those that its robots can reach and leave."""

    @property
    def name(self) -> str:
        return str(self.spec["name"])


def size_fleets(source: Source, robots: int | None) -> list[Group]:
    """With `robots` in all, the fleets that have a count share what the others leave, in the ratio of their counts."""
    groups: list[Group] = []
    for index, spec in enumerate(source.data["fleets"]):
        keys = ("fleets", index)
        if any(group.name == spec["name"] for group in groups):
            raise source.error((*keys, "name"), f"there is a fleet called {spec['name']!r} already.")
        if source.one_of(keys, ("model", "robots")) == "robots":
            source.refuse(keys, ["count", "start"], "these robots are in the world already")
        elif "count" not in spec and "start" not in spec:
            raise source.error(keys, "a fleet with a model needs 'count' or 'start'.")
        if "tree" in spec:
            source.refuse(keys, ["parking"], "robots with a tree go only where it sends them")
        groups.append(Group(keys, spec, spec.get("count") or len(spec.get("robots") or spec["start"])))
    if robots is not None and robots != sum(group.count for group in groups):
        counted = [group for group in groups if "count" in group.spec]
        fixed = sum(group.count for group in groups if "count" not in group.spec)
        if not counted:
            message = f"{robots} robots were asked for, but no fleet has a 'count' to change: the file lists {fixed}."
            raise source.error(("fleets",), message)
        if robots < fixed + len(counted):
            raise source.error(
                ("fleets",),
                f"these fleets need at least {fixed + len(counted)} robots, not {robots}: "
                f"{fixed} that the file lists, and one for each fleet with a 'count'.",
            )
        left, weight = robots - fixed, sum(group.count for group in counted)
        for number, group in enumerate(sorted(counted, key=lambda group: group.count)):
            share = min(max(1, round(left * group.count / weight)), left - (len(counted) - 1 - number))
            left, weight, group.count = left - share, weight - group.count, share
    return groups


def add_fleets(source: Source, sim: Simulation, world: World, groups: list[Group], seed: int) -> None:
    """Robots whose start is given come first, so that the others can keep clear of them."""
    for index, group in sorted(enumerate(groups), key=lambda each: not {"start", "robots"} & each[1].spec.keys()):
        keys, spec = group.keys, group.spec
        random = np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(STARTS, index))))
        if spec["graph"] >= len(world.graphs) and (world.graphs or spec["graph"] or "tree" not in spec):
            have = f"has only {len(world.graphs)}, counted from 0" if world.graphs else "has none"
            raise source.error((*keys, "graph"), f"this fleet needs lane graph {spec['graph']}, and the world {have}.")
        places = world.graphs[spec["graph"]].places if world.graphs else {}
        if "parking" in spec:
            group.parking = source.places((*keys, "parking"), places, "place of its graph")
        elif "tree" not in spec and carries_racks(source, group):
            group.parking = [place for place in world.racks if place in places]
        if "robots" in spec:
            group.rows = _adopt(source, sim, group, groups)
        else:
            group.rows = _spawn(source, sim, world, group, random)
        if "tree" not in spec and any(sim._engine.state.model_of(row).is_anchored for row in group.rows.tolist()):
            raise source.error(keys, "these robots are fixed to the floor, so they take no orders. Give them a 'tree'.")
        _set_limits(sim, group)
        _set_battery(source, sim, group, random)
        if world.graphs and "tree" not in spec:
            _find_places(source, sim, world, group)


def streams_for(source: Source, group: Group) -> list[dict[str, Any]]:
    """The streams of orders that the file does not give to another fleet."""
    return [each for each in source.data["orders"] if each.get("fleet", group.name) == group.name]


def carries_racks(source: Source, group: Group) -> bool:
    return any(stream["kind"] == "goods_to_person" for stream in streams_for(source, group))


def _adopt(source: Source, sim: Simulation, group: Group, groups: list[Group]) -> Ints:
    state, rows = sim._engine.state, list[int]()
    taken = {row for other in groups for row in other.rows.tolist()}
    known = [robot.name for robot in sim.robots]
    for index, name in enumerate(group.spec["robots"]):
        source.require((*group.keys, "robots", index), "robot in the world", name, known)
        if state.rows[name] in taken or state.rows[name] in rows:
            raise source.error((*group.keys, "robots", index), f"the robot {name!r} is in a fleet already.")
        rows.append(state.rows[name])
    return np.array(rows, dtype=np.int64)


def _spawn(source: Source, sim: Simulation, world: World, group: Group, random: np.random.Generator) -> Ints:
    with source.blame(*group.keys, "model"):
        model = spawning.find_model(sim._engine.state, source.model(group.spec["model"]), [*source.folders], True)
    poses = (
        _given(source, world, group, model)
        if "start" in group.spec
        else _spread(source, sim, world, group, model, random)
    )
    names = [f"{group.name}_{number}" for number in range(group.count)]
    with source.blame(*group.keys):
        return spawning.add(sim._engine, model, poses, names, "3d", spawning.drive_of(model, None, None, {}), True)


def _on_nodes(world: World, graph: int, nodes: list[int], model: Model) -> list[Pose]:
    """Standing on the floor, and facing along a lane that leaves."""
    points, exits = world.points[graph], {lane.start: lane.end for lane in reversed(world.graphs[graph].lanes)}
    poses = []
    for node in nodes:
        (x, y, z), ahead = points[node], points[exits.get(node, node)]
        poses.append(Pose.from_xyz(x, y, z + extent(model).rise, float(np.arctan2(ahead[1] - y, ahead[0] - x))))
    return poses


def _given(source: Source, world: World, group: Group, model: Model) -> list[Pose]:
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


def _spread(
    source: Source, sim: Simulation, world: World, group: Group, model: Model, random: np.random.Generator
) -> list[Pose]:
    if not world.graphs:
        raise source.error(group.keys, "in a world without lanes, a fleet needs 'start'.")
    state, graph, points = (
        sim._engine.state,
        world.graphs[group.spec["graph"]],
        np.array(world.points[group.spec["graph"]]),
    )
    parking, radius = set(group.parking), extent(model).radius
    doorways = {node for lane in graph.lanes if lane.door for node in (lane.start, lane.end)}
    order = [
        node
        for node in random.permutation(len(points)).tolist()
        if not graph.nodes[node].lift and (graph.nodes[node].name or node not in doorways)
    ]
    order.sort(key=lambda node: (graph.nodes[node].name not in parking, not graph.nodes[node].name))
    blocked = np.zeros(len(points), dtype=np.bool_)

    def block(position: Floats, other: float) -> None:
        blocked[
            np.square(points - position).sum(axis=1) < max(radius + other + _GAP, group.spec.get("clearance", 0)) ** 2
        ] = True

    racks = set(world.racks.values())
    for row in [
        *(robot._row for robot in sim.robots),
        *(state.rows[each] for each in world.objects if each not in racks),
    ]:
        block(state.table.position[row], extent(state.model_of(row)).radius)
    nodes: list[int] = []
    for node in order:
        if not blocked[node] and len(nodes) < group.count:
            nodes.append(node)
            block(points[node], radius)
    if len(nodes) < group.count:
        raise source.error(
            (*group.keys, "count"), f"the lanes have room to start {len(nodes)} of these {group.count} robots."
        )
    return _on_nodes(world, group.spec["graph"], nodes, model)


def _set_limits(sim: Simulation, group: Group) -> None:
    table, rows = sim._engine.state.table, group.rows
    for name, value in group.spec["limits"].items():
        table.limits[rows, _LIMITS.index(name)] = value
    if "drive" in group.spec:
        table.drive[rows] = DIFFERENTIAL if group.spec["drive"] == "differential" else OMNI


def _set_battery(source: Source, sim: Simulation, group: Group, random: np.random.Generator) -> None:
    state, rows, spec = sim._engine.state, group.rows, group.spec["battery"]
    battery = state.table.battery[rows]
    if spec and not battery[:, 0].all():
        name = state.names[rows[battery[:, 0].argmin()]]
        raise source.error((*group.keys, "battery"), f"{name!r} has no battery: its model lacks the slotcar plugin.")
    if spec.keys() & {"capacity", "charge_power"}:
        power = spec.get("charge_power", battery[:, 0] * battery[:, 1])
        battery[:, 0] = spec["capacity"] * _HOUR if "capacity" in spec else battery[:, 0]
        battery[:, 1] = power / battery[:, 0]
    battery[:, 2] = spec.get("idle_power", battery[:, 2])
    state.table.battery[rows] = battery
    if "initial" in spec:
        low, high = np.broadcast_to(spec["initial"], 2).tolist()
        state.table.charge[rows] = low + (high - low) * (random.permutation(len(rows)) + 0.5) / len(rows)


def _find_places(source: Source, sim: Simulation, world: World, group: Group) -> None:
    state, graph, points = (
        sim._engine.state,
        world.graphs[group.spec["graph"]],
        np.array(world.points[group.spec["graph"]]),
    )
    nodes = [int(np.square(points - position).sum(axis=1).argmin()) for position in state.table.position[group.rows]]
    found = reachable(graph, nodes[0])
    for row, node in zip(group.rows.tolist(), nodes, strict=True):
        if node not in found:
            names = f"{state.names[group.rows[0]]!r} and {state.names[row]!r}"
            raise source.error(group.keys, f"no lanes lead there and back between {names}. Make them two fleets.")
    group.places = dict.fromkeys(name for name, node in graph.places.items() if node in found)
    if "parking" in group.spec and (lost := [place for place in group.parking if place not in group.places]):
        raise source.error((*group.keys, "parking"), f"no lanes take this fleet to {lost[0]!r} and back.")
    group.parking = [place for place in group.parking if place in group.places]
