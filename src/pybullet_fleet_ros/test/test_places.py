"""Moves to the named places of nav graphs."""

import json
import math

import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from ros_support import at, first, ok, positions, result, shared, under_way

from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses, MoveGoal, MoveResults
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

PLACES = {"a": (0, 0), "b": (4, 0), "c": (4, 3), "far": (4, 5000), "island": (9, 9), "x": (20, 0), "y": (24, 0)}
LANES = [("a", "b"), ("b", "c"), ("c", "far"), ("x", "y")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, index = tmp_path_factory.mktemp("lanes"), list(PLACES).index
    level = {
        "vertices": [[x, y, {"name": name}] for name, (x, y) in PLACES.items()],
        "lanes": [[index(start), index(end), {}] for lane in LANES for start, end in (lane, lane[::-1])],
    }
    (folder / "0.yaml").write_text(json.dumps({"building_name": "site", "levels": {"L1": level}}))
    options = {"nav_graphs": [folder / "0.yaml"], "snapshot_dir": folder, "small_fleet": 0}
    with running_node(real_time_factor=30, feedback_rate=100, **options) as client:
        ok(client.call("fleet/spawn", model="diff_robot", names=["amr"], poses=[at(0, 0)]))
        ok(client.call("fleet/save_snapshot", name="start"))
        yield client


@pytest.fixture
def client(site):
    yield site
    ok(site.call("fleet/load_snapshot", name="start"))
    assert "Traceback" not in site.server.output


def test_a_spawned_robot_follows_the_lanes_to_a_place_and_turns_there(client):
    goal = client.send(robot="amr", place="c", use_final_heading=True, yaw=-1.0)
    ok(result(client, goal))
    (pose,) = first(client, FleetPoses, "fleet/poses").poses
    heading = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
    assert (pose.position.x, pose.position.y, math.remainder(heading + 1, math.tau)) == pytest.approx(
        (4, 3, 0), abs=0.01
    )
    for feedback in goal.feedback:
        point = feedback.current_pose.pose.position
        assert feedback.distance_remaining == pytest.approx(7 - point.x - point.y, abs=0.01)


def test_a_trip_can_be_canceled(client):
    goal = client.send(robot="amr", place="far")
    under_way(client, goal)
    goal.handle.cancel_goal_async()
    assert (result(client, goal).error_code, goal.status) == (ErrorCode.CANCELED, GoalStatus.STATUS_CANCELED)


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"place": "c", "path": [at(1)]}, ErrorCode.INVALID_VALUE, "not both"),
        ({}, ErrorCode.INVALID_VALUE, "unless the goal names a place"),
        ({"place": "c", "reverse": True}, ErrorCode.INVALID_VALUE, "reverse"),
        ({"path": [at(1)], "yaw": 1.0}, ErrorCode.INVALID_VALUE, "yaw"),
        ({"place": "iland"}, ErrorCode.UNKNOWN_NAME, "island"),
        ({"place": "island"}, ErrorCode.UNREACHABLE, "island"),
    ],
)
def test_a_bad_goal_is_aborted_with_its_reason(client, fields, code, words):
    outcome = result(client, client.send(robot="amr", **fields))
    assert outcome.error_code == code
    assert words in outcome.error_msg


def test_move_many_mixes_places_and_paths_and_applies_whole_or_not_at_all(client):
    ok(client.call("fleet/spawn", model="cube", names=["drone"], poses=[at(0, -9)]))
    heard = client.listen(MoveResults, "fleet/move_results", qos.OUTCOMES)
    flight = MoveGoal(robot="drone", path=[at(1, -9)])
    refused = client.call("fleet/move_many", goals=[flight, MoveGoal(robot="amr", place="nowhere")])
    assert refused.error_code == ErrorCode.UNKNOWN_NAME
    ok(client.call("fleet/move_many", goals=[flight, MoveGoal(robot="amr", place="b")]))
    client.wait_for(lambda: sum(len(message.results) for message in heard) >= 2)
    assert [each.error_code for message in heard for each in message.results] == [0, 0]
    assert positions(client)["amr"] == pytest.approx((4, 0, 0), abs=0.01)


def test_a_deadlock_is_in_the_feedback_the_result_the_log_and_the_diagnostics(client):
    ok(client.call("fleet/spawn", model="diff_robot", names=["one", "two"], poses=[at(20), at(24)]))
    goals = [client.send(robot=name, place=place, blocked_timeout=1e6) for name, place in (("one", "x"), ("two", "y"))]
    for goal in goals:
        ok(result(client, goal))
    goals = [client.send(robot=name, place=place, blocked_timeout=1e6) for name, place in (("one", "y"), ("two", "x"))]

    def is_ring(message):
        return "'two' at" in message.status[2].message and "'one' at" in message.status[2].message

    traffic = first(client, DiagnosticArray, "/diagnostics", where=is_ring).status[2]
    assert (traffic.name, traffic.level) == ("fleet_node: traffic", DiagnosticStatus.WARN)
    client.wait_for(lambda: goals[0].feedback and goals[0].feedback[-1].blocked_by == "two")
    assert "has waited for 'two'" in client.server.output
    outcome = result(client, client.send(robot="one", place="y", blocked_timeout=1.0))
    assert outcome.error_code == ErrorCode.DEADLOCK


def test_a_robot_of_the_office_opens_a_door_on_its_way_to_a_place():
    office = shared("rmf/worlds/office")
    options = {"world": office / "office.world", "nav_graphs": [office / "nav_graphs" / "0.yaml"]}
    with running_node(real_time_factor=0, **options) as client:
        ok(result(client, client.send(robot="tinyRobot1", place="coe")))
        figures = {pair.key: pair.value for pair in first(client, DiagnosticArray, "/diagnostics").status[0].values}
        assert figures["collisions"] == "0"
