"""A robot's goals as RViz, Nav2 and MoveIt send them. Time moves only by requested steps."""

import math

import pytest
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Time
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from ros_support import FAR, at, first, nanoseconds, ok, result, spawn, xyz
from sensor_msgs.msg import JointState
from standard_support import STEP, duration, good, stamped
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from pybullet_fleet_msgs.msg import ErrorCode
from pybullet_fleet_msgs.srv import SetFault
from pybullet_fleet_ros.harness.running import running_node

CODES = FollowJointTrajectory.Result
SUCCEEDED, CANCELED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED, GoalStatus.STATUS_ABORTED


def navigate(standard, pose, frame="map"):
    return standard.send(NavigateToPose, "resident/navigate_to_pose", pose=stamped(pose, frame))


def follow(standard, points, names=("head_joint",), start=0, **fields):
    """`points` has a position for each time. `start` is the stamp in nanoseconds."""
    trajectory = JointTrajectory(
        header=Header(stamp=Time(sec=start // 10**9, nanosec=start % 10**9)),
        joint_names=list(names),
        points=[JointTrajectoryPoint(positions=[float(to)], time_from_start=duration(by)) for by, to in points.items()],
    )
    return standard.send(FollowJointTrajectory, "resident/follow_joint_trajectory", trajectory=trajectory, **fields)


def head(standard):
    return first(standard.client, JointState, "resident/joint_states").position[0]


def cancel(standard, goal):
    standard.answer(goal.handle.cancel_goal_async())


def feedback_at(standard, goal, wanted):
    return standard.wait_for(lambda: list(filter(wanted, goal.feedback)))[0]


@pytest.fixture(scope="module")
def stall(standard_node):
    service = standard_node.client.node.create_client(SetFault, "fleet/set_robot_stalled")
    standard_node.wait_for(service.service_is_ready)
    standard_node.client.connect()
    return lambda active: ok(standard_node.answer(service.call_async(SetFault.Request(name="resident", active=active))))


def test_a_robot_navigates_to_a_2d_goal_at_its_own_height_with_true_feedback(standard):
    good(standard.put("resident", at(0, 0, 8)))
    goal = navigate(standard, at(4, 0, 0, yaw=1))
    standard.step(40)
    # It takes a second and half a metre to reach 1 m/s.
    feedback = feedback_at(standard, goal, lambda each: nanoseconds(each.navigation_time) == 40 * STEP)
    assert (feedback.current_pose.header.frame_id, feedback.distance_remaining) == ("map", pytest.approx(2.5))
    assert xyz(feedback.current_pose.pose.position) == pytest.approx((1.5, 0, 8))
    assert nanoseconds(feedback.estimated_time_remaining) == pytest.approx(2.5e9)
    standard.step(200)
    assert (ok(result(standard, goal)), goal.status)[1] == SUCCEEDED
    pose = standard.state_of("resident").pose
    assert (*xyz(pose.position), pose.orientation.z) == pytest.approx((4, 0, 8, math.sin(0.5)))


def test_rvizs_goal_may_be_in_the_robots_own_frame_and_replaces_an_action(standard):
    good(standard.put("resident", at(1, 1, yaw=math.pi / 2)))
    goal = navigate(standard, at(FAR))
    publisher = standard.client.node.create_publisher(PoseStamped, "resident/goal_pose", 1)
    standard.wait_for(publisher.get_subscription_count)
    standard.client.connect()
    publisher.publish(stamped(at(2), "resident/base_link"))
    assert (result(standard, goal).error_code, goal.status) == (ErrorCode.PREEMPTED, ABORTED)
    standard.client.node.destroy_publisher(publisher)
    standard.step(100)
    assert standard.position("resident") == pytest.approx((1, 3, 0))


def test_a_bad_goal_replaces_nothing_and_no_way_is_planned_round_an_obstacle(standard):
    goal = navigate(standard, at(20))
    assert "'elsewhere'" in result(standard, navigate(standard, at(1), "elsewhere")).error_msg
    assert result(standard, navigate(standard, at(math.nan))).error_code == ErrorCode.INVALID_VALUE
    standard.step(1000)
    assert (result(standard, goal).error_code, "'pillar'" in goal.result.error_msg) == (ErrorCode.BLOCKED, True)


def test_a_replaced_trip_is_aborted_and_a_canceled_one_stops_the_robot(standard):
    older, newer = navigate(standard, at(0, FAR)), navigate(standard, at(9))
    assert (result(standard, older).error_code, older.status) == (ErrorCode.PREEMPTED, ABORTED)
    standard.step(20)
    cancel(standard, newer)
    assert (result(standard, newer).error_code, newer.status) == (ErrorCode.CANCELED, CANCELED)
    standard.step(100)
    assert standard.position("resident") == pytest.approx((1, 0, 0))


def test_cancels_that_race_with_the_end_leave_each_goal_one_result(standard):
    for index in range(6):
        goal = follow(standard, {0.1: index % 2 / 20}) if index < 3 else navigate(standard, at(index % 2 / 100))
        stepping = standard.ask("step_simulation", steps=20)
        cancel(standard, goal)
        good(standard.answer(stepping))
        assert (result(standard, goal).error_code == 0, goal.status) in ((True, SUCCEEDED), (False, CANCELED))


def test_joints_follow_a_trajectory_within_any_tolerance_with_true_feedback(standard):
    tight = [JointTolerance(name="head_joint", position=1e-6, velocity=1e-6)]
    goal = follow(standard, {1: 0.5, 2.02: -0.01}, path_tolerance=tight, goal_time_tolerance=duration(0.01))
    standard.step(30)
    feedback = feedback_at(standard, goal, lambda each: nanoseconds(each.desired.time_from_start) == 30 * STEP)
    for point, expected in (
        (feedback.desired, (0.25, -0.5)),
        (feedback.actual, (0.25, -0.5)),
        (feedback.error, (0, 0)),
    ):
        assert (*point.positions, *point.velocities) == pytest.approx(expected)
    standard.step(11)
    assert (result(standard, goal).error_code, goal.status, head(standard)) == (CODES.SUCCESSFUL, SUCCEEDED, -0.01)


def test_a_trajectory_starts_at_its_stamp(standard):
    standard.step(60)
    follow(standard, {1: 0.5}, start=standard.time() + 20 * STEP)
    for steps, expected in ((20, 0), (10, 0.25), (10, 0.5)):
        standard.step(steps)
        assert head(standard) == pytest.approx(expected)
    follow(standard, {0.5: 0.9, 2: 0}, start=standard.time() - 20 * STEP)
    standard.step(10)
    assert head(standard) == pytest.approx(0.25)
    old = follow(standard, {0.5: 0}, start=standard.time() - 20 * STEP)
    assert result(standard, old).error_code == CODES.OLD_HEADER_TIMESTAMP


@pytest.mark.parametrize(
    ("points", "fields", "code", "words"),
    [
        ({1: 0}, {"names": ["tail"]}, CODES.INVALID_JOINTS, "head_joint"),
        ({1: 0}, {"goal_tolerance": [JointTolerance(name="tail")]}, CODES.INVALID_JOINTS, "tail"),
        ({}, {}, CODES.INVALID_GOAL, "points"),
        ({2: 0, 1: 0}, {}, CODES.INVALID_GOAL, "rise"),
        ({1: math.nan}, {}, CODES.INVALID_GOAL, "finite"),
        ({1: 0, 2: 5}, {}, CODES.INVALID_GOAL, "top speed"),
        ({1: 0}, {"start": 1_800_000_000 * 10**9}, CODES.INVALID_GOAL, "simulation time"),
    ],
)
def test_a_bad_trajectory_gets_the_standards_code_and_replaces_nothing(standard, points, fields, code, words):
    running, bad = follow(standard, {0.5: 0.2}), follow(standard, points, **fields)
    assert (result(standard, bad).error_code, bad.status) == (code, ABORTED)
    assert words in bad.result.error_string
    standard.step(11)
    assert result(standard, running).error_code == CODES.SUCCESSFUL


@pytest.mark.parametrize(
    ("fields", "code", "position"),
    [
        ({}, CODES.SUCCESSFUL, 0.5),
        ({"path_tolerance": [JointTolerance(name="head_joint", position=0.1)]}, CODES.PATH_TOLERANCE_VIOLATED, 0),
        ({"path_tolerance": [JointTolerance(name="head_joint", position=-1.0)]}, CODES.SUCCESSFUL, 0.5),
        ({"goal_time_tolerance": duration(0.25)}, CODES.GOAL_TOLERANCE_VIOLATED, 0.375),
        ({"goal_tolerance": [JointTolerance(name="head_joint", position=0.3)]}, CODES.SUCCESSFUL, 0.25),
    ],
)
def test_tolerances_decide_about_a_trajectory_that_was_held_up(standard, stall, fields, code, position):
    goal = follow(standard, {1: 0.5}, **fields)
    stall(True)
    standard.step(10)
    stall(False)
    standard.step(40)
    # It may take a step, which is 0.025 rad, to get going again.
    assert (result(standard, goal).error_code, head(standard)) == (code, pytest.approx(position, abs=0.026))
    assert ("head_joint" in goal.result.error_string, goal.status) == (bool(code), ABORTED if code else SUCCEEDED)


def test_a_replaced_trajectory_is_aborted_and_a_canceled_one_stops_the_joints(standard):
    older, newer = follow(standard, {9: -1}), follow(standard, {2: 1})
    assert ("replaced" in result(standard, older).error_string, older.status) == (True, ABORTED)
    standard.step(10)
    cancel(standard, newer)
    result(standard, newer)
    standard.step(10)
    assert (newer.status, head(standard)) == (CANCELED, pytest.approx(0.25))


def endpoints(client):
    node, where = client.node, ("fleet_node", client.node.get_namespace())
    # Which node has which endpoint travels apart from the endpoints themselves, and may come later.
    client.wait_for(lambda: where in node.get_node_names_and_namespaces())
    names = node.get_service_names_and_types_by_node(*where) + node.get_subscriber_names_and_types_by_node(*where)
    return {name.removeprefix("/sim").removesuffix("/_action/send_goal") for name, _ in names}


def test_removing_a_robot_ends_its_goal_and_a_reset_brings_its_endpoints_back(standard):
    own = {f"/resident/{name}" for name in ("goal_pose", "navigate_to_pose", "follow_joint_trajectory")}
    goal = follow(standard, {9: 1})
    good(standard.call("delete_entity", entity="resident"))
    assert ("removed" in result(standard, goal).error_string, goal.status) == (True, ABORTED)
    standard.wait_for(lambda: not own & endpoints(standard.client))
    good(standard.call("reset_simulation"))
    standard.wait_for(lambda: own <= endpoints(standard.client))
    standard.action(NavigateToPose, "resident/navigate_to_pose")
    standard.action(FollowJointTrajectory, "resident/follow_joint_trajectory")


def test_the_endpoints_that_another_program_offers_can_be_switched_off():
    with running_node(start_paused=True, nav2_goals=False, simulation_interfaces=False) as client:
        spawn(client, "a", model="arm")
        # The graph shows endpoints in the order of their making, so those of a later robot come after all of these.
        client.wait_for(lambda: "/a/follow_joint_trajectory" in endpoints(client))
        spawn(client, "b")
        client.wait_for(lambda: "/b/move" in endpoints(client))
        assert not {"/a/goal_pose", "/a/navigate_to_pose", "/get_entities"} & endpoints(client)
