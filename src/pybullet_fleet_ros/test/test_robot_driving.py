"""A robot's cmd_vel, odom, joint_states and battery_state."""

import math
import re
import sys

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from robot_support import chain, fresh_robot, located, planar, pose_of, steering, timeout_of, tree, twist
from ros_support import FAR, REPOSITORY, at, first, nanoseconds, ok, positions, result, under_way, xyz
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, JointState
from tf2_msgs.msg import TFMessage

from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses
from pybullet_fleet_ros.harness.process import Process


def odometry(client, robot, where=lambda message: True):
    return first(client, Odometry, f"{robot}/odom", where=where)


def after_one_command(client, robot, command):
    """The pose in which the robot comes to rest."""
    start = odometry(client, robot).pose.pose
    with steering(client, robot) as send:
        send(command)
        ended = odometry(client, robot, lambda message: message.pose.pose != start and message.twist.twist == Twist())
    return planar(pose_of(ended.pose.pose))


def test_by_default_a_twist_drives_a_robot_for_half_a_second(running):
    # Braking gives back the way that speeding up has lost.
    assert after_one_command(running, fresh_robot(running), twist(0.4)) == pytest.approx((0.2, 0, 0, 0))


def test_the_timeout_can_be_changed_and_switched_off(running):
    robot = fresh_robot(running)
    with timeout_of(running, 3):
        assert after_one_command(running, robot, twist(0.5)) == pytest.approx((1.5, 0, 0, 0))
    with timeout_of(running, 0), steering(running, robot) as send:
        send(twist(1))
        assert odometry(running, robot, lambda message: message.pose.pose.position.x > 8).twist.twist == twist(1)


@pytest.mark.parametrize(
    ("options", "moved"),
    [({"drive": "differential"}, (0.1, 0, 0)), ({"ground": True}, (0.1, 0.2, 0)), ({}, (0.1, 0.2, 0.05))],
    ids=["differential", "omni", "flying"],
)
def test_a_robot_does_what_its_drive_can_and_ignores_the_rest(running, options, moved):
    robot = fresh_robot(running, "cube", **options)
    assert after_one_command(running, robot, twist(0.2, 0.4, 0.1)) == pytest.approx((*moved, 0))


def test_a_command_replaces_a_move_but_one_that_is_no_number_does_not(running):
    robot = fresh_robot(running)
    goal = running.send(robot=robot, path=[at(FAR)])
    under_way(running, goal)
    with steering(running, robot) as send:
        send(twist(math.nan))
        running.wait_for(lambda: f"Dropped a message on /{robot}/cmd_vel" in running.server.output)
        assert goal.result is None
        send(twist())
        assert result(running, goal).error_code == ErrorCode.PREEMPTED


@pytest.mark.parametrize(
    ("kind", "profile", "hint"),
    [(TwistStamped, 1, "sends a TwistStamped.*cmd_vel_stamped"), (Twist, qos_profile_sensor_data, "is best effort")],
    ids=["type", "reliability"],
)
def test_a_publisher_that_the_robot_cannot_hear_is_named_in_the_log(paused, kind, profile, hint):
    robot = fresh_robot(paused)
    publisher = paused.node.create_publisher(kind, f"{robot}/cmd_vel", profile)
    paused.wait_for(lambda: re.search(f"/{robot}/cmd_vel {hint}", paused.server.output))
    paused.node.destroy_publisher(publisher)


def test_odometry_has_the_twist_in_the_robot_s_frame_and_agrees_with_tf_at_simulation_time(running):
    robot = fresh_robot(running, "omni_robot", at(3, 4, yaw=2), ground=True)
    with timeout_of(running, 0), steering(running, robot) as send:
        send(twist(0.3, -0.2, yaw=0.5))
        odometry(running, robot, lambda message: pose_of(message.pose.pose).yaw < 0)
    running.call("fleet/pause")
    message, (truth,) = odometry(running, robot), first(running, FleetPoses, "fleet/poses").poses
    moving = message.twist.twist
    assert (*xyz(moving.linear), *xyz(moving.angular)) == pytest.approx((0.3, -0.2, 0, 0, 0, 0.5))

    tf = first(running, TFMessage, "/tf")
    frames = tree(tf)
    assert chain(frames, message.child_frame_id) == ["map", message.header.frame_id, f"{robot}/base_link"]
    assert message.header.frame_id == f"{robot}/odom"
    assert frames[message.child_frame_id][1] == pose_of(message.pose.pose)
    assert planar(located(frames, message.child_frame_id)) == pytest.approx(planar(pose_of(truth)))

    others = [
        first(running, JointState, f"{robot}/joint_states"),
        first(running, BatteryState, f"{robot}/battery_state"),
    ]
    stamps = {nanoseconds(each.header.stamp) for each in (message, *others, *tf.transforms)}
    assert stamps == {nanoseconds(first(running, Clock, "/clock").clock)}


def test_odom_comes_in_between_only_for_a_robot_whose_odometry_is_asked_for(paused):
    asked, other = fresh_robot(paused, "cube", at(1, 2, yaw=1)), fresh_robot(paused, "cube", at(5))
    before = tree(first(paused, TFMessage, "/tf"))
    assert {child: parent for child, (parent, _) in before.items()} == {
        f"{asked}/base_link": "map",
        f"{other}/base_link": "map",
    }
    odometry(paused, asked)
    after = tree(first(paused, TFMessage, "/tf"))
    assert chain(after, f"{asked}/base_link") == ["map", f"{asked}/odom", f"{asked}/base_link"]
    assert chain(after, f"{other}/base_link") == ["map", f"{other}/base_link"]
    # So a buffer has the right pose whichever of two transforms with one stamp it keeps.
    assert after[f"{asked}/base_link"][1] == before[f"{asked}/base_link"][1]


def test_a_restore_moves_the_odom_frame_and_odometry_goes_on_from_where_it_was(running):
    robot = fresh_robot(running, pose=at(1, 2))
    ok(running.call("fleet/save_snapshot", name="start"))
    heard = running.listen(Odometry, f"{robot}/odom")
    running.wait_for(lambda: heard)
    ok(result(running, running.send(robot=robot, path=[at(1, 4)])))
    ok(running.call("fleet/load_snapshot", name="start"))
    assert planar(pose_of(odometry(running, robot).pose.pose)) == pytest.approx((1, 4, 0, math.pi / 2))

    # Ahead is +x in the world again, and still +y in the odom frame.
    assert after_one_command(running, robot, twist(0.4)) == pytest.approx((1, 4.2, 0, math.pi / 2))
    assert positions(running)[robot] == pytest.approx((1.2, 2, 0))
    frames = tree(first(running, TFMessage, "/tf"))
    assert planar(located(frames, f"{robot}/base_link")) == pytest.approx((1.2, 2, 0, 0), abs=1e-9)
    heights = [round(each.pose.pose.position.y, 9) for each in heard]
    assert heights == sorted(heights)


def test_battery_state_follows_the_charge_and_says_when_there_is_no_battery(paused):
    robot, cube = fresh_robot(paused), fresh_robot(paused, "cube", at(5))
    ok(paused.call("fleet/set_battery_charge", name=robot, charge=0.25))
    state = first(paused, BatteryState, f"{robot}/battery_state")
    assert (state.present, state.percentage, state.voltage, state.charge, state.capacity) == (True, 0.25, 12, 6, 24)
    assert state.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
    state = first(paused, BatteryState, f"{cube}/battery_state")
    assert not state.present
    assert math.isnan(state.percentage)


def test_the_example_drives_a_robot_two_metres(running):
    command = [sys.executable, str(REPOSITORY / "examples" / "ros_cmd_vel.py"), "own-example"]
    with Process(command, running.node.context.get_domain_id()) as example:
        assert example.wait(300) == 0, example.output
        assert example.output.startswith("own_example has driven")
    x, y, _ = positions(running)["own-example"]
    assert (x >= 2, y) == (True, -14)
