"""The demo, the example and the benchmark, run as a user runs them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from ros_support import REPOSITORY, shared, write_troubled_scenario

from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command

DEMO = [sys.executable, "-m", "pybullet_fleet_ros.demo", "--no-rviz"]
QUICK = ["--goals", "2", "--real-time-factor", "30", "--time-limit", "600"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=REPOSITORY)


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def processes():
    """The parent of each live process."""
    parents = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = file.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if state != "Z":
            parents[int(file.parent.name)] = int(parent)
    return parents


def test_the_demo_watches_the_warehouse_scenario_and_writes_its_report(tmp_path):
    report = tmp_path / "report.html"
    demo = run(*DEMO, "--robots", "8", "--duration", "150", "--real-time-factor", "500", "--report", report)
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    assert re.search(r"orders +[1-9]\d* done, 0 failed", demo.stdout)
    assert "collisions  0\n  deadlocks   0\n  time        150.0 s simulated" in demo.stdout
    assert f"report      {report}\n" in demo.stdout
    assert "<svg" in report.read_text()


@pytest.mark.parametrize(("duration", "failed"), [("12", False), ("400", True)])
def test_the_demo_does_not_call_a_standstill_or_a_failed_order_a_success(tmp_path, duration, failed):
    options = ["--duration", duration, "--real-time-factor", "1000", "--report", tmp_path / "report.html"]
    demo = run(*DEMO, "--scenario", write_troubled_scenario(tmp_path), *options)
    assert (demo.returncode, demo.stderr) == (1, ""), demo.stdout
    assert "standstill  since 10 s, broken_0 is stalled" in demo.stdout
    assert bool(re.search(r"failed +1: .*crate", demo.stdout)) == failed


def test_an_interrupted_scenario_still_has_its_summary_and_its_report(tmp_path):
    command = [*DEMO, "--robots", "4", "--real-time-factor", "1", "--report", str(tmp_path / "report.html")]
    with private_domain() as domain, Process(command, domain) as demo:
        until(lambda: "active" in demo.output)
        os.kill(demo.pid, signal.SIGINT)
        assert demo.wait(120) == 130
        assert "Interrupted.\n  robots      4" in demo.output
    assert "INCOMPLETE" in (tmp_path / "report.html").read_text()


def test_the_demo_drives_100_robots_round_the_warehouse():
    demo = run(*DEMO, *QUICK)
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    assert "robots      100\n" in demo.stdout
    assert "200 of 200 succeeded, 0 failed, 0 unfinished" in demo.stdout
    assert "collisions  0\n" in demo.stdout
    assert "\x1b" not in demo.stdout


@pytest.mark.parametrize(
    ("world", "words"),
    [
        ("rmf/worlds/office/office.world", "2 of the world's 2 robots"),
        ("aws_warehouse/worlds/small_warehouse/small_warehouse.world", "The world has no robots"),
        pytest.param("rmf/worlds/hotel/hotel.world", "4 of the world's 4 robots", marks=pytest.mark.long),
    ],
)
def test_the_demo_drives_in_a_users_world(world, words):
    demo = run(*DEMO, *QUICK, "--robots", "10", "--world", shared(world))
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    assert words in demo.stdout
    assert "0 failed, 0 unfinished" in demo.stdout
    assert ("of the world's models, which nothing" in demo.stdout) == ("included models were not found" in demo.stdout)


def test_the_demo_does_not_call_an_unfinished_run_a_success():
    demo = run(*DEMO, "--robots", "3", "--goals", "6", "--real-time-factor", "0.01", "--time-limit", "0.5")
    assert demo.returncode == 1
    assert "Stopped at the time limit" in demo.stdout
    assert "0 of 18 succeeded, 0 failed, 18 unfinished" in demo.stdout


def test_the_demo_explains_a_world_that_is_not_there():
    demo = run(*DEMO, "--world", "/no/such.world")
    assert demo.returncode == 1
    assert demo.stderr.startswith("error: ")
    assert "/no/such.world" in demo.stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_interrupted_demo_leaves_no_process_behind(number, status):
    with private_domain() as domain, Process([*DEMO, "--robots", "3", "--goals", "999"], domain) as demo:
        until(lambda: "driving" in demo.output)
        (node,) = [pid for pid, parent in processes().items() if parent == demo.pid]
        os.kill(demo.pid, number)
        assert demo.wait(120) == status
        until(lambda: node not in processes())
        assert "Traceback" not in demo.output
        assert ("Interrupted." in demo.output) == (number == signal.SIGINT)


def test_the_example_client_drives_a_robot():
    with (
        private_domain() as domain,
        Process(node_command({"world": "warehouse", "real_time_factor": 10}), domain),
        Process([sys.executable, str(REPOSITORY / "examples" / "ros_client.py")], domain) as example,
    ):
        assert example.wait(300) == 0, example.output
        assert example.output.endswith("diff_robot_0 has arrived.\n")


def test_the_benchmarks_subscriber_gets_every_step():
    benchmark = run(sys.executable, "-m", "benchmark.node", "--robots", "50")
    assert benchmark.returncode == 0, benchmark.stderr
    figures = json.loads(benchmark.stdout)
    assert figures["received_share"] >= 0.99
    assert figures["step_ms"] > 0
