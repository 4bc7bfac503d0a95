"""When Open-RMF's topics are on: in real worlds, after a spawn or a restore, and not without their packages."""

import json
import sys

import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rmf_dispenser_msgs.msg import DispenserState
from rmf_door_msgs.msg import DoorState
from rmf_fleet_msgs.msg import RobotState
from rmf_ingestor_msgs.msg import IngestorState
from rmf_lift_msgs.msg import LiftState
from rmf_support import REPORTS, REQUESTS, Wire, building_map, path, seconds
from rmf_world import WORLD, slotcar
from ros_support import at, ok, shared

from pybullet_fleet_core import SimObject, Simulation
from pybullet_fleet_ros.harness.client import Client
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command
from pybullet_fleet_ros.harness.running import running_node

ROBOT = f"<sdf version='1.7'>{slotcar('robot')}</sdf>"


def topics(client, namespace="/"):
    node = client.node
    found = node.get_publisher_names_and_types_by_node("fleet_node", namespace)
    return {name for name, _ in found + node.get_subscriber_names_and_types_by_node("fleet_node", namespace)}


@pytest.mark.parametrize(
    "name", ["office", *(pytest.param(name, marks=pytest.mark.long) for name in ("hotel", "airport_terminal"))]
)
def test_everything_in_a_real_world_reports_without_a_map(name):
    facts = json.loads(shared(f"rmf/worlds/{name}/facts.json").read_text())
    with running_node(world=shared(f"rmf/worlds/{name}/{name}.world"), real_time_factor=10, small_fleet=0) as client:
        rmf = Wire(client)
        for robot in facts["robots"] + facts["readonly_robots"]:
            location, pose = rmf.first(RobotState, robot["name"]).location, robot["pose"]
            assert (location.x, location.y) == pytest.approx((pose["x"], pose["y"]), abs=1e-4)
            assert location.level_name == robot["level"]
        for door in facts["doors"]:
            assert rmf.first(DoorState, door["name"]).current_mode.value == 0
        for lift in facts["lifts"]:
            assert rmf.first(LiftState, lift["name"]).current_mode == LiftState.MODE_AGV
        for cell in facts["workcells"]:
            assert rmf.first(DispenserState if cell["kind"] == "dispenser" else IngestorState, cell["name"]).mode == 0
        assert not any(rmf.heard(DoorState, door["name"]) for door in facts["lift_doors"])


def test_topics_come_with_a_spawn_or_a_restore_and_levels_with_the_map(tmp_path):
    (tmp_path / "site.world").write_text(WORLD)
    sim = Simulation(timestep=0.05)
    SimObject.from_sdf(tmp_path / "site.world", sim)
    sim.save_snapshot(tmp_path / "site.snapshot")
    names = [*REQUESTS.values(), *(topic for topic, _, _ in REPORTS.values()), "/map", "cart/cmd_vel"]
    everything = {name if name.startswith("/") else f"/site/{name}" for name in names}

    with running_node(
        namespace="/site", snapshot_dir=tmp_path, real_time_factor=20, small_fleet=0, cmd_vel_stamped=True
    ) as client:
        assert not topics(client, "/site") & everything

        rmf = Wire(client)
        ok(client.call("fleet/spawn", model=ROBOT, names=["low", "high"], poses=[at(0), at(0, 0, 7)]))
        rmf.logged("'low', 'high'")
        rmf.send(building_map())
        rmf.during(RobotState, "low", seconds(rmf.first(RobotState, "low")), 2)
        assert not rmf.heard(RobotState, "high")
        assert client.server.output.count("until it has a level") == 1
        assert {topic for topic in topics(client, "/site") & everything if "/robot_" not in topic} == {"/map"}

        rmf.send(building_map(attic=7))
        high = rmf.first(RobotState, "high")
        assert (high.seq, high.location.level_name) == (1, "attic")

        # The snapshot knows nothing of the map.
        ok(client.call("fleet/load_snapshot", name="site"))
        assert rmf.first(RobotState, "upstairs").location.level_name == "attic"
        assert seconds(rmf.first(DoorState, "front")) > seconds(high)
        client.wait_for(lambda: everything <= topics(client, "/site"))

        steering = client.node.create_publisher(TwistStamped, "cart/cmd_vel", 1)
        client.wait_for(steering.get_subscription_count)
        steering.publish(TwistStamped(twist=Twist(linear=Vector3(x=1.0))))
        rmf.first(RobotState, "cart", lambda state: state.location.x > 0)

        ok(client.call("fleet/remove", names=["ant", "front", "cart"]))
        removed = rmf.resume()
        rmf.during(RobotState, "bee", removed, 3)
        gone = rmf.heard(RobotState, "ant") + rmf.heard(RobotState, "cart") + rmf.heard(DoorState, "front")
        assert max(map(seconds, gone)) <= removed
        client.wait_for(lambda: not steering.get_subscription_count())
        assert "Traceback" not in client.server.output


@pytest.mark.parametrize("count", [500, pytest.param(4500, marks=pytest.mark.long)])
def test_a_request_for_every_robot_of_a_fleet_that_has_grown_arrives(count):
    with running_node(start_paused=True, small_fleet=0) as client:
        ok(client.call("fleet/spawn", model=ROBOT, names=["first"], poses=[at(0, -5)]))
        rmf = Wire(client, depth=2 * count)
        rmf.send(building_map())
        rmf.first(RobotState, "first")
        names = ok(client.call("fleet/spawn", model=ROBOT, poses=[at(0, 2 * row) for row in range(count)])).names
        rmf.first(RobotState, names[-1])
        rmf.send(*(path(name, "1", (0, 2 * row), (1, 2 * row)) for row, name in enumerate(names)))
        for name in names:
            rmf.first(RobotState, name, lambda state: state.task_id == "1")


@pytest.mark.parametrize("has_plugins", [True, False])
def test_without_the_message_packages_the_node_works_and_warns_if_the_world_needs_them(tmp_path, has_plugins):
    (tmp_path / "site.world").write_text(WORLD)
    packages = {kind.__module__.split(".")[0] for kind in REPORTS} | {"rmf_building_map_msgs"}
    # None in sys.modules is Python's own way to say that a module is not there.
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({packages})); "
        "runpy.run_module('pybullet_fleet_ros', run_name='__main__')"
    )
    arguments = node_command({"world": tmp_path / "site.world" if has_plugins else "", "small_fleet": 0})[3:]
    with (
        private_domain() as domain,
        Process([sys.executable, "-c", program, *arguments], domain) as node,
        Client(domain, node) as client,
    ):
        client.connect()
        ok(client.call("fleet/spawn", model="diff_robot", poses=[at(50)]))
        client.connect()
        assert "/robot_state" not in topics(client)
        assert ("/cart/cmd_vel" in topics(client)) == has_plugins
        assert node.output.count("not installed: rmf_building_map_msgs") == has_plugins
        assert "Traceback" not in node.output
