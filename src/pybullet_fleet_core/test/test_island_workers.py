"""The worker processes: that they change no outcome, and that none hangs or is left behind."""

import gc
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from pybullet_fleet_core import ErrorCode, FleetError, Pose, Simulation
from pybullet_fleet_core._backends.dynamics import workers

pytest.importorskip("pybullet")

DEADLINE = 120
"""Only a hang takes this long."""


def falling(threads=2):
    """Two islands that never rest."""
    sim = Simulation(physics="pybullet")
    sim.physics.use_profile(island_threads=threads, gravity=(0.0, 0.0, -0.1))
    sim.physics.ground = None
    for x in (0, 50):
        sim.add_object("box", Pose.from_xyz(x, 0, 0), size=0.2, dynamic=True)
    return sim


def pids(sim):
    return [worker._process.pid for worker in sim._engine.dynamics._crew._workers.values()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def busy_workers(sim):
    return {name.partition("/")[0] for name in sim.profile(reset=True).details if name.startswith("worker")}


def meeting(sim, aside=0.2, angle=0.0):
    """Where two robots are in each step as they run into each other, with what touched and who worked."""
    poses = [Pose.from_xyz(-1, 0, 0), Pose.from_xyz(math.cos(angle), aside + math.sin(angle), 0, math.pi + angle)]
    robots = sim.group(sim.spawn("physics_robot", poses, dynamic=True))
    robots.set_velocities([(0.8, 0, 0, 0), (0.6, 0, 0, 0)] if not angle else [(0.8, 0, 0, 0)] * 2, timeout=None)
    track, touches, working = [], [], []
    for _ in range(20):
        sim.step()
        joints = robots.joint_positions.reshape(2, 2)
        track.append(np.hstack([robots.positions, robots.orientations, robots.velocities[:, :3], joints / 10]))
        touches.append(sim.collisions)
        working.append(busy_workers(sim))
    return np.array(track), touches, working


def on_workers(threads):
    sim = Simulation(physics="pybullet", collision_response="report")
    sim.physics.use_profile(island_threads=threads)
    return sim


@pytest.mark.parametrize(
    "approach", [(0.2, 0.0), *(pytest.param(each, marks=pytest.mark.long) for each in [(0, 0), (0.45, 0), (0.1, 1.5)])]
)
def test_robots_from_two_workers_collide_as_on_one(approach):
    (one, touches, _), (two, same_touches, working) = (meeting(on_workers(threads), *approach) for threads in (1, 2))
    first = next(step for step, pairs in enumerate(touches) if pairs)
    assert (len(working[0]), len(working[first])) == (2, 1)
    assert same_touches == touches
    np.testing.assert_allclose(two[:first], one[:first], rtol=0, atol=1e-6)
    # Robots that go on pushing each other soon magnify any rounding, on one worker as well.
    np.testing.assert_allclose(two[first : first + 4, :, :7], one[first : first + 4, :, :7], rtol=0, atol=2e-3)
    np.testing.assert_allclose(two[first, :, 7:10], one[first, :, 7:10], rtol=0, atol=0.01)


def test_two_workers_give_the_same_run_each_time_and_after_a_restore():
    sim = on_workers(2)
    start, hashes = sim.snapshot(), set()
    for _ in range(2):
        sim.restore(start)
        meeting(sim)
        hashes.add(sim.state_hash())
    assert len(hashes) == 1


def test_a_worker_meets_new_models_and_scenery():
    sim = falling()
    sim.physics.use_profile(gravity=(0.0, 0.0, -9.81))
    sim.step()
    for size in (0.4, 0.8):
        # The second model takes the key of the first.
        for each in sim.objects:
            each.remove()
        for x in (0, 50):
            sim.add_object("box", Pose.from_xyz(x, 0, -1), size=2.0)
        balls = sim.group(
            [sim.add_object("sphere", Pose.from_xyz(x, 0, 0.5), size=size, dynamic=True) for x in (0, 50)]
        )
        sim.step(4)
        assert busy_workers(sim) == {"worker 0", "worker 1"}
        assert balls.positions[:, 2] == pytest.approx([size / 2] * 2, abs=0.005)
    # More than the shared memory held so far.
    many = sim.group([sim.add_object("sphere", Pose.from_xyz(x, 9, 0), size=0.2, dynamic=True) for x in range(40)])
    sim.step()
    assert many.positions[:, 2] == pytest.approx([-9.81 * 0.1**2 / 2] * 40, abs=0.003)


def test_workers_start_only_for_work_and_end_with_their_simulation():
    sim = on_workers(4)
    sim.add_object("box", Pose.from_xyz(0, 0, 90), size=0.2, dynamic=True)
    sim.step()
    assert not pids(sim)
    sim.add_object("box", Pose.from_xyz(50, 0, 90), size=0.2, dynamic=True)
    sim.step()
    fork = sim.fork()
    fork.step()
    (ours,), (theirs,) = pids(sim), pids(fork)
    del sim
    gc.collect()
    assert (is_running(ours), is_running(theirs)) == (False, True)
    fork.physics.use_profile(island_threads=1)
    fork.step()
    assert not is_running(theirs)


@pytest.mark.parametrize(("fate", "words"), [(signal.SIGKILL, "died of signal 9"), (signal.SIGSTOP, "did not answer")])
def test_a_lost_worker_is_an_error_that_moves_nothing_and_is_replaced(monkeypatch, fate, words):
    sim = falling()
    boxes = sim.group(sim.objects)
    sim.step(5)
    before, (pid,) = boxes.positions, pids(sim)
    os.kill(pid, fate)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "PATIENCE", 0.0)
        with pytest.raises(FleetError, match=rf"worker 1 \(process {pid}\) {words}") as caught:
            sim.step(3)
    assert caught.value.code == ErrorCode.INTERNAL
    assert not is_running(pid)
    np.testing.assert_array_equal(boxes.positions, before)
    sim.step(5)
    assert boxes.positions[:, 2] == pytest.approx([-0.1 / 2] * 2, rel=0.01)
    (successor,) = pids(sim)
    sim.physics.close()
    assert not is_running(successor)


@pytest.mark.parametrize(
    ("program", "words"), [(None, "could not be started"), ("echo no luck >&2; exit 3", "3: no luck")]
)
def test_a_worker_that_cannot_start_says_why(monkeypatch, tmp_path, program, words):
    if program:
        (tmp_path / "python").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "python").chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with pytest.raises(FleetError, match=words):
        falling().step()


# It has no guard around its work, so a worker that imported it would never answer.
SCRIPT = """
import os, signal, sys
from pybullet_fleet_core import Pose, Simulation

signal.signal(signal.SIGINT, signal.default_int_handler)
sim = Simulation(physics="pybullet")
sim.physics.use_profile(island_threads=2, gravity=(0, 0, -1e-3))
sim.physics.ground = None
for x in (0, 50):
    sim.add_object("box", Pose.from_xyz(x, 0, 0), size=0.2, dynamic=True)
sim.step()
worker = lambda: sim._engine.dynamics._crew._workers[1]._process.pid
first = worker()
if os.fork() == 0:
    # Like one of multiprocessing's children, which may outlive its parent.
    os.close(1)
    sys.stdin.read()
    sys.exit()
try:
    sim.on_step(lambda *_: sim.tick == 2 and print(first, flush=True))
    sim.step(10**9)
except KeyboardInterrupt:
    sim.step(2)
    print(worker() == first, flush=True)
"""


@pytest.mark.parametrize("end", ["ctrl-c", "kill", pytest.param("kill while it is stopped", marks=pytest.mark.long)])
def test_no_worker_outlives_the_main_process_or_hears_ctrl_c(tmp_path, end):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    pipe, command = subprocess.PIPE, [sys.executable, "-W", "ignore", script]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True) as main:
        try:
            worker = int(main.stdout.readline())
            if end == "ctrl-c":
                os.killpg(main.pid, signal.SIGINT)
                assert main.stdout.readline() == "True\n"
                assert main.wait(DEADLINE) == 0
            elif end != "kill":
                os.kill(worker, signal.SIGSTOP)
                wait_until(lambda: ") T " in Path(f"/proc/{worker}/stat").read_text())
        finally:
            main.kill()
        wait_until(lambda: not is_running(worker))


def wait_until(condition):
    for _ in range(DEADLINE * 100):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("It hangs.")
