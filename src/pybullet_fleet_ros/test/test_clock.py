"""Time: the clock, stamps, pausing, and staying responsive."""

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from ros_support import FAR, at, first, nanoseconds, ok, positions, result, spawn, under_way
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses
from pybullet_fleet_ros.harness.running import running_node

STEP = 50_000_000


def now(client):
    return nanoseconds(first(client, Clock, "/clock").clock)


def test_a_namespaced_node_that_starts_paused_answers_everything_at_time_zero(tmp_path):
    with running_node(namespace="/site", start_paused=True, snapshot_dir=tmp_path / "new" / "folder") as client:
        assert first(client, Clock, "/clock", qos_profile_sensor_data) == first(client, Clock, "/clock") == Clock()
        spawn(client, "a", "b")
        ok(client.call("fleet/save_snapshot", name="two"))
        ok(client.call("fleet/remove", names=["a"]))
        assert list(positions(client)) == ["b"]
        assert now(client) == 0
        ok(client.call("fleet/load_snapshot", name="two"))
        frames = [(each.header.frame_id, each.child_frame_id) for each in first(client, TFMessage, "/tf").transforms]
        assert frames == [("map", "a/base_link"), ("map", "b/base_link")]

        goal = client.send("/site/a/move", path=[at(0.1)])
        assert client.call("fleet/resume").success
        ok(result(client, goal))
        topics = {name for name, _ in client.node.get_publisher_names_and_types_by_node("fleet_node", "/site")}
        outside = {name for name in topics if not name.startswith("/site/")}
        assert outside == {"/clock", "/tf", "/tf_static", "/diagnostics", "/rosout", "/parameter_events"}


def test_a_node_on_simulation_time_that_starts_during_a_pause_gets_the_time(running):
    first(running, Clock, "/clock", where=lambda message: message.clock.sec > 0)
    running.call("fleet/pause")
    stopped = now(running)
    running.node.set_parameters([Parameter("use_sim_time", value=True)])
    try:
        assert running.wait_for(lambda: running.node.get_clock().now().nanoseconds) == stopped
    finally:
        running.node.set_parameters([Parameter("use_sim_time", value=False)])


def test_a_pause_stops_time_and_robots_until_resumed(running):
    spawn(running, "a")
    under_way(running, running.send(robot="a", path=[at(FAR)]))
    assert running.call("fleet/pause").success
    poses = running.listen(FleetPoses, "fleet/poses")
    running.wait_for(lambda: len(poses) >= 3)
    assert poses[0] == poses[2]
    running.call("fleet/resume")
    running.wait_for(lambda: poses[-1].poses[0].position.x > poses[0].poses[0].position.x)


def test_stamps_are_simulation_time(running):
    spawn(running, "a", model="diff_robot")
    start = now(running)
    first(running, Clock, "/clock", where=lambda message: nanoseconds(message.clock) > start)
    running.call("fleet/pause")
    stamps = [
        first(running, FleetPoses, "fleet/poses").header.stamp,
        first(running, JointState, "fleet/joint_states").header.stamp,
        first(running, TFMessage, "/tf").transforms[0].header.stamp,
        first(running, DiagnosticArray, "/diagnostics").header.stamp,
    ]
    stopped = now(running)
    assert list(map(nanoseconds, stamps)) == [stopped] * 4
    assert stopped % STEP == 0
    assert stopped < 10**6 * 10**9


def test_a_restore_gives_the_old_pose_a_newer_stamp_even_while_paused(paused):
    spawn(paused, "a")
    ok(paused.call("fleet/save_snapshot", name="start"))
    clocks, tf = paused.listen(Clock, "/clock"), paused.listen(TFMessage, "/tf")
    paused.call("fleet/resume")
    ok(result(paused, paused.send(robot="a", path=[at(1)])))
    paused.call("fleet/pause")
    before = now(paused)
    paused.wait_for(lambda: tf and nanoseconds(tf[-1].transforms[0].header.stamp) == before)
    ok(paused.call("fleet/load_snapshot", name="start"))
    paused.wait_for(lambda: tf[-1].transforms[0].transform.translation.x == 0)
    assert nanoseconds(tf[-1].transforms[0].header.stamp) == before + STEP
    paused.call("fleet/resume")
    paused.wait_for(lambda: nanoseconds(clocks[-1].clock) > before + 10 * STEP)
    times = [nanoseconds(message.clock) for message in clocks]
    assert times == sorted(times)


def test_a_tf2_listener_returns_the_new_pose_after_a_restore(running):
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros comes only with an installed ROS 2.")
    from rclpy.time import Time

    buffer = tf2_ros.Buffer()
    listener = tf2_ros.TransformListener(buffer, running.node)

    def reaches(x):
        known = buffer.can_transform("map", "a/base_link", Time())
        return known and buffer.lookup_transform("map", "a/base_link", Time()).transform.translation.x == x

    spawn(running, "a")
    ok(running.call("fleet/save_snapshot", name="start"))
    ok(result(running, running.send(robot="a", path=[at(1)])))
    running.call("fleet/pause")
    assert running.wait_for(lambda: reaches(1))
    ok(running.call("fleet/load_snapshot", name="start"))
    assert running.wait_for(lambda: reaches(0))
    listener.unregister()


@pytest.mark.parametrize("factor", [0, 1e6], ids=["unthrottled", "behind"])
def test_a_node_with_no_time_to_spare_answers_and_says_whether_it_is_behind(factor):
    with running_node(real_time_factor=factor, small_fleet=0) as client:
        spawn(client, *(f"r{index}" for index in range(200)))
        goal = client.send(robot="r0", path=[at(9 * FAR)], max_speed=0.01)
        under_way(client, goal)
        goal.handle.cancel_goal_async()
        assert result(client, goal).error_code == ErrorCode.CANCELED

        def measured(message):
            return float({pair.key: pair.value for pair in message.status[0].values}["real_time_factor"]) > 0

        status = first(client, DiagnosticArray, "/diagnostics", where=measured).status[0]
        assert status.level == (DiagnosticStatus.WARN if factor else DiagnosticStatus.OK)
        assert client.call("fleet/pause").success


@pytest.mark.long
def test_the_node_pauses_where_a_stamp_would_overflow():
    with running_node(real_time_factor=0, timestep=3600, start_paused=True) as client:
        client.call("fleet/resume")
        client.wait_for(lambda: "largest stamp" in client.server.output, timeout=600)
        assert 2**31 - 200_000 < now(client) / 1e9 < 2**31
