"""The airport benchmark, run as a user runs it. Its speed is not judged, only that it does the work."""

import json
import subprocess
import sys

from ros_support import REPOSITORY, shared


def run(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, cwd=REPOSITORY)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_robot_of_the_airport_keeps_moving_without_the_node():
    figures = json.loads(run("benchmark.rmf_core", "--rmf-worlds", shared("rmf"), "--duration", 200))
    assert figures["robots"] == 10
    assert figures["least_moving_share"] > 0.8
    # Ten robots at 0.5 m/s or more, less their turns and stops.
    assert figures["distance_m"] > 500
    assert figures["doors_opened"] > 0


def test_the_airport_is_driven_over_ros_with_the_node():
    figures = json.loads(run("benchmark.rmf_node", "--rmf-worlds", shared("rmf"), "--duration", 200))
    # How much the robots wait for the other process depends on the machine.
    assert figures["distance_m"] > 0
    assert min(figures[f"received_{topic}"] for topic in ("clock", "tf", "door_states")) > 0
