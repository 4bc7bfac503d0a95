"""Scenarios with dynamics: their files, orders to push, and `fleetsim run` on them."""

import contextlib
import csv
import itertools
import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from pybullet_fleet_core import FleetError, FleetWarning, Pose, Simulation
from pybullet_fleet_core._cli import main
from pybullet_fleet_core.scenario import Run, Scenario

pytest.importorskip("pybullet")

PUSH = """\
version: 1
settings: {duration: 8, collision_response: report}
physics: {}
world: {yard: {columns: 3, rows: 1}}
fleets:
  - {name: pusher, model: physics_robot, start: ["0_0"], dynamic: true}
equipment:
  objects:
    - {name: box, shape: box, size: 0.4, at: "1_0", dynamic: true, mass: 3, friction: 0.4}
orders:
  - {kind: push, at: 0, from: "1_0", to: "2_0"}
"""
WORLD = """<sdf version="1.7"><world name="w">
<physics name="fine" default="true" type="ode"><max_step_size>0.002</max_step_size></physics>
<physics name="fast" type="ode"><max_step_size>0.01</max_step_size><real_time_factor>3</real_time_factor></physics>
<model name="crate"><pose>9 9 0.1 0 0 0</pose><link name="l"><collision name="c"><geometry>
<box><size>0.2 0.2 0.2</size></box></geometry></collision></link></model></world></sdf>"""
FLEETSIM = [sys.executable, "-c", "import sys; from pybullet_fleet_core._cli import main; sys.exit(main())"]


@pytest.fixture
def write(tmp_path):
    def written(*changes):
        text = PUSH
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "site.world").write_text(WORLD)
        (tmp_path / "mine.yaml").write_text(text)
        return tmp_path / "mine.yaml"

    return written


def boxes(sim):
    return np.array([each.pose.position for each in sim.objects if each.name.startswith("box")])


def test_a_push_is_done_when_the_box_is_at_its_place_and_the_figures_are_true(write):
    sim = Scenario.load(write()).build()
    run, track = Run.of(sim), [sim["pusher_0"].pose.position]
    while not (run.orders.done or run.done):
        sim.step()
        track.append(sim["pusher_0"].pose.position)
    results = run.results()
    assert results.tasks_done == 1
    assert math.dist(sim["box_1_0"].pose.position, (3, 0, 0.2)) <= 0.4
    assert results.distance_m == pytest.approx(sum(map(math.dist, track, track[1:])), rel=0.03)
    assert [each.names for each in results.first_collisions] == [("box_1_0", "pusher_0")]


def test_a_run_goes_on_from_a_snapshot_taken_during_a_push(write):
    sim = Scenario.load(write()).build()
    while sim["box_1_0"].pose.position[0] < 1.7 and not Run.of(sim).done:
        sim.step()
    copy = Simulation.from_snapshot(sim.snapshot())
    assert (copy.state_hash(), Run.of(copy).orders.in_progress) == (sim.state_hash(), 1)
    while not (Run.of(copy).orders.done or Run.of(copy).done):
        copy.step()
    assert Run.of(copy).orders.done == 1


def test_a_robot_goes_round_a_box_to_push_it_back(write):
    file = write('["0_0"], dynamic: true', '["0_0"]', 'to: "2_0"', 'to: "0_0"', "duration: 8", "duration: 40")
    sim = Scenario.load(file).build()
    while not (Run.of(sim).orders.done or Run.of(sim).done):
        sim.step()
        assert sim["box_1_0"].pose.position[0] < 1.51
    assert math.dist(sim["box_1_0"].pose.position, (0, 0, 0.2)) <= 0.4


@pytest.mark.long
def test_an_order_for_a_box_that_is_too_heavy_fails_and_names_it(write):
    results = Scenario.load(write("mass: 3", "mass: 500"), duration=200).run()
    assert (results.orders.done, results.orders.failed, results.orders.in_progress) == (0, 1, 0)
    assert "box_1_0" in results.failures[0][0]


def test_a_box_that_no_robot_gets_behind_fails_its_order_and_is_put_back(write):
    sim = Scenario.load(write(), duration=60).build()
    run, item, wall = Run.of(sim), sim["box_1_0"], sim["west_wall"]
    item.set_pose(Pose.from_xyz(wall.pose.position[0] + wall.shapes[0].size[0] / 2 + 0.21, 0, 0.2))
    while not (run.orders.failed or run.done):
        sim.step()
    assert (run.orders.done, run.orders.failed) == (0, 1)
    assert "put back" in run.results().failures[0][0]
    assert item.pose.position == pytest.approx((3, 0, 0.2), abs=0.01)


def test_the_yard_grows_with_its_fleet_and_the_seed_scatters_its_boxes():
    small, again, other, large = (
        Scenario.load("physics_yard", robots=robots, seed=seed).build()
        for robots, seed in ((2, 0), (2, 0), (2, 1), (8, 0))
    )
    assert (len(boxes(small)), len(boxes(large))) == (3, 10)
    assert small.state_hash() == again.state_hash()
    assert not np.allclose(boxes(small), boxes(other))
    assert large["east_wall"].pose.position[0] > small["east_wall"].pose.position[0]
    assert boxes(large)[:, 2] == pytest.approx(0.15)
    assert min(itertools.starmap(math.dist, itertools.combinations(boxes(large), 2))) > 0.4 * math.sqrt(2)
    assert sum(each.dynamic for each in large.objects) == 18


@pytest.mark.long
def test_in_the_yard_all_robots_keep_driving_and_pushing_and_they_meet():
    sim, met = Scenario.load("physics_yard", duration=240).build(), []
    sim.on_event("collision_began", lambda event: met.append(all(name.startswith("pusher") for name in event.names)))
    before = Run.of(sim).results()
    for _ in range(4):
        sim.step(600)
        now = Run.of(sim).results()
        assert now.tasks_done >= before.tasks_done + 8
        assert all(
            new.distance_m > old.distance_m + 5 for new, old in zip(now.per_robot, before.per_robot, strict=True)
        )
        before = now
    assert any(met)
    assert now.orders.failed <= now.tasks_done / 10


def test_the_file_chooses_a_profile_of_its_world_and_changes_it(write):
    physics = (
        "physics: {profile: fast, solver_iterations: 7, collision_method: closest_points, ground: null, dynamic: c*}"
    )
    world = "world: {file: site.world, grid: {columns: 3, rows: 1, spacing: 2}}"
    file = write("physics: {}", physics, "world: {yard: {columns: 3, rows: 1}}", world)
    sim = Scenario.load(file).build()
    profile = sim.physics.profile
    assert (profile.name, profile.step_size, profile.real_time_factor, profile.solver_iterations) == (
        "fast",
        0.01,
        3,
        7,
    )
    assert (sim.physics.collision_method, sim.physics.ground, sim["crate"].dynamic) == ("closest_points", None, True)
    assert (sim["box_1_0"].mass, sim["box_1_0"].friction) == (3, 0.4)
    profile = Scenario.load(file, physics_profile="fine", island_threads=3).build().physics.profile
    assert (profile.step_size, profile.solver_iterations, profile.island_threads) == (0.002, 7, 3)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("physics: {}", "# none", 9, "'dynamic' needs a physics engine"),
        ("physics: {}", "physics: {engine: ode}", 3, "pybullet"),
        ("physics: {}", "physics: {profile: fast}", 3, "physics profile"),
        ("physics: {}", "physics: {island_threads: 0}", 3, "island_threads"),
        ("physics: {}", "physics: {ground: low}", 3, "ground"),
        ("physics: {}", "physics: {dynamic: east_wall}", 3, "east_wall"),
        ("mass: 3", "static: true", 9, "both dynamic and static"),
        ('at: "1_0"', 'at: "7_7"', 9, "7_7"),
        ('at: "1_0", ', "", 9, "exactly one of 'position', 'at' and 'scatter'"),
        ('at: "1_0"', "scatter: {count: 50}", 9, "too many for this area"),
        ('at: "1_0"', "scatter: {}", 9, "exactly one of 'count' and 'per_robot'"),
        ("dynamic: true, mass", "mass", 11, "push needs loose objects"),
        ("kind: push", "kind: push, item: crate", 11, "crate"),
        ("kind: push", "kind: push, load_time: 1", 11, "load_time"),
    ],
)
def test_a_mistake_is_refused_with_its_line(write, old, new, line, words):
    with pytest.raises(FleetError) as raised:
        Scenario.load(write(old, new))
    assert f"mine.yaml:{line}:" in str(raised.value)
    assert words in str(raised.value)


def test_robots_that_would_brake_for_their_boxes_are_warned_about(write):
    with pytest.warns(FleetWarning, match="mine.yaml:11: .* brake for what they are to push"):
        Scenario.load(write(), collision_response="stop")


def test_threads_sets_the_workers_whose_timers_go_to_a_file_and_the_json_stays_clean(tmp_path):
    options = ["--robots", "3", "--duration", "0.5", "--threads", "2", "--json", "--profile", tmp_path / "timers.json"]
    done = subprocess.run([*FLEETSIM, "run", "physics_yard", *options], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["robots"] == 3
    timers = json.loads((tmp_path / "timers.json").read_text())
    assert timers["steps"] == 5
    assert min(timers["seconds"]["physics"], timers["details"]["worker 1/solve"]) > 0


def test_a_recorded_run_replays_and_its_timers_can_be_csv(write, tmp_path):
    recording, timers = str(tmp_path / "run.mcap"), tmp_path / "timers.csv"
    assert main(["run", str(write()), "--duration", "2", "--record", recording, "--profile", str(timers)]) == 0
    rows = {(row["kind"], row["name"]): row for row in csv.DictReader(timers.read_text().splitlines())}
    solve = rows["detail", "physics/solve"]
    assert float(solve["ms_per_step"]) == pytest.approx(float(solve["seconds"]) * 1000 / 20)
    assert main(["replay", recording, "--verify"]) == 0


@pytest.mark.parametrize("options", [["--physics-profile", "fast"], ["--physics-window"]])
def test_an_option_of_physics_is_refused_for_a_scenario_without(options, capsys):
    assert main(["run", "warehouse", "--robots", "1", *options]) == 1
    assert "physics" in capsys.readouterr().err


def test_a_worker_that_dies_ends_the_run_with_an_error_and_the_results_so_far():
    command = [*FLEETSIM, "run", "physics_yard", "--robots", "4", "--duration", "1e6", "--threads", "2", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not (workers := workers_of(process.pid)):
                time.sleep(0.02)
            os.kill(workers[0], signal.SIGKILL)
            printed, complaints = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, json.loads(printed)["complete"]) == (1, False)
    assert "worker 1" in complaints
    assert "Traceback" not in complaints


def workers_of(parent):
    """Libraries start short-lived children too."""
    found = []
    for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
        with contextlib.suppress(OSError):
            found += [int(child)] * (b"dynamics" in Path(f"/proc/{child}/cmdline").read_bytes())
    return found
