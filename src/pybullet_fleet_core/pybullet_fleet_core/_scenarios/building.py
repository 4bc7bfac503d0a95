"""From a scenario's file to a simulation that runs it. Whatever can be wrong with the file shows here."""

import math
from typing import Any

from .._facade.simulation import Simulation
from .._models.description import Model
from .._models.yaml_files import Keys
from .bystanders import warn_of_bystanders
from .crew import Step, Worker
from .desk import Desk
from .dynamics import configure, new_simulation
from .faults import plan_faults
from .fleets import add_fleets
from .jobs import SERVICE
from .loads import extent, lifts, width_of
from .orders import open_books
from .plan import Fleet, Plan, Stream
from .roster import Group, size_fleets
from .service import ScenarioService
from .source import Source
from .stock import open_pools
from .streams import plan_streams
from .worlds import AT_PLACE, World, build_world, nearest_points, scatter_objects

_ROBOT_MARGIN = 0.1


def compile_scenario(source: Source, robots: int | None, profile: str | None = None) -> tuple[Plan, bytes]:
    """The plan, and a snapshot of the run at its start."""
    data, settings = source.data, source.data["settings"]
    if data["charging"]["until"] <= data["charging"]["below"]:
        raise source.error(("charging",), "'until' must be more than 'below', or robots would never leave a charger.")
    sim, groups = new_simulation(source, profile), size_fleets(source, robots)
    state = sim._engine.state
    total = sum(group.count for group in groups)
    world = build_world(source, sim, total)
    configure(source, sim, profile)
    add_fleets(source, sim, world, groups, settings["seed"])
    scatter_objects(source, sim, world, total)
    index_of = {name: index for index, name in enumerate(world.places)}
    streams, loads = plan_streams(source, sim, world, groups, index_of)
    _add_graphs(source, sim, world, groups, list(zip(streams, loads, strict=True)))
    warn_of_bystanders(source, sim, world, groups)
    plan = Plan(
        data.get("name", source.path.stem),
        settings["seed"],
        state.ticks(settings["duration"]),
        list(world.places),
        list(world.places.values()),
        [_fleet(world, group, index_of) for group in groups],
        streams,
        {index_of[place]: rack for place, rack in world.racks.items()},
        {index_of[place]: station for place, station in world.stations.items()},
        world.outlets,
        data["dispatch"]["rule"],
        state.ticks(data["dispatch"]["interval"]),
        data["charging"]["below"],
        data["charging"]["until"],
        plan_faults(source, sim),
    )
    pools = open_pools(sim, plan, loads, [group.count for group in groups])
    workers = _workers(sim, plan, groups)
    state.services[SERVICE] = ScenarioService(state, plan, workers, open_books(plan), pools, Desk())
    for group in groups:
        _attach_trees(source, sim, group)
    start = sim.snapshot()
    _refuse_overlaps(source, sim, world, groups)
    return plan, start


def _fleet(world: World, group: Group, index_of: dict[str, int]) -> Fleet:
    chargers = [index_of[place] for place in world.chargers if place in group.places]
    return Fleet(group.name, "tree" in group.spec, [index_of[place] for place in group.parking], chargers)


def _add_graphs(
    source: Source, sim: Simulation, world: World, groups: list[Group], loads: list[tuple[Stream, Model | None]]
) -> None:
    state = sim._engine.state
    for number, graph in enumerate(world.graphs):
        fleets = {index: group for index, group in enumerate(groups) if group.spec["graph"] == number}
        rows = [row for group in fleets.values() for row in group.rows.tolist() if not state.model_of(row).is_anchored]
        given = [group.spec["clearance"] for group in fleets.values() if "clearance" in group.spec]
        widths = [2 * extent(state.model_of(row)).radius + _ROBOT_MARGIN for row in rows]
        carried = [load for stream, load in loads if load is not None and fleets.keys() & stream.fleets]
        if not loads and world.racks and world.stations:
            # All its orders will be submitted, and any may be for a rack.
            rack = state.model_of(state.rows[next(iter(world.racks.values()))])
            carried += [rack for model in dict.fromkeys(map(state.model_of, rows)) if lifts(model, rack)]
        widths += map(width_of, carried)
        with source.blame(
            *next(((*group.keys, "start") for group in fleets.values()), ("world", "nav_graphs", number))
        ):
            clearance = max(given or widths, default=None)
            sim.traffic.add_graph(graph, [state.names[row] for row in rows], clearance=clearance)


def _workers(sim: Simulation, plan: Plan, groups: list[Group]) -> list[Worker]:
    """One that starts on a parking place has the claim on it."""
    state, workers, claimed = sim._engine.state, list[Worker](), set()
    for number, (fleet, group) in enumerate(zip(plan.fleets, groups, strict=True)):
        positions = state.table.position[group.rows]
        nearest = nearest_points([plan.points[place] for place in fleet.parking], positions) if fleet.parking else []
        for index, row in enumerate(group.rows.tolist()):
            step = Step.OFF if fleet.has_tree else Step.REST
            workers.append(Worker(len(workers), state.names[row], row, state.table.generation.item(row), number, step))
            place = fleet.parking[nearest[index]] if nearest else None
            if (
                place is not None
                and place not in claimed
                and math.dist(plan.points[place], positions[index]) < AT_PLACE
            ):
                workers[-1].place = place
                claimed.add(place)
    return workers


def _attach_trees(source: Source, sim: Simulation, group: Group) -> None:
    if "tree" not in group.spec:
        return
    # py_trees takes longer to import than a small scenario takes to load.
    from .._trees.attaching import attach
    from .._trees.values import SpecError

    for row in group.rows.tolist():
        robot: Any = sim[sim._engine.state.names[row]]
        try:
            attach(robot, group.spec["tree"])
        except SpecError as error:
            raise source.error((*group.keys, "tree", *error.path), error.reason) from None


def _refuse_overlaps(source: Source, sim: Simulation, world: World, groups: list[Group]) -> None:
    """It takes a step, so `sim` is of no use afterwards. What the world's own file has overlap is its affair."""
    state, added = sim._engine.state, dict[str, Keys](world.objects)
    for group in groups:
        added.update({state.names[row]: (*group.keys, "start") for row in group.rows.tolist() if "model" in group.spec})
    state.services.clear()
    if sim.physics is not None:
        sim.physics.use_profile(island_threads=1)
    sim.step()
    if sim.physics is not None:
        sim.physics.close()
    for first, second in sim.collisions:
        if keys := added.get(first) or added.get(second):
            raise source.error(keys, f"{first!r} and {second!r} touch at the start.")
