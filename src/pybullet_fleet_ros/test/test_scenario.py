"""The parameter ``scenario``."""

import json
import subprocess

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from marker_viewer import Viewer
from ros_support import first, ok, write_troubled_scenario
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from pybullet_fleet_core import Simulation
from pybullet_fleet_msgs.msg import Robots
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command
from pybullet_fleet_ros.harness.running import running_node

CHOICES = {"robots": 8, "seed": 3, "duration": 150}


def figures(client, where=lambda shown: True):
    def values(message):
        return {pair.key: pair.value for status in message.status for pair in status.values}

    return values(first(client, DiagnosticArray, "/diagnostics", where=lambda message: where(values(message))))


def test_the_node_ends_in_the_state_of_fleetsim_run_also_by_way_of_a_snapshot(tmp_path):
    flags = [word for name, value in CHOICES.items() for word in (f"--{name}", str(value))]
    expected = json.loads(subprocess.check_output(["fleetsim", "run", "warehouse", *flags, "--json"]))
    assert expected["tasks_done"] > 0
    options = {"snapshot_dir": tmp_path, "results_files": [tmp_path / "run.json", tmp_path / "run.html"]}
    # It waits for the client, since "early" must be before the end however long discovery takes.
    options |= {"start_paused": True, "real_time_factor": 10, "diagnostics_rate": 20}
    with running_node(scenario="warehouse", **CHOICES, **options) as client:
        heard = client.listen(String, "fleet/results", qos.LATCHED)
        client.listen(MarkerArray, "fleet/markers", qos.LATCHED)
        client.call("fleet/resume")
        figures(client, lambda shown: float(shown["time"]) > 20 and shown["orders.in_progress"] != "0")
        ok(client.call("fleet/save_snapshot", name="early"))
        client.set_parameter("real_time_factor", 0)
        client.wait_for(lambda: heard)
        assert json.loads(heard[0].data)["state_hash"] == expected["state_hash"]
        assert figures(client)["paused"] == "true"
        assert expected["state_hash"] in client.server.output
        assert (tmp_path / "run.json").read_text() == heard[0].data
        assert "<svg" in (tmp_path / "run.html").read_text()

        ok(client.call("fleet/load_snapshot", name="early"))
        client.wait_for(lambda: heard[-1].data == "")
        client.call("fleet/resume")
        client.wait_for(lambda: heard[-1].data)
        assert heard[-1].data == heard[0].data
        assert not client.node.count_publishers("/robot_state") + client.node.count_subscribers("/map")
        assert "WARN" not in client.server.output
        assert "Traceback" not in client.server.output


def test_the_log_says_why_robots_stand_and_orders_failed(tmp_path):
    with running_node(scenario=write_troubled_scenario(tmp_path), real_time_factor=0) as client:
        first(client, String, "fleet/results", qos.LATCHED)
        warnings = [line for line in client.server.output.splitlines() if line.startswith("[WARN]")]
    assert any("standstill since 10 s: 'broken_0' is stalled" in line for line in warnings)
    assert any("1 of the orders failed" in line and "crate" in line for line in warnings)


def test_markers_show_racks_cargo_and_totes_where_they_are(tmp_path):
    with running_node(scenario="warehouse", robots=8, real_time_factor=60, snapshot_dir=tmp_path) as client:
        viewer = Viewer(client, "fleet/markers", qos.LATCHED)
        rosters = client.listen(Robots, "fleet/robots", qos.LATCHED)
        client.wait_for(lambda: viewer.messages and rosters)
        while True:
            client.call("fleet/pause")
            ok(client.call("fleet/save_snapshot", name="now"))
            sim = Simulation.from_snapshot((tmp_path / "now.snapshot").read_bytes())
            laden = [robot for robot in sim.robots if robot.cargo]
            totes = [item for item in sim.objects if item.model_name == "tote"]
            if laden and totes:
                break
            client.call("fleet/resume")
            figures(client, lambda shown, after=sim.tick: int(shown["tick"]) > after)
        for item in (laden[0], *laden[0].cargo, *totes):
            client.wait_for(lambda item=item: viewer.namespaces_showing(item))
        # Totes that come and go are no change to the fleet.
        assert len(rosters) == 1
        assert "Traceback" not in client.server.output


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"scenario": "warehouse", "world": "warehouse", "timestep": 0.05}, "cannot be combined with world, timestep"),
        ({"robots": 5}, "the parameter scenario is not set"),
        ({"scenario": "warehous"}, "warehouse"),
        ({"scenario": "warehouse", "results_files": ["/no/such/folder/run.json"]}, "Cannot write"),
        ({"scenario": "mine.json", "results_files": ["./mine.json"]}, "would overwrite the scenario"),
        ({"nav_graphs": ["/no/such.yaml"]}, "/no/such.yaml"),
    ],
)
def test_parameters_that_cannot_work_end_the_node_with_one_message(parameters, words):
    with private_domain() as domain, Process(node_command(parameters), domain) as node:
        assert node.wait(120) == 1
        assert words in node.output
        assert "Traceback" not in node.output
