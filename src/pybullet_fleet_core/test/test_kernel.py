"""The kernel survives whatever is in its arrays. `make test-long` runs this under the sanitizers too."""

import contextlib
import threading

import numpy as np
import pytest
from scenes import at, go, random_scene, robot
from site_scene import meddle, random_site

from pybullet_fleet_core import Simulation
from pybullet_fleet_core._kernel import move_joints

KERNEL_ERRORS = (LookupError, TypeError, ValueError)
FLOATS = [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e-308, 0.0, -1.0]
WHOLES = [-1, 0, 1, 5, 99, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]


def tables_of(sim):
    backend = sim._engine.backend
    scene = backend.scene
    tables = backend.state.table, backend.state.waypoints, scene, scene.parts, scene.statics, backend.state.joints
    return backend, [vars(item) for item in tables]


def busy_site(seed, **settings):
    sim = random_site(seed, **settings)
    for _ in range(100):
        meddle(sim)
        sim.step()
    return sim


def corrupt_and_step(scene, seed, response, rounds):
    random, refused = np.random.default_rng(seed), 0
    sim = scene(seed, collision_response=response)
    sim.step(5)
    backend, tables = tables_of(sim)
    jointed = np.flatnonzero(backend.state.joints.count).tolist()
    for _ in range(rounds):
        copies = [
            {name: item.copy() for name, item in table.items() if isinstance(item, np.ndarray)} for table in tables
        ]
        places = [(table, name) for table in copies for name, item in table.items() if item.size]
        for index in random.integers(len(places), size=3):
            table, name = places[index]
            item = table[name]
            if random.integers(10):
                value = np.array(random.choice(FLOATS if item.dtype.kind == "f" else WHOLES)).astype(item.dtype)
                item.flat[random.integers(max(item.size, 1), size=min(item.size, 8))] = value
            else:
                table[name] = [item[: len(item) // 2], item[::-1], item.copy().view(np.uint8)][random.integers(3)]
        try:
            for commit in (False, True):
                joints = jointed, backend._linkages, copies[0], copies[5], copies[2], copies[3]
                move_joints(*joints, backend.signals, np.zeros_like(tables[3]["frame"]), sim.timestep, commit)
                backend._kernel.move(*copies[:5], backend.signals, 0)
                backend._kernel.collide()
        except KERNEL_ERRORS:
            refused += 1
    assert 0 < refused < rounds


@pytest.mark.parametrize("response", ["stop", "report"])
@pytest.mark.parametrize("scene", [random_scene, busy_site])
def test_corrupt_arrays_give_an_exception_or_a_step(scene, response):
    corrupt_and_step(scene, 0, response, 300)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, 11))
def test_corrupt_arrays_at_length(seed):
    corrupt_and_step(busy_site if seed > 6 else random_scene, seed, ("stop", "report")[seed % 2], 3000)


def test_calls_out_of_order_or_from_two_threads_are_refused():
    sim = random_scene(0)
    sim.step()
    backend, _ = tables_of(sim)
    with pytest.raises(ValueError, match="must follow"):
        backend.detect_collisions()

    def hammer():
        for _ in range(200):
            with contextlib.suppress(ValueError):
                backend.step_physics()
                backend.detect_collisions()

    threads = [threading.Thread(target=hammer) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.isfinite(sim.group().positions).all()


@pytest.mark.parametrize("timestep", [1e-6, 3600])
@pytest.mark.parametrize("limit", [1e-6, 1e7])
def test_the_extremes_that_are_accepted_stay_finite(backend, timestep, limit):
    sim = Simulation(timestep, backend, collision_margin=limit)
    sim.add_object("box", at(0, 0), size=(limit, 1e-6, 1e7))
    limits = dict.fromkeys(["max_speed", "max_accel", "max_angular_speed", "max_angular_accel"], limit)
    go(robot(sim, "a", at(-1e7, -1e7), drive="differential", **limits), at(1e7, 1e7))
    robot(sim, "b", at(1e7, 0), **limits).set_velocity((1e7, 1e7, -1e7), 1e7, timeout=None)
    sim.step(20)
    assert np.isfinite(sim.group().positions).all()
    assert Simulation.from_snapshot(sim.snapshot()).state_hash() == sim.state_hash()
