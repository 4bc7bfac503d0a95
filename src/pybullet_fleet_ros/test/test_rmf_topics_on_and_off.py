"""When Open-RMF's topics are on: in real worlds, after a spawn or a restore, and not without their packages."""

import itertools
import json
import sys
import time

import pytest
import rclpy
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
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.client import Client
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process, node_command
from pybullet_fleet_ros.harness.running import running_node
from pybullet_fleet_ros.inlets import Inlet

ROBOT = f"<sdf version='1.7'>{slotcar('robot')}</sdf>"


def topics(client, namespace="/"):
    """Those of the node, once the graph has caught up with its start."""
    node, name = client.node, ("fleet_node", namespace)
    client.wait_for(lambda: name in node.get_node_names_and_namespaces())
    last = f"{namespace.rstrip('/')}/fleet/resume"
    client.wait_for(lambda: last in dict(node.get_service_names_and_types_by_node(*name)))
    return {
        *dict(node.get_publisher_names_and_types_by_node(*name) + node.get_subscriber_names_and_types_by_node(*name))
    }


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
            assert location.level_name == (robot.get("level") or robot["readonly"]["level_name"])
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

        ok(client.call("fleet/spawn", model=ROBOT, names=["low", "high"], poses=[at(0), at(0, 0, 7)]))
        client.wait_for(lambda: "/robot_path_requests" in topics(client, "/site"))
        assert "/map" not in topics(client, "/site")

        rmf = Wire(client)
        rmf.logged("'low', 'high'")
        rmf.send(building_map())
        rmf.during(RobotState, "low", seconds(rmf.first(RobotState, "low")), 2)
        assert not rmf.heard(RobotState, "high")
        assert client.server.output.count("until it has a level") == 1
        assert {topic for topic in topics(client, "/site") & everything if "/robot_" not in topic} <= {"/map"}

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

        assert "have stopped" not in client.server.output
        Simulation().save_snapshot(tmp_path / "empty.snapshot")
        ok(client.call("fleet/load_snapshot", name="empty"))
        rmf.logged("their states have stopped")
        assert "Traceback" not in client.server.output


@pytest.mark.parametrize("count", [300, pytest.param(4500, marks=pytest.mark.long)])
def test_a_request_for_every_robot_at_once_gets_a_state_from_each_also_after_the_fleet_has_grown(count):
    # Time all but stands, so there are no periodic states to make up for a lost one.
    with running_node(real_time_factor=1e-6, small_fleet=0) as client:
        rmf = Wire(client, depth=2 * count)

        def probe(task_id):
            """Requests and states are lost until their endpoints have been discovered."""
            attempts = itertools.count()
            timer = client.node.create_timer(
                0.1, lambda: rmf.post(path("first", f"{task_id} {next(attempts)}", (0, -5), (1, -5)))
            )
            rmf.first(RobotState, "first", lambda state: state.task_id.startswith(task_id))
            client.node.destroy_timer(timer)

        ok(client.call("fleet/spawn", model=ROBOT, names=["first"], poses=[at(0, -5)]))
        rmf.send(building_map())
        probe("alone")
        names = ok(client.call("fleet/spawn", model=ROBOT, poses=[at(0, 2 * row) for row in range(count)])).names
        rmf.settle()
        probe("among many")
        rmf.send(*(path(name, "1", (0, 2 * row), (1, 2 * row)) for row, name in enumerate(names)))
        assert [rmf.first(RobotState, name).task_id for name in names] == ["1"] * count


def test_draining_takes_messages_in_order_without_an_executor_and_not_endlessly():
    with private_domain() as domain:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=domain)
        node, taken, batches = rclpy.create_node("drain", context=context), [], []
        inlet = Inlet(node, Vector3, "numbers", lambda message: taken.append(message.x), qos.REQUESTS)
        publisher = node.create_publisher(Vector3, "numbers", qos.REQUESTS)
        deadline = time.monotonic() + 120
        while not publisher.get_subscription_count() and time.monotonic() < deadline:
            time.sleep(0.01)
        for number in range(1000):
            publisher.publish(Vector3(x=float(number)))
        while len(taken) < 1000 and time.monotonic() < deadline:
            inlet.drain()
            batches.append(len(taken))
        node.destroy_node()
        context.shutdown()
    assert taken == list(range(1000))
    assert len(set(batches)) >= 10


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
