"""The `Traffic` class."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from .._backends.parts import pose_model
from .._models.callers import callers_level
from .._models.lanes import Roadmap
from .._models.network import Network
from .._state.state import State
from .._state.table import SLOTCAR, Ints
from .._state.traffic import network_of, pack_roadmap, packed_roadmaps
from .._systems.traffic import deadlocks, gates, joining
from .._systems.traffic.deadlocks import Deadlock
from ..errors import FleetWarning, InvalidValueError, UnknownNameError, UnsupportedError
from . import checks, commands, extensions, planner
from .engine import Engine
from .group import Group
from .handles import Agent, SimObject, handles
from .journal import command
from .lane_graph import LaneGraph

_MARGIN = 0.1
_WITHOUT_ROBOTS = 1.0
_BESIDE, _SAME_LEVEL = 2.0, 1.0


def _clearance(state: State, rows: Ints) -> float:
    """Room for two of the widest of these robots to turn on the spot side by side."""
    radius = 0.0
    for key in np.unique(state.table.model[rows]).tolist():
        model = state.models[key]
        boxes = pose_model(model, False, np.zeros((1, len(model.movable_joints)))).bounds()
        corners = np.maximum(-boxes[:, :2], boxes[:, 3:5])
        radius = max(radius, float(np.hypot(*corners.T).max(initial=0.0)))
    return 2 * radius + _MARGIN if len(rows) else _WITHOUT_ROBOTS


def _roadmap(state: State, graph: LaneGraph, clearance: float) -> Roadmap:
    levels = list(dict.fromkeys(node.level for node in graph.nodes))
    for level in levels if len(levels) > 1 else ():
        if level not in state.site.levels:
            raise UnknownNameError.among("level", level, state.site.levels)
    lifts = {name: gates.lift_row(state, name) for name in dict.fromkeys(node.lift for node in graph.nodes) if name}
    doors = dict.fromkeys(lane.door for lane in graph.lanes if lane.door and lane.door not in state.site.doors)
    if absent := [*doors, *(name for name, row in lifts.items() if row < 0)]:
        message = f"The lane graph names doors or lifts that the simulation does not have: {', '.join(absent)}."
        warnings.warn(message, FleetWarning, stacklevel=callers_level())
    floors = {name: tuple(f.name for f in state.site.lifts[row].plan.floors) for name, row in lifts.items() if row >= 0}
    elevations = {level: state.site.levels.get(level, 0.0) for level in levels}
    return Roadmap(graph.nodes, graph.lanes, elevations, floors, clearance)


class Traffic:
    """The lane graphs of a simulation, and the rules that keep robots apart on them. Get it as `Simulation.traffic`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @command(repeatable=False)
    def add_graph(
        self, graph: LaneGraph, robots: Iterable[SimObject | str] = (), *, clearance: float | None = None
    ) -> None:
        """Add a graph, after the levels, doors and lifts that it names. Graphs that overlap share their space.

        Args:
            robots: These join it at their nearest node, so that others go round them or move them aside. Any other
                robot joins a graph with its first `GoToAction`.
            clearance: The least distance between the centres of two robots. By default it suits the widest of
                `robots`, or without any the widest in the simulation. Give it when cargo is wider.
        """
        state = self._engine.state
        if not isinstance(graph, LaneGraph):
            raise InvalidValueError(f"graph must be a LaneGraph, got {checks.brief(graph)}. See LaneGraph.from_file.")
        rows = Group(self._engine, robots)._rows
        commands.require_robots(state, rows)
        commands.require_mobile(state, rows)
        for row in rows.tolist():
            busy = row in state.queues or state.table.control[row] or state.table.velocity[row].any()
            if busy or (state.table.role[row] == SLOTCAR and state.site.orders[row].unfinished):
                raise UnsupportedError(f"{state.names[row]!r} is busy. A robot joins a lane graph while it is idle.")
        if clearance is None:
            clearance = _clearance(state, rows if len(rows) else np.flatnonzero(state.is_robot(np.arange(state.count))))
        roadmap = _roadmap(state, graph, checks.number("clearance", clearance, 0.01))
        network = network_of([*packed_roadmaps(state.traffic.network), pack_roadmap(roadmap)])
        nodes = self._nodes_of(network, rows)
        joining.leave(state, rows)
        commands.stop(state, rows)
        state.traffic.use(network)
        for row, node in zip(rows.tolist(), nodes, strict=True):
            joining.join(state, row, len(network.roadmaps) - 1, node)

    def robots_beside(self, graphs: Iterable[LaneGraph]) -> list[list[Agent]]:
        """For each graph, the robots to give to `add_graph`: those with their nearest node in it, within 2 m."""
        state, given = self._engine.state, checks.listed("graphs", graphs)
        for graph in given:
            if not isinstance(graph, LaneGraph):
                raise InvalidValueError(f"graphs must be LaneGraphs, got {checks.brief(graph)}.")
        members: list[list[Agent]] = [[] for _ in given]
        for robot in handles(self._engine, np.flatnonzero(state.is_robot(np.arange(state.count)))) if given else ():
            x, y, z = robot.pose.position
            near = (
                (math.hypot(node.x - x, node.y - y), index)
                for index, graph in enumerate(given)
                for node in graph.nodes
                if abs(state.site.levels.get(node.level, 0.0) - z) <= _SAME_LEVEL
            )
            distance, index = min(near, default=(math.inf, 0))
            if distance <= _BESIDE:
                members[index].append(cast("Agent", robot))
        return members

    def _nodes_of(self, network: Network, rows: Ints) -> list[int]:
        """Where robots would join the last graph of `network`."""
        state, graph, nodes = self._engine.state, len(network.roadmaps) - 1, []
        takers: dict[int, int] = {}
        for row in rows.tolist():
            nodes.append(node := network.nearest(graph, state.table.position[row]))
            if node < 0:
                raise InvalidValueError(f"The lane graph has no node on the level of {state.names[row]!r}.")
            beside = np.hypot(*(network.points[node] - state.table.position[row])[:2]) <= network.roadmaps[-1].clearance
            if beside and takers.setdefault(node, row) != row:
                names = f"{state.names[takers[node]]!r} and {state.names[row]!r}"
                raise InvalidValueError(f"{names} both stand at the node {network.describe(node)}, which takes one.")
        return nodes

    @property
    def graphs(self) -> list[LaneGraph]:
        """In the order in which they were added."""
        return [LaneGraph._of(each.nodes, each.lanes) for each in self._engine.state.traffic.network.roadmaps]

    @property
    def places(self) -> dict[str, tuple[float, float, float]]:
        """The position of each. Where several graphs have a name, it is that in the first."""
        network, found = self._engine.state.traffic.network, dict[str, tuple[float, float, float]]()
        for name, node in (place for places in network.places for place in places.items()):
            found.setdefault(name, (network.x[node], network.y[node], network.z[node]))
        return found

    @property
    def deadlocks(self) -> list[Deadlock]:
        """Those that there are now."""
        state = self._engine.state
        return [deadlocks.describe(state, record) for record in state.traffic.deadlocks]

    @property
    def deadlock_count(self) -> int:
        """How many have begun so far."""
        return self._engine.state.traffic.deadlock_count

    @command()
    def set_planner(
        self, plan: planner.Plan | None, *, state: dict[str, Any] | None = None, give_way: bool = True
    ) -> None:
        """Take routes from ``plan(request, state)``. None brings back the built-in routing.

        It is called when a robot has no route left, and when one is held up. It returns the nodes from
        ``request.start`` on, or None to leave the choice to the built-in routing. Reservations keep robots apart
        whatever it returns.

        Args:
            state: As for `Simulation.add_system`. A snapshot gets the function back as ``systems={"planner": plan}``.
            give_way: False turns priority inheritance off: no robot is moved aside or rerouted but by `plan`.
        """
        live, give_way = self._engine.state, checks.flag("give_way", give_way)
        if plan is None:
            live.services.pop(planner.NAME, None)
            live.traffic.stirred |= live.traffic.asking
            live.traffic.asking = set()
        else:
            extensions.require_declared(self._engine, "the planner", state)
            service = planner.Planner(checks.function("plan", plan), extensions.own_state("the planner", state))
            live.services[planner.NAME] = service
        live.traffic.planned, live.traffic.gives_way = plan is not None, give_way
