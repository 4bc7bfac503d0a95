"""The simulation that the parameters ask for."""

import math
from collections.abc import Collection

from pybullet_fleet_core import Agent, SimObject, Simulation
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.traffic import LaneGraph

from .parameters import Parameters

_SET_BY_A_SCENARIO = ("timestep", "collision_margin", "collision_frequency", "blocked_timeout", "lane_clearance")
_BESIDE = 2.0
"""How far from a node, in metres, a robot of the world may stand and still join its graph from the start."""
_SAME_LEVEL = 1.0


def make_simulation(parameters: Parameters, given: Collection[str]) -> Simulation:
    """`given` names the parameters that were set, if only to their defaults."""
    if parameters.scenario:
        return _from_scenario(parameters, given)
    for name in ("robots", "duration"):
        if getattr(parameters, name):
            raise InvalidValueError(f"The parameter {name} changes a scenario, and the parameter scenario is not set.")
    sim = Simulation(
        timestep=parameters.timestep,
        backend=parameters.backend,
        collision_response=parameters.collision_response,
        threads=parameters.threads,
        seed=parameters.seed,
        collision_margin=parameters.collision_margin,
        collision_frequency=parameters.collision_frequency or None,
        blocked_timeout=parameters.blocked_timeout or None,
    )
    if parameters.world:
        SimObject.from_sdf(parameters.world, sim, resource_paths=parameters.resource_paths)
    _add_graphs(sim, [LaneGraph.from_file(path) for path in parameters.nav_graphs], parameters.lane_clearance or None)
    return sim


def _from_scenario(parameters: Parameters, given: Collection[str]) -> Simulation:
    # A node without a scenario starts sooner for not importing this.
    from pybullet_fleet_core.scenario import Scenario

    clashes = [name for name in ("world", "nav_graphs") if getattr(parameters, name)]
    clashes += [name for name in _SET_BY_A_SCENARIO if name in given]
    if clashes:
        raise InvalidValueError(
            f"The parameter scenario cannot be combined with {', '.join(clashes)}: the scenario's file decides that. "
            "Change it there, and leave it out of the node's arguments and parameters file."
        )
    scenario = Scenario.load(
        parameters.scenario,
        robots=parameters.robots or None,
        duration=parameters.duration or None,
        seed=parameters.seed if "seed" in given else None,
        collision_response=parameters.collision_response if "collision_response" in given else None,
        resource_paths=parameters.resource_paths,
    )
    return scenario.build(backend=parameters.backend, threads=parameters.threads)


def _add_graphs(sim: Simulation, graphs: list[LaneGraph], clearance: float | None) -> None:
    """Each robot joins the graph that has the nearest node, so that others keep clear of it while it is idle."""
    members: list[list[Agent]] = [[] for _ in graphs]
    levels = dict(sim.site.levels)
    for robot in sim.robots if graphs else ():
        distances = [_distance(robot, graph, levels) for graph in graphs]
        if min(distances) <= _BESIDE:
            members[distances.index(min(distances))].append(robot)
    for graph, robots in zip(graphs, members, strict=True):
        sim.traffic.add_graph(graph, robots, clearance=clearance)


def _distance(robot: Agent, graph: LaneGraph, levels: dict[str, float]) -> float:
    x, y, z = robot.pose.position
    nodes = (node for node in graph.nodes if abs(levels.get(node.level, 0.0) - z) <= _SAME_LEVEL)
    return min((math.hypot(node.x - x, node.y - y) for node in nodes), default=math.inf)
