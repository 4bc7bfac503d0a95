"""The launch file, under the real ``ros2 launch``."""

import importlib.util
import os
import shutil
import signal
from contextlib import contextmanager

import pytest
from ament_index_python import get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose
from rosgraph_msgs.msg import Clock

from pybullet_fleet_msgs.msg import ErrorCode
from pybullet_fleet_ros.harness.client import Client
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process

pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and importlib.util.find_spec("ros2launch")),
    reason="`ros2 launch` comes only with an installed ROS 2; the PyPI builds lack it.",
)

LAUNCH = ["ros2", "launch", "pybullet_fleet_bringup", "fleet.launch.py"]


@pytest.fixture(autouse=True)
def ros_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))


@contextmanager
def launched(*arguments, namespace="", launch=LAUNCH):
    with (
        private_domain() as domain,
        Process([*launch, *arguments], domain) as process,
        Client(domain, process, namespace) as client,
    ):
        client.connect()
        yield client


def figures(client):
    message = client.wait_for(client.listen(DiagnosticArray, "/diagnostics").copy)[-1]
    return {pair.key: pair.value for status in message.status for pair in status.values}


def test_ctrl_c_during_a_goal_ends_the_launch_cleanly():
    with launched() as client:
        assert figures(client)["world"] == "warehouse"
        client.call("fleet/spawn", model="cube", names=["a"], poses=[Pose(position=Point(z=50.0))])
        goal = client.send(robot="a", path=[Pose(position=Point(z=1e5))])
        client.wait_for(lambda: len(goal.feedback) > 2)
        client.server.signal(signal.SIGINT)
        client.wait_for(lambda: goal.result is not None)
        assert goal.result.error_code == ErrorCode.CANCELED
        assert client.server.wait(120) == 0
        assert "process has finished cleanly" in client.server.output
        assert "Traceback" not in client.server.output


def test_arguments_win_over_the_parameters_file_which_gives_the_rest(tmp_path):
    file, world = tmp_path / "mine.yaml", tmp_path / "my hall.world"
    file.write_text("/**:\n  ros__parameters:\n    timestep: 0.25\n    real_time_factor: 2.0\n    start_paused: true\n")
    world.write_text('<sdf version="1.7"><world name="w"><include><uri>model://post</uri></include></world></sdf>')
    (tmp_path / "far" / "post").mkdir(parents=True)
    (tmp_path / "far" / "post" / "model.urdf").write_text('<robot name="post"><link name="l"/></robot>')
    arguments = [f"params_file:={file}", f"world:={world}", f"resource_paths:={tmp_path}/none:{tmp_path}/far"]
    with launched(*arguments, "real_time_factor:=5", "namespace:=site", namespace="/site") as client:
        shown = figures(client)
        assert (shown["world"], shown["missing_models"]) == (str(world), "")
        assert (shown["timestep"], shown["requested_real_time_factor"], shown["paused"]) == ("0.25", "5.0", "true")
        assert client.call("fleet/save_snapshot", name="s").error_msg == ""
        assert (tmp_path / "pybullet_fleet" / "snapshots" / "s.snapshot").exists()


def test_a_scenario_takes_the_place_of_the_world_of_the_parameters_file():
    with launched("scenario:=warehouse", "robots:=5", "duration:=60", "seed:=2") as client:
        shown = figures(client)
        assert (shown["world"], shown["scenario"], shown["robots"], shown["duration"]) == ("", "warehouse", "5", "60.0")


def test_the_robots_and_the_duration_also_change_a_scenario_of_the_parameters_file(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("fleet_node:\n  ros__parameters:\n    scenario: warehouse\n")
    with launched(f"params_file:={file}", "robots:=5", "duration:=60") as client:
        shown = figures(client)
        assert (shown["robots"], shown["duration"]) == ("5", "60.0")


def test_an_including_file_can_have_robots_and_a_duration_of_its_own(tmp_path):
    file = tmp_path / "mine.launch.xml"
    file.write_text(
        '<launch><arg name="robots" default="alpha,beta"/><arg name="duration" default="60"/>'
        '<include file="$(find-pkg-share pybullet_fleet_bringup)/launch/fleet.launch.py"/></launch>'
    )
    with launched(launch=["ros2", "launch", str(file)]) as client:
        assert figures(client)["world"] == "warehouse"
        assert "have no effect: robots, duration" in client.server.output


def test_a_run_is_recorded_and_then_played_back_and_resumed_in_place_of_the_world(tmp_path):
    pytest.importorskip("mcap", reason="Recordings need the extra `record`.")
    file = tmp_path / "my run.mcap"
    with launched(f"record:={file}", "record_rate:=5", "real_time_factor:=20") as client:
        client.call("fleet/spawn", model="cube", poses=[Pose(position=Point(z=50.0))])
        shown = client.listen(Clock, "/clock")
        client.wait_for(lambda: shown and shown[-1].clock.sec >= 2)
    with launched(f"replay:={file}", "replay_start:=1", "start_paused:=true") as client:
        assert (figures(client)["time"], figures(client)["world"]) == ("1.0", "")
    with launched(f"resume:={file}", "start_paused:=true") as client:
        assert figures(client)["robots"] == "1"


def test_an_including_file_can_have_a_switch_called_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with launched("record:=true") as client:
        assert "'true' has no effect" in client.server.output
        assert "file" not in figures(client)


@pytest.mark.parametrize("name", ["robots", "real_time_factor", "start_paused"])
def test_an_argument_of_the_wrong_type_is_named(name):
    with private_domain() as domain, Process([*LAUNCH, "scenario:=warehouse", f"{name}:=many"], domain) as process:
        assert process.wait(120) == 1
        assert f"The argument {name} must be" in process.output


def test_a_launch_that_fails_leaves_no_node_running():
    with private_domain() as domain, Process([*LAUNCH, "rviz:=maybe"], domain) as process:
        assert process.wait(120) == 1
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)


@pytest.mark.skipif("rviz2" in get_packages_with_prefixes(), reason="RViz is installed.")
def test_without_rviz_the_simulation_runs_headless():
    with launched("rviz:=true") as client:
        assert "RViz is not installed" in client.server.output
        assert client.server.status is None


def test_a_world_that_is_not_there_ends_the_launch():
    with private_domain() as domain, Process([*LAUNCH, "world:=/no/such.world"], domain) as process:
        process.wait(120)
        assert "/no/such.world" in process.output
        assert "Traceback" not in process.output
