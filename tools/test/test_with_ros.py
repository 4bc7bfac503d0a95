import os
import signal
import subprocess
import sys
import time

import pytest

from workspace.paths import ROOT

WITH_ROS = ROOT / "tools" / "with-ros"


def call(*command, program=WITH_ROS, **options):
    return subprocess.run([program, *command], capture_output=True, text=True, timeout=900, **options)


def test_the_command_keeps_its_folder_streams_arguments_and_status(tmp_path):
    result = call("sh", "-c", 'pwd; cat; echo "$1"; exit 7', "sh", "two  words", cwd=tmp_path, input="typed\n")
    assert (result.returncode, result.stdout) == (7, f"{tmp_path}\ntyped\ntwo  words\n")


def test_python_has_ros_the_kernel_and_our_interfaces(tmp_path):
    result = call("python", "-c", "import rclpy, pybullet_fleet_core._kernel, pybullet_fleet_msgs.action", cwd=tmp_path)
    assert result.returncode == 0, result.stderr


def test_fleetsim_is_on_the_path():
    assert "inspect" in call("fleetsim", "--help").stdout


def test_a_second_run_builds_nothing_and_says_nothing():
    call("true")
    result = call("true", env=os.environ | {"CXX": "no-such-compiler", "PIP_NO_INDEX": "1"})
    assert (result.returncode, result.stderr) == (0, "")


def test_a_nested_call_sees_the_same_workspace():
    show = ("printenv", "AMENT_PREFIX_PATH", "PYTHONPATH", "VIRTUAL_ENV")
    assert call(WITH_ROS, *show).stdout == call(*show).stdout != ""


def test_signals_reach_the_command():
    script = "trap 'exit 42' TERM; echo $$; for i in $(seq 300); do sleep 0.1; done"
    with subprocess.Popen([WITH_ROS, "sh", "-c", script], stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == 42


def test_a_closed_pipe_ends_the_command_quietly():
    assert call("--no-build", "sh", "-c", "yes | head -1").stderr == ""


def test_an_unknown_command_is_named():
    result = call("no-such-program")
    assert result.returncode == 127
    assert "Cannot run no-such-program" in result.stderr


@pytest.mark.parametrize(
    ("variable", "message"), [("CXX", "a C++ compiler: nowhere was not found"), ("PYTHON", "nowhere was not found")]
)
def test_a_missing_tool_gets_a_plain_message(checkout, variable, message):
    result = call("true", program=checkout / "tools/with-ros", env=os.environ | {variable: "nowhere"})
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_path_with_a_space_is_refused_before_any_set_up(checkout):
    moved = checkout.rename(checkout.with_name("my robots"))
    result = call("true", program=moved / "tools/with-ros")
    assert result.returncode == 1
    assert f"Move the checkout: {moved}" in result.stderr
    assert not (moved / ".workspace").exists()


@pytest.mark.long
def test_set_up_survives_being_killed_called_twice_at_once_and_moved(checkout, plain_shell):
    probe = ["python", "-c", "import rclpy.node, tf2_msgs.msg; print('ready')"]
    env = plain_shell | {"PYTHON": sys.executable}
    first = subprocess.Popen([checkout / "tools/with-ros", "true"], env=env, start_new_session=True)
    while not any(checkout.glob(".workspace/*/venv/lib/*/site-packages/ros_std_msgs*")):
        assert first.poll() is None
        time.sleep(0.01)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()

    command = [checkout / "tools/with-ros", *probe]
    both = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0] for process in both] == ["ready\n"] * 2

    moved = checkout.rename(checkout.with_name("moved"))
    result = call(*probe, program=moved / "tools/with-ros", env=env)
    assert result.stdout == "ready\n", result.stderr
