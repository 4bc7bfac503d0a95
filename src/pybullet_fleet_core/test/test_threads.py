"""Threads and grids change how fast a fleet is stepped, and nothing else."""

import subprocess
import sys

import numpy as np
import pytest
from scenes import at, urdf

from pybullet_fleet_core import Simulation

FORK = """
import os, numpy as np
from pybullet_fleet_core import Simulation
sim = Simulation(collision_response="report", threads=2)
sim.group(sim.spawn_grid("cube", 3000, 0.3)).set_velocities(np.random.default_rng(0).normal(size=(3000, 4)))
sim.step(2)
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
sim.step(2)
print(sim.state_hash(), flush=True)
"""


@pytest.mark.parametrize("response", ["report", "stop"])
def test_thread_count_does_not_change_the_state_of_a_fleet_that_is_large_enough_to_split(response):
    random, count = np.random.default_rng(0), 18_000
    sim = Simulation(collision_response=response)
    sim.add_object("box", at(20, 20), size=(30, 0.2, 1))
    places = np.column_stack([random.uniform(0, 30 if response == "report" else 90, (count, 2)), np.full(count, 0.1)])
    twists = random.uniform(-1, 1, (count // 2, 4)) * (1, 1, 0, 0)
    twists[::7, 3] = 1
    sim.group(sim.spawn("cube", places, max_accel=5)[::2]).set_velocities(twists, timeout=None)
    copies = [Simulation.from_snapshot(sim.snapshot(), threads=threads) for threads in (2, 5)]
    for each in (sim, *copies):
        each.step(6)
    assert sim.collision_count > 300
    assert [copy.state_hash() for copy in copies] == [sim.state_hash()] * 2


def test_a_forked_child_steps_on_threads_of_its_own_and_exits():
    done = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True, timeout=300, check=True)
    child, parent = done.stdout.split()
    assert child == parent


@pytest.mark.parametrize("origin", [0.0, -5e6])
def test_boxes_of_all_sizes_touch_just_where_their_extents_overlap(origin):
    random, sim = np.random.default_rng(1), Simulation(collision_response="report")
    kinds = [((0.02, 0.02), 300, 0.5), ((0.2, 0.1), 500, 8), ((3, 5), 60, 60), ((40, 40), 20, 400), ((9000, 1), 3, 9)]
    objects, halves = [], []
    for (x, y), count, side in kinds:
        places = np.column_stack([origin + random.uniform(-side, side, (count, 2)), np.zeros(count)])
        objects += sim.spawn(urdf(("0 0 0", f'<box size="{x} {y} 1"/>'), name=f"kind{count}"), places)
        halves += [(x / 2, y / 2)] * count
    group, halves = sim.group(objects), np.array(halves)
    # Steps at rest in between, so that some boxes are found among the settled ones and some among the loose.
    for share in (0, 0.02, 0.5, 0.1):
        moved = sim.group([item for item in objects if random.random() < share])
        moved.set_poses(moved.positions + random.uniform(-0.3, 0.3, (len(moved), 3)) * (1, 1, 0))
        sim.step()
        places = group.positions[:, :2]
        gaps = (np.abs(places[:, None] - places) - halves[:, None] - halves).max(axis=2)
        names = np.array(group.names)
        touching, near = (
            {tuple(sorted(pair)) for pair in names[np.argwhere(np.triu(gaps <= gap, 1))].tolist()} for gap in (0, 2e-4)
        )
        assert len(touching) > 200
        assert touching <= set(sim.collisions) <= near
        sim.step(4)


def test_a_robot_in_a_fleet_that_has_long_been_at_rest_obeys_and_stops_for_its_neighbour():
    sim = Simulation()
    robots = sim.spawn_grid("cube", 200, origin=at(0, 0), columns=200)
    sim.step(10)
    robots[100].set_velocity((1, 0, 0), timeout=None)
    sim.step(50)
    assert robots[100].pose.position[0] == pytest.approx(101 - 0.1 - 0.05, abs=2e-3)
    robots[101].remove()
    sim.step(50)
    assert robots[100].pose.position[0] == pytest.approx(102 - 0.1 - 0.05, abs=2e-3)
    assert sim.collision_count == 0
