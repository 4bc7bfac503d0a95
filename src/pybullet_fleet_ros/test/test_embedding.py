"""The node inside the test's own process, where what it computes can be seen and a bridge can be added."""

import cProfile
import pstats

import pytest
from embedded_node import embedded, run_until
from nav_msgs.msg import Odometry
from robot_support import located, planar, pose_of, tree
from ros_support import FAR, attached, box_urdf, nanoseconds
from sensor_msgs.msg import BatteryState, JointState
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import MoveAction, Pose, SimObject
from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses
from pybullet_fleet_msgs.srv import Remove
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.bridges import BRIDGES, Bridge
from pybullet_fleet_ros.frames import Mount
from pybullet_fleet_ros.node import FleetNode


def test_nothing_is_computed_for_topics_without_subscribers():
    rates = {f"{name}_rate": 0 for name in ("clock", "tf", "pose", "joint_state", "marker", "diagnostics")}
    rates |= {"odom_rate": 0, "battery_rate": 0}
    work = {"publish", "fill", "positions", "collisions", "named", "shapes", "fixed_links", "joint_positions"}
    work |= {"slotcars", "level", "urdf", "battery", "pose"}
    # With use_sim_time taken at its word, the node would subscribe to its own clock.
    with embedded(real_time_factor=0, collision_response="report", use_sim_time=True, **rates) as fleet:

        def work_during(steps):
            end = fleet.sim.tick + steps
            with cProfile.Profile() as profile:
                run_until(fleet, lambda: fleet.sim.tick >= end)
            return work & {function for _, _, function in pstats.Stats(profile).stats}

        robots = fleet.sim.spawn("diff_robot", [Pose(), Pose()])
        robots[0].add_action(MoveAction([Pose((FAR, 0, 0))]))
        # The first slotcars switch Open-RMF's topics on.
        assert work_during(50) <= {"slotcars"}
        assert fleet.sim.collision_count == 1
        fleet.sim.spawn("diff_robot", [Pose((0, 5, 0))])
        assert work_during(50) == set()

        poses = []
        fleet.node.create_subscription(FleetPoses, "fleet/poses", poses.append, 1, raw=True)
        run_until(fleet, lambda: poses)
        assert work_during(50) == {"publish", "fill", "positions"}


def test_a_faulty_bridge_stops_neither_time_nor_the_answers():
    class Faulty(Bridge):
        def __init__(self, context):
            super().__init__(context)
            self.serve(Remove, "faulty", lambda request, response: 1 / 0)

        def update(self, now):
            raise RuntimeError("On purpose.")

    with embedded([Faulty, *BRIDGES], real_time_factor=20) as fleet:
        client = fleet.node.create_client(Remove, "faulty")
        run_until(fleet, lambda: client.service_is_ready() and fleet.sim.tick > 10)
        future = client.call_async(Remove.Request())
        run_until(fleet, future.done)
        assert future.result().error_code == ErrorCode.INTERNAL
        assert "ZeroDivisionError" in future.result().error_msg


def test_a_node_that_is_closed_leaves_the_graph_while_its_program_goes_on():
    with embedded() as fleet:
        watcher = fleet.node
        other = FleetNode(context=fleet.node.context, namespace="other")
        run_until(fleet, lambda: ("fleet_node", "/other") in watcher.get_node_names_and_namespaces())
        other.close()
        run_until(fleet, lambda: ("fleet_node", "/other") not in watcher.get_node_names_and_namespaces())
        assert not watcher.count_publishers("/other/fleet/move/_action/status")


@pytest.fixture(scope="module")
def stepped():
    """A paused node whose simulation the test steps, and a function that gives the next message of a topic."""
    with embedded(start_paused=True, timestep=0.1) as fleet:
        heard = {}

        def next_message(kind, topic):
            if topic not in heard:
                fleet.node.create_subscription(kind, topic, heard.setdefault(topic, []).append, 100)
            messages, time = heard[topic], fleet.context.clock.nanoseconds

            def current(message):
                return nanoseconds((message.transforms[0] if kind is TFMessage else message).header.stamp) == time

            run_until(fleet, lambda: messages and current(messages[-1]))
            return messages[-1]

        yield fleet.sim, next_message


def test_a_teleport_leaves_odometry_where_it_was_and_its_frame_upright(stepped):
    sim, next_message = stepped
    (robot,) = sim.spawn("cube", [Pose.from_xyz(1, 2, 0, yaw=0.5)], names=["jumper"])
    next_message(Odometry, "jumper/odom")
    for pose in (Pose.from_euler((7, 7, 1), (0.4, 0, 3)), Pose.from_xyz(-5, 6, 3, yaw=-2)):
        robot.set_pose(pose)
        sim.step()
        assert planar(pose_of(next_message(Odometry, "jumper/odom").pose.pose)) == pytest.approx((1, 2, 0, 0.5))
        frames = tree(next_message(TFMessage, "/tf"))
        assert frames["jumper/odom"][1].orientation[:2] == (0, 0)
        error = pose.inverse() * located(frames, "jumper/base_link")
        assert error.position + error.orientation[:3] == pytest.approx((0,) * 6, abs=1e-9)


def test_joint_velocities_are_those_of_the_last_step_and_never_those_of_a_jump(stepped):
    sim, next_message = stepped
    model = box_urdf(extra=attached("my head", 1, "continuous") + attached("tail", -1, "continuous"))
    (robot,) = sim.spawn(model, [Pose((20, 0, 0))], names=["nodder"])

    def state():
        message = next_message(JointState, "nodder/joint_states")
        assert message.name == ["my head_joint", "tail_joint"]
        return [*message.position, *message.velocity]

    assert state() == [0, 0]
    # Without a limit in the file, a joint moves at 1 rad/s.
    robot.set_joint_targets({"my head_joint": -0.15})
    for expected in ([-0.1, 0, -1, 0], [-0.15, 0, -0.5, 0], [-0.15, 0, 0, 0]):
        sim.step()
        assert state() == pytest.approx(expected)
    robot.set_joint_positions({"tail_joint": 2})
    sim.step()
    assert state() == pytest.approx([-0.15, 2, 0, 0])


def test_battery_state_tells_charging_from_full(stepped):
    sim, next_message = stepped
    sim.site.add_charger("dock", (40, 0, 0))
    (robot,) = sim.spawn("diff_robot", [Pose((40, 0, 0))], names=["docked"])
    assert (
        next_message(BatteryState, "docked/battery_state").power_supply_status == BatteryState.POWER_SUPPLY_STATUS_FULL
    )
    robot.charge = 0.5
    sim.step()
    state = next_message(BatteryState, "docked/battery_state")
    assert (state.power_supply_status, state.current) == (BatteryState.POWER_SUPPLY_STATUS_CHARGING, 2)


def test_a_read_only_robot_never_shares_its_cmd_vel_with_a_robot(tmp_path):
    cart = '<model name="my-cart"><link name="a"/><plugin name="readonly" filename="libreadonly.so"/></model>'
    (tmp_path / "cart.sdf").write_text(f'<sdf version="1.9">{cart}</sdf>')
    with embedded(start_paused=True) as fleet:
        SimObject.from_sdf(tmp_path / "cart.sdf", fleet.sim)
        run_until(fleet, lambda: fleet.node.count_subscribers("/model/my_cart/cmd_vel"))
        fleet.sim.spawn("cube", [Pose((5, 0, 0))], names=["my_cart"])
        topics = ("/my_cart/cmd_vel", "/my_cart_2/cmd_vel", "/model/my_cart/cmd_vel")
        run_until(fleet, lambda: list(map(fleet.node.count_subscribers, topics)) == [1, 1, 0])


def test_a_bridge_can_mount_frames_that_clash_with_no_link():
    class Sensors(Bridge):
        def __init__(self, context):
            super().__init__(context)
            mounts = [Mount("head", "head", Pose()), Mount("odom", "head", Pose((0, 0, 2))), Mount("a b", None, Pose())]
            context.frames.add_mounts(lambda robot: mounts)

    with embedded([Sensors, *BRIDGES], start_paused=True) as fleet:
        fleet.sim.spawn(box_urdf(extra=attached("head", 1, "continuous")), [Pose((5, 0, 0))], names=["r"])
        heard = []
        fleet.node.create_subscription(TFMessage, "/tf_static", heard.append, qos.LATCHED)
        run_until(fleet, lambda: heard)
        parents = {child: parent for child, (parent, _) in tree(heard[0]).items()}
        assert parents == {"map": "world", "r/odom_2": "r/head", "r/a_b": "r/base_link"}
        assert fleet.context.frames.robots["r"].mounts == {"head": "head", "odom": "odom_2", "a b": "a_b"}
        assert fleet.context.frames.locate("r", "r/odom_2") == Pose((6, 0, 2))
