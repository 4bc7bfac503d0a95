"""Parameters, from the command line, from a file and while running."""

import math

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import DescribeParameters, ListParameters
from ros_support import REPOSITORY, first

from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command
from pybullet_fleet_ros.harness.running import running_node
from pybullet_fleet_ros.parameters import Parameters


def figures(client):
    return {pair.key: pair.value for pair in first(client, DiagnosticArray, "/diagnostics").status[0].values}


def test_whole_numbers_work_in_a_file_on_the_command_line_and_while_running(tmp_path):
    file = tmp_path / "parameters.yaml"
    file.write_text("/**:\n  ros__parameters:\n    timestep: 1\n    threads: 2.0\n    resource_paths: []\n")
    with running_node("--params-file", str(file), real_time_factor=3, backend="numpy", diagnostics_rate=50) as client:
        shown = figures(client)
        assert (shown["timestep"], shown["requested_real_time_factor"], shown["backend"]) == ("1.0", "3.0", "numpy")
        assert client.set_parameter("real_time_factor", 50).successful
        assert figures(client)["requested_real_time_factor"] == "50.0"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("real_time_factor", "fast"),
        ("real_time_factor", True),
        ("real_time_factor", -1),
        ("real_time_factor", None),
        ("tf_rate", math.nan),
        ("robot_endpoints", [1, 2]),
        ("timestep", 0.2),
    ],
)
def test_a_bad_change_is_refused_by_name(paused, name, value):
    outcome = paused.set_parameter(name, value)
    assert not outcome.successful
    assert name in outcome.reason


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("pose_rate", "often", "pose_rate"),
        ("timestep", 0, "timestep"),
        ("world_frame", "/map", "world_frame"),
        ("world", "/no/such.world", "/no/such.world"),
    ],
)
def test_a_bad_value_at_the_start_ends_the_node_with_a_plain_message(name, value, words):
    with private_domain() as domain, Process(node_command({name: value}), domain) as node:
        assert node.wait(120) == 1
        assert words in node.output
        assert "Traceback" not in node.output


def test_every_parameter_is_described_on_the_node_and_in_the_reference(paused):
    def ask(kind, service, **fields):
        client = paused.node.create_client(kind, f"fleet_node/{service}")
        paused.connect()
        future = client.call_async(kind.Request(**fields))
        paused.wait_for(future.done)
        return future.result()

    names = list(vars(Parameters()))
    assert set(names) <= set(ask(ListParameters, "list_parameters").result.names)
    assert all(each.description for each in ask(DescribeParameters, "describe_parameters", names=names).descriptors)
    reference = (REPOSITORY / "docs" / "ros.md").read_text()
    assert [name for name in names if f"`{name}`" not in reference] == []
