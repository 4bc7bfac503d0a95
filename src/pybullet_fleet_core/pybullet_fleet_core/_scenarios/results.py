"""The `Results` of a run, from what its service has counted. Asking for them changes nothing."""

import numpy as np

from .._facade.simulation import Simulation
from .._reports.results import Latency, LevelMap, Results, RobotResult, Times
from .service import ScenarioService
from .standstills import standstills
from .statistics import BINS_PER_DOUBLING, SHORTEST, Tally, cell_centres


def results_of(sim: Simulation, service: ScenarioService) -> Results:
    plan, books, statistics = service.plan, service.orders.books, service.statistics
    return Results(
        scenario=plan.name,
        seed=plan.seed,
        duration_s=round(sim.time, 9),
        complete=sim.tick >= plan.steps,
        timestep=sim.timestep,
        backend=sim.backend,
        collision_response=sim._engine.state.settings.collision_response,
        orders=service.counts(),
        failures=tuple(books.failed.items()),
        latency=_latency(statistics.tally) if books.done else None,
        collisions=sim.collision_count,
        deadlocks=sim.traffic.deadlock_count,
        state_hash=sim.state_hash(),
        missing=tuple(dict.fromkeys(sim.missing_models)),
        first_collisions=tuple(statistics.collisions(sim)),
        first_deadlocks=tuple(statistics.deadlocks(sim)),
        standstills=standstills(sim, service),
        per_robot=_robots(sim, service),
        series=tuple(statistics.tally.series),
        levels=_levels(sim, service),
    )


def _latency(tally: Tally) -> Latency:
    bins = np.arange(min(tally.latencies), max(tally.latencies) + 2)
    counts = np.array([tally.latencies.get(index, 0) for index in bins[:-1].tolist()])
    edges, below = SHORTEST * 2 ** (bins / BINS_PER_DOUBLING), np.append(0, counts.cumsum())
    mean, top = tally.latency_sum / counts.sum(), tally.latency_max
    median, p95 = np.minimum(np.interp(np.array([0.5, 0.95]) * below[-1] - 1e-9, below, edges), top).tolist()
    return Latency(float(mean), median, p95, top, tuple(edges.tolist()), tuple(counts.tolist()))


def _robots(sim: Simulation, service: ScenarioService) -> tuple[RobotResult, ...]:
    crew, statistics = service.crew, service.statistics
    distances = statistics.distances()
    seconds = statistics.counts * statistics.period(sim.time)
    return tuple(
        RobotResult(worker.name, service.plan.fleets[worker.fleet].name, worker.done, distance, Times(*times))
        for worker, distance, times in zip(crew.workers, distances.tolist(), seconds.tolist(), strict=True)
    )


def _levels(sim: Simulation, service: ScenarioService) -> tuple[LevelMap, ...]:
    plan, statistics, graphs = service.plan, service.statistics, sim.traffic.graphs
    kinds = {plan.places[place]: "charger" for fleet in plan.fleets for place in fleet.chargers}
    kinds |= {plan.places[place]: "rack" for place in plan.racks}
    kinds |= {plan.places[place]: "station" for place in plan.stations}
    names = list(dict.fromkeys(node.level for graph in graphs for node in graph.nodes)) or [""]
    cells = cell_centres(statistics.wait_cells)
    nearest = np.abs(cells[:, 2, None] - [sim.site.levels.get(name, 0.0) for name in names]).argmin(axis=1)
    waits = np.column_stack([cells[:, :2], statistics.wait_counts * statistics.period(sim.time)])
    levels = []
    for index, name in enumerate(names):
        ends = ((graph.nodes[lane.start], graph.nodes[lane.end], lane.door) for graph in graphs for lane in graph.lanes)
        legs = [(a, b, door) for a, b, door in ends if a.level == name]
        lanes = dict.fromkeys((a.x, a.y, b.x, b.y) for a, b, _ in legs)
        nodes = [node for graph in graphs for node in graph.nodes if node.level == name]
        marks = {(node.name, kinds.get(node.name, "place")): (node.x, node.y) for node in nodes if node.name}
        marks |= {(node.lift, "lift"): (node.x, node.y) for node in nodes if node.lift}
        marks |= {(door, "door"): ((a.x + b.x) / 2, (a.y + b.y) / 2) for a, b, door in legs if door}
        places = ((*mark, *position) for mark, position in marks.items())
        here = ((x, y, seconds) for x, y, seconds in waits[nearest == index].tolist())
        levels.append(LevelMap(name, tuple(lanes), tuple(places), tuple(here)))
    return tuple(levels)
