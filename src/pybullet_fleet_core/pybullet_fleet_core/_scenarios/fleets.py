"""A scenario's fleets: adding or adopting their robots, with limits, batteries and lidars."""

from typing import Any

import numpy as np

from .._facade import lidars, spawning
from .._facade.simulation import Simulation
from .._models.lidar import Lidar
from .._state.table import DIFFERENTIAL, OMNI, Ints
from ..geometry import Pose
from . import starts
from .dynamics import require_physics, set_body
from .orders import STARTS
from .roster import Group
from .source import Source
from .worlds import World, nearest_points, reachable

_LIMITS = ("max_speed", "max_accel", "max_angular_speed", "max_angular_accel")
_HOUR = 3600.0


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
        elif "tree" not in spec and _carries_racks(source, group):
            group.parking = [place for place in world.racks if place in places]
        if "robots" in spec:
            group.rows = _adopt(source, sim, group, groups)
        else:
            group.rows = _spawn(source, sim, world, group, random)
        if "tree" not in spec and any(sim._engine.state.model_of(row).is_anchored for row in group.rows.tolist()):
            raise source.error(keys, "these robots are fixed to the floor, so they take no orders. Give them a 'tree'.")
        _set_limits(sim, group)
        require_physics(source, keys, spec)
        set_body(source, sim, keys, spec, [sim._engine.state.names[row] for row in group.rows.tolist()])
        _set_battery(source, sim, group, random)
        _add_lidars(source, sim, group)
        if world.graphs and "tree" not in spec:
            _find_places(source, sim, world, group)


def _streams_for(source: Source, group: Group) -> list[dict[str, Any]]:
    """The streams of orders that the file does not give to another fleet."""
    return [each for each in source.data["orders"] if each.get("fleet", group.name) == group.name]


def _carries_racks(source: Source, group: Group) -> bool:
    return any(stream["kind"] == "goods_to_person" for stream in _streams_for(source, group))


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
    if "start" in group.spec:
        poses = starts.given(source, world, group, model)
    else:
        poses = starts.spread(source, sim, world, group, model, random)
    names = [f"{group.name}_{number}" for number in range(group.count)]
    with source.blame(*group.keys):
        return spawning.add(sim._engine, model, poses, names, "3d", spawning.drive_of(model, None, None, {}), True)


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


def _add_lidars(source: Source, sim: Simulation, group: Group) -> None:
    for index, spec in enumerate(group.spec.get("lidars", ())):
        fields = dict(spec)
        pose = Pose.from_euler(fields.pop("position"), fields.pop("rpy", (0, 0, 0)))
        with source.blame(*group.keys, "lidars", index):
            lidar = Lidar(pose=pose, **fields)
            for row in group.rows.tolist():
                lidars.add_lidar(sim._engine.state, row, lidar)


def _find_places(source: Source, sim: Simulation, world: World, group: Group) -> None:
    state, graph = sim._engine.state, world.graphs[group.spec["graph"]]
    nodes = nearest_points(world.points[group.spec["graph"]], state.table.position[group.rows])
    found = reachable(graph, nodes[0])
    for row, node in zip(group.rows.tolist(), nodes, strict=True):
        if node not in found:
            names = f"{state.names[group.rows[0]]!r} and {state.names[row]!r}"
            raise source.error(group.keys, f"no lanes lead there and back between {names}. Make them two fleets.")
    group.places = dict.fromkeys(name for name, node in graph.places.items() if node in found)
    if "parking" in group.spec and (lost := [place for place in group.parking if place not in group.places]):
        raise source.error((*group.keys, "parking"), f"no lanes take this fleet to {lost[0]!r} and back.")
    group.parking = [place for place in group.parking if place in group.places]
