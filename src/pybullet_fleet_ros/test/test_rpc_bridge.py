"""The gRPC service beside the node."""

import os
import re

import pytest
from ros_support import first, ok
from standard_support import FOREVER, Standard

from pybullet_fleet_core import Simulation, rpc
from pybullet_fleet_core.errors import UnsupportedError
from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_ros.harness.running import running_node

# Later tests fork in this process, and their children never use gRPC. So its handlers for that are left out.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
pytest.importorskip("grpc_status")


def client_of(node):
    return rpc.Client(node.wait_for(lambda: re.search(r"Serving gRPC on ([\d.:]+)\s", node.server.output))[1])


def test_ros_and_grpc_share_one_simulation_with_its_pause_and_snapshots(tmp_path):
    with running_node(grpc_address="127.0.0.1:0", snapshot_dir=tmp_path, small_fleet=0, real_time_factor=0) as node:
        with client_of(node) as client:
            assert client.call("Pause").clock == client.call("GetInfo").clock
            client.call("Load", world={})
            client.call("Spawn", model="diff_robot", names=["amr"], poses=[{}])
            ids = client.call("Command", goals=[{"robot": "amr", "path": [{"x": 2}]}]).command_ids
            assert client.call("Step", steps=120).clock.tick == 120
            assert client.call("GetCommands", command_ids=ids).commands[0].progress == rpc.Progress.SUCCEEDED
            first(node, FleetPoses, "fleet/poses", where=lambda seen: [each.position.x for each in seen.poses] == [2])
            ok(node.call("fleet/save_snapshot", name="there"))
            states = client.states()
            assert next(states).names == ("amr",)
            ok(node.call("fleet/remove", names=["amr"]))
            assert next(states).names == ()

            client.call("Load", scenario={"file": "wms_warehouse", "robots": 2})
            node.call("fleet/resume")
            assert not next(state for state in states if state.tick > 120 and state.message.HasField("orders")).paused
            client.call("Pause")
            assert client.call("RestoreSnapshot", name="there").clock.tick == 120

            standard = Standard(node)
            endless = standard.ask("step_simulation", steps=FOREVER)
            node.wait_for(lambda: client.call("GetInfo").clock.tick > 120)
            tick = client.call("Pause").clock.tick
            assert f"after {tick - 120} of" in standard.answer(endless).result.error_message
            standard.close()
            assert node.server.stop() == 0
        assert "Traceback" not in node.server.output


def test_a_playback_can_be_stepped_to_its_end_and_not_resumed_there(tmp_path):
    pytest.importorskip("mcap", reason="Recordings need the extra `record`.")
    from pybullet_fleet_core.recording import Recorder

    sim = Simulation(timestep=0.05)
    with Recorder(sim, tmp_path / "run.mcap", rate=20):
        sim.step(20)
    options = {"replay": tmp_path / "run.mcap", "start_paused": True, "grpc_address": "127.0.0.1:0"}
    with running_node(**options) as node, client_of(node) as client:
        assert client.call("Step", steps=99).steps_taken == 20
        with pytest.raises(UnsupportedError, match="playback is over"):
            client.call("Resume")
        assert client.call("GetInfo").clock.paused
