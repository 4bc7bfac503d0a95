"""The built-in warehouse at its real sizes."""

import gc
import sys

import numpy as np
import pytest
from scenario_files import STORE, assert_sound, write
from scipy.sparse import coo_array, csgraph

from pybullet_fleet_core.scenario import Run, Scenario

RESPONSES = pytest.mark.parametrize("response", ["stop", "report"])


@pytest.mark.parametrize(("columns", "rows", "length"), [(1, 1, 3), (2, 2, 4), (3, 4, 5), (4, 3, 9), (7, 5, 4)])
def test_every_floor_is_strongly_connected_with_one_way_aisles(tmp_path, columns, rows, length):
    floor = {"columns": columns, "rows": rows, "block_length": length}
    (graph,) = Scenario.load(write(tmp_path, STORE, world={"goods_to_person": floor})).build().traffic.graphs
    lanes, size = {(lane.start, lane.end) for lane in graph.lanes}, len(graph.nodes)
    matrix = coo_array((np.ones(len(lanes)), np.array(sorted(lanes), dtype=np.int32).T), shape=(size, size))
    assert csgraph.connected_components(matrix, connection="strong")[0] == 1
    assert all(((b, a) in lanes) == (graph.nodes[a].private or graph.nodes[b].private) for a, b in lanes)
    assert sum(node.private for node in graph.nodes) == columns * rows * length * 2


def test_the_floor_grows_with_the_fleet_unless_it_is_fixed():
    def places(name, robots):
        return Scenario.load(name, robots).build().traffic.places

    assert 2 < len(places("warehouse", 1)) < len(places("warehouse", 20)) < len(places("warehouse", 60)) / 2
    assert places("fixed_warehouse", 1) == places("fixed_warehouse", 60)


@RESPONSES
def test_five_minutes_in_the_warehouse(response):
    results = Scenario.load("warehouse", duration=300, collision_response=response).run()
    assert_sound(results)
    assert results.robots == 50
    assert results.orders_per_robot_hour >= 10
    assert sum(vars(results.time_s).values()) == pytest.approx(50 * 300)
    assert sum(results.latency.counts) == results.tasks_done == sum(robot.tasks_done for robot in results.per_robot)


@pytest.mark.long
@RESPONSES
@pytest.mark.parametrize(
    ("robots", "seed", "least"),
    [*((50, seed, 10) for seed in range(3)), *((200, seed, 7) for seed in range(3)), (1000, 0, 4), (1000, 1, 4)],
)
def test_an_hour_in_the_warehouse(robots, seed, least, response):
    charges = []

    def read_batteries(sim):
        if sim.tick % 360 == 0:
            charges.append(min(robot.charge for robot in sim.robots))

    results = Scenario.load("warehouse", robots, seed=seed, collision_response=response).run(progress=read_batteries)
    assert_sound(results)
    assert min(charges) > 0.05
    assert results.orders_per_robot_hour >= least
    assert min(robot.tasks_done for robot in results.per_robot) >= 1


@pytest.mark.long
def test_throughput_levels_off_on_a_fixed_floor():
    runs = [Scenario.load("fixed_warehouse", robots, 1800).run() for robots in (10, 20, 80, 160, 260)]
    for results in runs:
        assert_sound(results)
    ten, twenty, eighty, crowded, full = (results.orders_per_hour for results in runs)
    assert twenty > 1.7 * ten
    assert twenty < eighty < min(3.3 * twenty, crowded)
    assert full == pytest.approx(crowded, rel=0.1)
    # Six stations, with picks of 8 s.
    assert full < 6 * 3600 / 8


@pytest.mark.long
def test_memory_is_flat_over_a_day():
    sim = Scenario.load("warehouse", 8, 24 * 3600).build()
    marks = []
    for hours in (6, 18):
        sim.step(hours * 36_000)
        done = Run.of(sim).results().tasks_done
        gc.collect()
        marks.append((done, sys.getallocatedblocks(), len(sim.snapshot())))
    (early, blocks, size), (late, blocks_later, size_later) = marks
    assert_sound(Run.of(sim).results())
    assert late > 3.5 * early
    assert blocks_later - blocks < (late - early) / 2
    assert size_later < 1.1 * size
