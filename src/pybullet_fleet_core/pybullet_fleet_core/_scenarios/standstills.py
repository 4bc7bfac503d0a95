"""Why robots stand still: each queue of them, traced to the robot at its head."""

from collections import defaultdict
from typing import Any

import numpy as np

from .._facade.simulation import Simulation
from .._reports.results import Incident
from .._systems.traffic.gates import cause_of_wait, is_out_of_order
from .crew import Step, Worker
from .service import ScenarioService
from .statistics import DOWN, IDLE, WAITING

_LONG_WAIT = 120.0
"""Seconds. Shorter waits are part of any queue at a station or a lift."""


def standstills(sim: Simulation, service: ScenarioService) -> tuple[Incident, ...]:
    """The robots that are down, have waited long or whose tree has failed. The longest queue comes first."""
    crew, statistics = service.crew, service.statistics
    present, down = crew.present(), crew.down()
    waiting = present & (statistics.latest == WAITING)
    waited = statistics.lasted * statistics.period(sim.time)
    waited[down & (statistics.latest != DOWN)] = 0.0
    causes = _failed_trees(sim, service)
    certain = present & down
    certain[list(causes)] = True
    for index in np.flatnonzero(waiting | present & down).tolist():
        causes[index] = _cause(sim, service, crew.workers[index])
    ahead = {
        index: other.index
        for index, (_, name) in causes.items()
        if (other := crew.by_name.get(name)) is not None and other.index in causes
    }
    queues = defaultdict(list)
    for index in np.flatnonzero(certain | waiting & (waited >= _LONG_WAIT)).tolist():
        queues[_head(index, ahead)].append(index)
    found = []
    for head, queue in queues.items():
        names = tuple(crew.workers[index].name for index in dict.fromkeys([head, *queue]))
        x, y, z = sim._engine.state.table.position[crew.rows[head]].tolist()
        since = round(max(sim.time - float(waited[head if certain[head] else queue].max()), 0.0), 1)
        found.append(Incident(since, names, (x, y, z), causes[head][0]))
    return tuple(sorted(found, key=lambda each: (-len(each.names), each.time_s)))


def _failed_trees(sim: Simulation, service: ScenarioService) -> dict[int, tuple[str, str]]:
    """As `_cause`, by worker."""
    crew, found = service.crew, dict[int, tuple[str, str]]()
    with_tree = np.array([fleet.has_tree for fleet in service.plan.fleets], dtype=np.bool_)[crew.fleets]
    for index in np.flatnonzero(with_tree & crew.present() & (service.statistics.latest == IDLE)).tolist():
        # py_trees takes longer to import than a small scenario takes to run.
        from py_trees.common import Status

        from .._trees.attaching import of

        robot: Any = sim[crew.workers[index].name]
        if (tree := of(robot)) is not None and tree.status is Status.FAILURE:
            found[index] = f"has a tree that failed: {tree.error_msg}".rstrip(".: "), ""
    return found


def _head(index: int, ahead: dict[int, int]) -> int:
    """The end of a chain of waits. Of a ring, the same one wherever the chain enters it."""
    chain = {index: None}
    while index in ahead:
        index = ahead[index]
        if index in chain:
            return min(list(chain)[list(chain).index(index) :])
        chain[index] = None
    return index


def _cause(sim: Simulation, service: ScenarioService, worker: Worker) -> tuple[str, str]:
    """Why a robot stands, and the name of whatever is in its way."""
    state, row = sim._engine.state, worker.row
    if state.table.stalled[row]:
        return "is stalled", ""
    if state.is_drained(row):
        return "has an empty battery", ""
    if (blocker := state.table.blocker.item(row)) >= 0:
        return f"is blocked by {state.names[blocker]}", state.names[blocker]
    if wait := cause_of_wait(state, row):
        kind, name = wait
        if kind == "robot":
            return f"waits for {name}", name
        rider = state.traffic.riders[row]
        broken = is_out_of_order(state, rider.lanes[rider.at])
        return f"waits for the {kind} {name}{', which is out of order' * broken}", ""
    if worker.step is Step.HAND_OVER and worker.order is not None:
        name = service.plan.stations[worker.order.destination].conveyor
        stopped = name in sim.site.conveyors and sim.site.conveyors[name].stopped
        return f"waits for room on {name}{', which is stopped' * stopped}", ""
    if worker.step in (Step.REST, Step.PARK) and service.crew.low()[worker.index]:
        return "waits for a free charger", ""
    return (f"waits to try again: {worker.failure.rstrip('.')}" if worker.failure else "waits to go on"), ""
