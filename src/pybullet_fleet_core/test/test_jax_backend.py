"""What the jax backend promises beyond the conformance suite."""

import itertools
import json
import sys

import numpy as np
import pytest
from scenes import at, events_of, go, random_scene, robot

from pybullet_fleet_core import Simulation
from pybullet_fleet_core._cli import main
from pybullet_fleet_core.errors import UnsupportedError

jax = pytest.importorskip("jax")
pytestmark = pytest.mark.extras


def outcomes(events):
    return [(event.tick, event.names, event.action.status, event.action.error_code) for event in events]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 12))])
def test_it_drives_and_reports_as_the_kernel_does(seed):
    settings = {"collision_response": "report", "collision_margin": 0.03 * (seed % 2)}
    native, ours = (random_scene(seed, backend=backend, **settings) for backend in ("native", "jax"))
    ended = [events_of(sim, "action_ended") for sim in (native, ours)]
    for _ in range(120):
        native.step()
        ours.step()
        assert ours.collisions == native.collisions
    for name in ("positions", "orientations", "velocities", "joint_positions"):
        np.testing.assert_allclose(*(getattr(sim.group(), name) for sim in (ours, native)), rtol=0, atol=1e-9)
    assert outcomes(ended[0]) == outcomes(ended[1]) != []
    assert native.collision_count > 10


@pytest.mark.parametrize(("response", "steps"), [("report", 40), ("stop", 8)])
def test_a_snapshot_goes_on_to_the_same_hash(response, steps):
    sim = random_scene(1, backend="jax", collision_response=response)
    sim.step(steps)
    sim["robot_2"].remove()
    copy = Simulation.from_snapshot(sim.snapshot())
    hashes = set()
    for _ in range(steps):
        sim.step()
        copy.step()
        assert copy.state_hash() == sim.state_hash()
        hashes.add(sim.state_hash())
    assert (copy.backend, len(hashes)) == ("jax", steps)


def test_a_snapshot_passes_to_and_from_the_kernel_and_both_stop_for_the_same_things():
    sim, blocked = random_scene(0), 0
    for _ in range(12):
        sim.step(4)
        ours = Simulation.from_snapshot(sim.snapshot(), backend="jax")
        sim.step()
        ours.step()
        np.testing.assert_allclose(ours.group().positions, sim.group().positions, atol=1e-3)
        assert [agent.blocked_by for agent in ours.robots] == [agent.blocked_by for agent in sim.robots]
        blocked += sum(agent.blocked_by is not None for agent in ours.robots)
        sim = Simulation.from_snapshot(ours.snapshot(), backend="native")
    assert blocked > 12


def test_no_pair_is_lost_among_cubes_that_are_packed_beyond_the_neighbour_list():
    sim = Simulation(backend="jax")
    cubes = sim.spawn_grid("cube", 64, 0.03)
    room = sim._engine.backend._room
    sim.step()
    touching = [
        tuple(sorted((a.name, b.name)))
        for a, b in itertools.combinations(cubes, 2)
        if np.abs(np.subtract(a.pose.position, b.pose.position)).max() < 0.1
    ]
    assert len(touching) < room, "these fit"
    assert sorted(sim.collisions) == sorted(touching)
    for index, cube in enumerate(cubes):
        cube.set_pose(at(0.001 * index, 0))
    sim.step()
    assert len(sim.collisions) == 64 * 63 // 2 > room


def test_it_computes_in_double_precision_and_leaves_the_precision_of_jax_alone():
    sim = Simulation(backend="jax")
    agent = robot(sim, "a", at(1e6, 0))
    go(agent, at(1e6 + 0.123456, 0))
    sim.step(20)
    assert agent.pose.position[0] == 1e6 + 0.123456
    assert jax.numpy.zeros(1).dtype == np.float32


def test_only_what_a_command_has_changed_is_sent_to_the_device(monkeypatch):
    sim = Simulation(backend="jax", collision_response="report")
    agent = robot(sim, "a", at(0, 0))
    agent.set_velocity((1, 0, 0), 0.0, timeout=None)
    sim.step(3)
    sent, put = [], jax.device_put
    monkeypatch.setattr(jax, "device_put", lambda array: sent.append(array[0].tolist()) or put(array))
    sim.step(5)
    assert sent == []
    agent.set_velocity((0.5, 0, 0), 0.25, timeout=None)
    sim.step(5)
    assert sent == [[0.5, 0, 0, 0.25]]


@pytest.mark.long
def test_a_scenario_runs_on_it_from_the_command_line(capsys):
    runs = []
    for backend in ("native", "jax"):
        main(["run", "warehouse", "--robots", "3", "--duration", "10", "--backend", backend, "--json"])
        runs.append(json.loads(capsys.readouterr().out))
    assert runs[1]["backend"] == "jax"
    assert runs[1]["distance_m"] == pytest.approx(runs[0]["distance_m"], abs=0.01)
    assert runs[1]["distance_m"] > 1


def test_without_jax_the_error_says_what_to_install(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("pybullet_fleet_core._backends.jax")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(UnsupportedError, match="pip install jax"):
        Simulation(backend="jax")
