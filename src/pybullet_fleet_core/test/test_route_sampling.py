"""The routes that recordings and pictures show."""

import numpy as np
from lane_scenes import fleet_on, graph_of, roam, send_to, tangle
from scenes import at, go, robot, send, slotcar

from pybullet_fleet_core import Simulation
from pybullet_fleet_core._systems.routes import RouteSampler


def ahead(sim, sampler):
    state = sim._engine.state
    rows, counts, points = sampler.sample(state)
    lines = np.split(points[:, :2], np.cumsum(counts))
    return {state.names[row]: line.tolist() for row, line in zip(rows, lines, strict=False)}


def test_a_route_has_the_corners_that_are_left_whatever_drives_the_robot():
    sim, riders = fleet_on(graph_of({"a": (0, 0), "b": (2, 0), "c": (4, 0), "d": (4, 3)}, "a>b>c>d"), "a")
    send_to(riders, "d")
    go(robot(sim, "free", at(0, 10)), at(1, 10), at(2, 10), at(2, 50))
    send(slotcar(sim, "car", at(10, 0, 0)), (12, 0), (12, 30))
    robot(sim, "idle", at(-5, -5))
    sampler = RouteSampler()
    sim.step(2)
    assert ahead(sim, sampler) == {"r0": [[4, 0], [4, 3]], "free": [[2, 10], [2, 50]], "car": [[12, 0], [12, 30]]}
    sim.step(80)
    assert ahead(sim, sampler) == {"r0": [[4, 3]], "free": [[2, 50]], "car": [[12, 30]]}
    sim.step(400)
    assert ahead(sim, sampler) == {}


def test_a_sampler_that_is_kept_misses_no_change_of_route():
    graph = tangle(3)
    sim, _ = fleet_on(graph, ["p0", "p3", "p5", "p8"])
    kept, seen = RouteSampler(), set()

    def compare():
        routes = ahead(sim, kept)
        assert routes == ahead(sim, RouteSampler())
        seen.add(repr(routes))

    roam(sim, list(graph.places), 600, compare)
    assert len(seen) > 20


def test_an_empty_simulation_has_no_routes():
    assert ahead(Simulation(), RouteSampler()) == {}
