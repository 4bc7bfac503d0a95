"""Users' own route planners."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast
from weakref import WeakKeyDictionary

import numpy as np

from .._models.network import Network
from .._state.packing import from_plain, to_plain
from .._state.state import State
from .._systems import actions
from .._systems.traffic import reservations, trips
from ..errors import ErrorCode, InvalidValueError, SnapshotError
from . import checks, services
from .engine import Engine
from .handles import Agent, handles
from .lane_graph import LaneGraph

if TYPE_CHECKING:
    from .simulation import Simulation

NAME = "planner"
Plan: TypeAlias = Callable[["RouteRequest", Any], Sequence[int] | None]

_graphs: WeakKeyDictionary[Network, list[LaneGraph]] = WeakKeyDictionary()


class RouteRequest:
    """What a planner is asked. It is valid during that call.

    Attributes:
        robot: The one that needs a route.
        graph: Its graph, with further nodes along the long lanes, and with lanes for the rides of lifts. The nodes that
            it was given keep their indices.
        start: The node at which the route has to begin.
        goal: The node of its place.
        waits_for: The name of the robot that holds it up. None if it has no route left.
    """

    def __init__(self, engine: Engine, row: int) -> None:
        state = self._state = engine.state
        network, rider = state.traffic.network, state.traffic.riders[row]
        if network not in _graphs:
            _graphs[network] = list(itertools.starmap(LaneGraph._of, network.pieces))
        self._first, self._number = network.first[rider.graph], rider.graph
        self.robot = cast("Agent", handles(engine, np.array([row]))[0])
        self.graph = _graphs[network][rider.graph]
        self.start, self.goal = reservations.last_held(rider) - self._first, rider.goal - self._first
        self.waits_for = state.names[rider.waits_for] if rider.waits_for >= 0 else None

    def holder(self, node: int) -> str | None:
        """The name of the robot that has reserved a node."""
        row = self._state.traffic.holders[self._first + checks.whole("node", node, 0, len(self.graph.nodes) - 1)]
        return self._state.names[row] if row >= 0 else None

    def routes(self) -> dict[str, list[int]]:
        """For each robot on the graph, the last node that it has reached and the rest of its route."""
        riders = [(row, rider) for row, rider in self._state.traffic.riders.items() if rider.graph == self._number]
        return {self._state.names[row]: [node - self._first for node in each.route[each.at :]] for row, each in riders}

    def _lanes_of(self, answer: Sequence[int]) -> list[int]:
        where, network = f"The planner's route for {self.robot.name!r}", self._state.traffic.network
        last = len(self.graph.nodes) - 1
        nodes = [checks.whole(f"{where}: each node", node, 0, last) for node in checks.listed(where, answer)]
        if nodes[:1] != [self.start]:
            raise InvalidValueError(f"{where} must begin at node {self.start}, got {checks.brief(answer)}.")
        lanes = []
        for start, end in itertools.pairwise(nodes):
            if (pieces := network.lanes_along(start + self._first, end + self._first)) is None:
                raise InvalidValueError(f"{where} goes from node {start} to node {end}, and no lane does.")
            lanes += pieces
        return lanes


class Planner:
    """The service that puts the traffic's questions to the user's function, since no user code runs inside a step."""

    def __init__(self, plan: Plan, kept: dict[str, Any] | None) -> None:
        self.plan, self.kept = plan, kept

    @property
    def code(self) -> services.Code:
        return {NAME: self.plan}

    def update(self, sim: Simulation) -> None:
        traffic = sim._engine.state.traffic
        for _, row in sorted((traffic.riders[row].started, row) for row in traffic.asking):
            if row in traffic.asking:
                traffic.asking.remove(row)
                self._ask(sim._engine, row)

    def _ask(self, engine: Engine, row: int) -> None:
        state, request = engine.state, RouteRequest(engine, row)
        rider, action = state.traffic.riders[row], state.queues[row][0]
        try:
            answer = self.plan(request, self.kept)
            lanes = None if answer is None else request._lanes_of(answer)
        except Exception as error:
            if actions.running(state, row) is action:
                actions.fail(state, action, ErrorCode.INVALID_VALUE, f"The planner failed: {error}")
            raise
        # The function may have given commands.
        if state.traffic.riders.get(row) is not rider or actions.running(state, row) is not action:
            return
        state.traffic.stirred.add(row)
        if lanes is None and rider.end >= len(rider.lanes):
            trips.plan_quickest(state, row, rider)
        elif lanes is not None and lanes != rider.lanes[max(rider.end, 0) :].tolist():
            reservations.wait_for(state, row, rider, -1)
            reservations.set_route(state, row, rider, lanes)
        rider.asked = rider.waits_for >= 0

    def save(self, *, strict: bool) -> Any:
        if strict and self.kept is None:
            raise SnapshotError(
                "The planner has not declared its state, so a snapshot could not continue exactly. "
                "Set it with state={...}, or with state={} if it keeps nothing between calls."
            )
        return to_plain(self.kept, "The state of the planner")


def _load(state: State, saved: Any, code: services.Code) -> Planner:
    return Planner(services.need(code, NAME, "route planner"), dict(from_plain(saved)))


services.LOADERS[NAME] = _load
