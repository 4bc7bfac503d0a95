"""Why robots stand still: each queue of them, traced to the robot at its head."""

from collections import defaultdict

import numpy as np

from .._facade.simulation import Simulation
from .._reports.results import Incident
from .._systems.traffic.gates import cause_of_wait, is_out_of_order
from .crew import Step, Worker
from .service import ScenarioService

_LONG_WAIT = 120.0
"""Seconds. Shorter waits are part of any queue at a station or a lift."""


def standstills(sim: Simulation, service: ScenarioService) -> tuple[Incident, ...]:
    """The robots that are down or have waited long, by cause. That which holds up the most comes first."""
    crew, statistics = service.crew, service.statistics
    present, down = crew.present(), crew.down()
    waited = statistics.held * statistics.period(sim.time)
    standing = present & (down | (statistics.held > 0))
    causes = {index: _cause(sim, service, crew.workers[index]) for index in np.flatnonzero(standing).tolist()}
    ahead = {
        index: other.index
        for index, (_, name) in causes.items()
        if (other := crew.by_name.get(name)) is not None and other.index in causes
    }
    queues = defaultdict(list)
    for index in np.flatnonzero(standing & (down | (waited >= _LONG_WAIT))).tolist():
        queues[_head(index, ahead)].append(index)
    found = []
    for head, queue in queues.items():
        names = tuple(crew.workers[index].name for index in dict.fromkeys([head, *queue]))
        x, y, z = sim._engine.state.table.position[crew.rows[head]].tolist()
        since = round(max(sim.time - float(waited[queue].max()), 0.0), 1)
        found.append(Incident(since, names, (x, y, z), causes[head][0]))
    return tuple(sorted(found, key=lambda each: (-len(each.names), each.time_s)))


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
    if state.table.battery[row, 0] and state.table.charge[row] <= 0:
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
