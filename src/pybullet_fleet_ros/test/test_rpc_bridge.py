"""The gRPC service beside the node."""

import os
import re

import pytest
from ros_support import first, ok

from pybullet_fleet_core import rpc
from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_ros.harness.running import running_node

# Later tests fork in this process, and their children never use gRPC. So its handlers for that are left out.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
pytest.importorskip("grpc_status")


def test_ros_and_grpc_share_one_simulation_with_its_pause_and_snapshots(tmp_path):
    with running_node(grpc_address="127.0.0.1:0", snapshot_dir=tmp_path, small_fleet=0, real_time_factor=0) as node:
        address = node.wait_for(lambda: re.search(r"Serving gRPC on ([\d.:]+)", node.server.output))[1]
        with rpc.Client(address) as client:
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
            assert node.server.stop() == 0
        assert "Traceback" not in node.server.output
