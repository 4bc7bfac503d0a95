"""Commanding a whole fleet in one call."""

import math

import pytest
from ros_support import FAR, at, nanoseconds, ok, positions, result, spawn, state, under_way

from pybullet_fleet_msgs.msg import ErrorCode, MoveGoal, MoveResults
from pybullet_fleet_ros import qos


def move_many(client, **places):
    goals = [MoveGoal(robot=name, path=[pose]) for name, pose in places.items()]
    return ok(client.call("fleet/move_many", goals=goals)).batch_id


def outcomes(client, messages, batch, count):
    def found():
        return [each for message in messages for each in message.results if each.batch_id == batch]

    client.wait_for(lambda: len(found()) >= count)
    return found()


def listen(client):
    return client.listen(MoveResults, "fleet/move_results", qos.OUTCOMES)


def test_each_of_1000_robots_gets_one_outcome(running):
    places = {f"r{index}": at(1 + index / 100, 2 * index) for index in range(1000)}
    spawn(running, *places)
    messages = listen(running)
    ended = outcomes(running, messages, move_many(running, **places), 1000)
    assert sorted(each.robot for each in ended) == sorted(places)
    assert {each.error_code for each in ended} == {ErrorCode.NONE}
    stamps = {each.robot: nanoseconds(each.stamp) for each in ended}
    assert (stamps["r999"] - stamps["r0"]) / 1e9 == pytest.approx(9.99, abs=0.2)
    assert positions(running)["r999"] == pytest.approx((10.99, 1998, 0))


def test_a_subscriber_that_comes_late_gets_the_outcomes(paused):
    spawn(paused, "a")
    replaced = move_many(paused, a=at(1))
    assert move_many(paused, a=at(2)) == replaced + 1
    assert [each.error_code for each in outcomes(paused, listen(paused), replaced, 1)] == [ErrorCode.PREEMPTED]


def test_it_replaces_a_goal_of_the_action(running):
    spawn(running, "a")
    goal = running.send(robot="a", path=[at(FAR)])
    under_way(running, goal)
    move_many(running, a=at(0))
    assert result(running, goal).error_code == ErrorCode.PREEMPTED


def test_removal_and_restore_end_its_moves(paused):
    spawn(paused, "a", "b")
    messages, batch = listen(paused), move_many(paused, a=at(1), b=at(1, 2))
    ok(paused.call("fleet/remove", names=["a"]))
    ok(paused.call("fleet/save_snapshot", name="moving"))
    ok(paused.call("fleet/load_snapshot", name="moving"))
    ended = [(each.robot, each.error_code) for each in outcomes(paused, messages, batch, 2)]
    assert ended == [("a", ErrorCode.REMOVED), ("b", ErrorCode.RESTORED)]


@pytest.mark.parametrize(
    ("bad", "code", "words"),
    [
        (MoveGoal(robot="nobody", path=[at(1)]), ErrorCode.UNKNOWN_NAME, "nobody"),
        (MoveGoal(robot="a", path=[at(1)]), ErrorCode.DUPLICATE_NAME, "'a'"),
        (MoveGoal(robot="b"), ErrorCode.INVALID_VALUE, "'b'"),
        (MoveGoal(robot="b", path=[at(math.inf)]), ErrorCode.INVALID_VALUE, "'b'"),
        (MoveGoal(robot="b", path=[at(1)], frame_id="odom"), ErrorCode.UNSUPPORTED, "odom"),
        (MoveGoal(robot="b", path=[at(1, 0, 5)]), ErrorCode.UNREACHABLE, "'b'"),
    ],
)
def test_one_bad_goal_refuses_the_whole_request(paused, snapshots, bad, code, words):
    spawn(paused, "a", "b", ground=True)
    before = state(paused, snapshots)
    response = paused.call("fleet/move_many", goals=[MoveGoal(robot="a", path=[at(1)]), bad])
    assert (response.error_code, response.batch_id) == (code, 0)
    assert words in response.error_msg
    assert state(paused, snapshots) == before


def test_a_request_without_goals_is_refused(paused):
    assert paused.call("fleet/move_many").error_code == ErrorCode.INVALID_VALUE
