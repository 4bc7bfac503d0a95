"""MoveAction, on the fleet's server and on a robot's own."""

import math

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Pose, Quaternion
from ros_support import FAR, at, first, ok, positions, result, spawn, state, under_way

from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses


def yaw(client):
    q = first(client, FleetPoses, "fleet/poses").poses[0].orientation
    return 2 * math.atan2(q.z, q.w)


def test_a_goal_with_only_robot_and_path_arrives_with_feedback(paused):
    spawn(paused, "a")
    goal = paused.send(robot="a", path=[at(30), at(30, 40)])
    paused.wait_for(lambda: goal.feedback)
    paused.call("fleet/resume")
    ok(result(paused, goal))
    assert goal.status == GoalStatus.STATUS_SUCCEEDED
    assert positions(paused)["a"] == pytest.approx((30, 40, 0))
    left = [feedback.distance_remaining for feedback in goal.feedback]
    assert left == sorted(left, reverse=True)
    assert left[0] == pytest.approx(70)
    assert left[-1] < 70
    assert goal.feedback[-1].current_pose.header.frame_id == "map"


@pytest.mark.parametrize(
    ("options", "heading"),
    [({}, math.pi / 2), ({"use_final_heading": True}, 1.0), ({"reverse": True}, -math.pi / 2)],
)
def test_optional_fields_decide_the_final_heading(running, options, heading):
    spawn(running, "a", drive="differential")
    ok(result(running, running.send(robot="a", path=[at(0, 1, yaw=1.0)], **options)))
    assert yaw(running) == pytest.approx(heading, abs=1e-6)


def test_max_speed_limits_the_move(running):
    spawn(running, "a")
    goal = running.send(robot="a", path=[at(FAR)], max_speed=0.25)
    running.wait_for(lambda: goal.feedback and goal.feedback[-1].current_pose.pose.position.x > 1)
    assert max(feedback.speed for feedback in goal.feedback) == pytest.approx(0.25)


@pytest.mark.parametrize("frame", ["map", "world"])
def test_the_world_frame_may_be_named(running, frame):
    spawn(running, "a")
    ok(result(running, running.send(robot="a", path=[at(1)], frame_id=frame)))
    assert positions(running)["a"] == pytest.approx((1, 0, 0))


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"robot": "nobody"}, ErrorCode.UNKNOWN_NAME, "nobody"),
        ({"robot": ""}, ErrorCode.UNKNOWN_NAME, "''"),
        ({"path": []}, ErrorCode.INVALID_VALUE, "path"),
        ({"path": [at(1), at(math.nan)]}, ErrorCode.INVALID_VALUE, "path[1]"),
        ({"path": [at(1e300)]}, ErrorCode.INVALID_VALUE, "path[0]"),
        ({"path": [Pose(orientation=Quaternion(w=0.0))]}, ErrorCode.INVALID_VALUE, "quaternion"),
        ({"path": [at(1, 0, 5)]}, ErrorCode.UNREACHABLE, "z=5"),
        ({"frame_id": "a/base_link"}, ErrorCode.UNSUPPORTED, "a/base_link"),
        ({"max_speed": -1.0}, ErrorCode.INVALID_VALUE, "max_speed"),
        ({"blocked_timeout": math.nan}, ErrorCode.INVALID_VALUE, "blocked_timeout"),
    ],
)
def test_a_bad_goal_is_aborted_with_a_reason_and_preempts_nothing(paused, snapshots, fields, code, words):
    spawn(paused, "a", drive="differential")
    earlier = paused.send(robot="a", path=[at(1)])
    paused.wait_for(lambda: earlier.handle is not None)
    before = state(paused, snapshots)
    goal = paused.send(**{"robot": "a", "path": [at(2)], **fields})
    assert (result(paused, goal).error_code, goal.status) == (code, GoalStatus.STATUS_ABORTED)
    assert words in goal.result.error_msg
    assert state(paused, snapshots) == before
    assert earlier.result is None


def test_a_canceled_goal_ends_canceled_and_the_robot_stops(running):
    spawn(running, "a")
    goal = running.send(robot="a", path=[at(FAR)])
    under_way(running, goal)
    goal.handle.cancel_goal_async()
    assert (result(running, goal).error_code, goal.status) == (ErrorCode.CANCELED, GoalStatus.STATUS_CANCELED)
    poses = running.listen(FleetPoses, "fleet/poses")
    running.wait_for(lambda: len(poses) > 1 and poses[-1].poses == poses[-2].poses)
    assert poses[-1].header != poses[-2].header


def test_a_goal_can_be_canceled_while_paused(paused):
    spawn(paused, "a")
    goal = paused.send(robot="a", path=[at(1)])
    paused.wait_for(lambda: goal.handle is not None)
    goal.handle.cancel_goal_async()
    assert (result(paused, goal).error_code, goal.status) == (ErrorCode.CANCELED, GoalStatus.STATUS_CANCELED)


def test_a_replaced_goal_is_aborted_and_the_newer_one_runs(running):
    spawn(running, "own")
    older = running.send(robot="own", path=[at(FAR)])
    under_way(running, older)
    newer = running.send("own/move", path=[at(0, 1)])
    assert (result(running, older).error_code, older.status) == (ErrorCode.PREEMPTED, GoalStatus.STATUS_ABORTED)
    ok(result(running, newer))
    assert positions(running)["own"] == pytest.approx((0, 1, 0))


def test_cancels_that_race_with_arrival_leave_each_goal_one_consistent_result(running):
    names = [f"r{index}" for index in range(60)]
    spawn(running, *names)
    goals = [running.send(robot=name, path=[at(0.0005 * n**2, 2 * n)]) for n, name in enumerate(names)]
    for goal in goals:
        running.wait_for(lambda goal=goal: goal.handle is not None)
        goal.handle.cancel_goal_async()
    outcomes = {(result(running, goal).error_code, goal.status) for goal in goals}
    assert outcomes <= {(ErrorCode.NONE, GoalStatus.STATUS_SUCCEEDED), (ErrorCode.CANCELED, GoalStatus.STATUS_CANCELED)}


def test_a_burst_of_goals_loses_none(running):
    names = [f"r{index}" for index in range(150)]
    spawn(running, *names)
    goals = [running.send(robot=name, path=[at(1, 2 * index)]) for index, name in enumerate(names)]
    assert [result(running, goal).error_code for goal in goals] == [ErrorCode.NONE] * 150


def test_a_blocked_goal_names_the_blocker(running):
    spawn(running, "a", "obstacle")
    goal = running.send(robot="a", path=[at(0, 4)], blocked_timeout=FAR)
    running.wait_for(lambda: goal.feedback and goal.feedback[-1].blocked_by == "obstacle")
    goal = running.send(robot="a", path=[at(0, 4)], blocked_timeout=0.5)
    assert (result(running, goal).error_code, goal.status) == (ErrorCode.BLOCKED, GoalStatus.STATUS_ABORTED)
    assert "obstacle" in goal.result.error_msg


def test_a_robots_own_server_drives_no_other_robot(running):
    spawn(running, "owner", "other")
    refusal = result(running, running.send("owner/move", robot="other", path=[at(1)]))
    assert refusal.error_code == ErrorCode.INVALID_VALUE
    ok(result(running, running.send("owner/move", robot="owner", path=[at(1)])))


def test_removing_a_robot_ends_its_goal_and_then_its_server(running):
    spawn(running, "own_briefly")
    goal = running.send("own_briefly/move", path=[at(FAR)])
    under_way(running, goal)
    ok(running.call("fleet/remove", names=["own_briefly"]))
    assert (result(running, goal).error_code, goal.status) == (ErrorCode.REMOVED, GoalStatus.STATUS_ABORTED)
    running.wait_for(lambda: not running.node.count_publishers("/own_briefly/move/_action/status"))
    spawn(running, "own_briefly")
    ok(result(running, running.send("own_briefly/move", path=[at(1)])))
