"""Ending the node."""

import signal
import time

import pytest
from action_msgs.msg import GoalStatus
from ros_support import FAR, at, ok, result, spawn, under_way

from pybullet_fleet_msgs.msg import ErrorCode, MoveGoal, MoveResults
from pybullet_fleet_ros.harness.running import running_node


@pytest.mark.parametrize(("number", "factor"), [(signal.SIGINT, 1), (signal.SIGTERM, 0)])
def test_a_signal_during_goals_ends_them_and_then_the_node_quietly(number, factor):
    with running_node(real_time_factor=factor) as client:
        outcomes = client.listen(MoveResults, "fleet/move_results")
        spawn(client, "a", "b", max_speed=0.01)
        ok(client.call("fleet/move_many", goals=[MoveGoal(robot="b", path=[at(FAR, 2)])]))
        goal = client.send("a/move", path=[at(FAR)])
        under_way(client, goal)
        client.wait_for(lambda: len(goal.feedback) > 2)
        client.server.signal(number)
        assert (result(client, goal).error_code, goal.status) == (ErrorCode.CANCELED, GoalStatus.STATUS_ABORTED)
        assert client.wait_for(lambda: outcomes)[0].results[0].error_code == ErrorCode.CANCELED
        assert client.server.wait(120) == 0
        assert all("[INFO]" in line for line in client.server.output.splitlines()), client.server.output


def test_repeated_signals_do_not_disturb_the_shutdown():
    with running_node(start_paused=True) as client:
        deadline = time.monotonic() + 120
        while client.server.status is None and time.monotonic() < deadline:
            client.server.signal(signal.SIGINT)
            time.sleep(0.005)
        assert client.server.status == 0
        assert "Traceback" not in client.server.output
