"""Spawning and removing."""

import math

import pytest
from ros_support import FAR, at, box_urdf, ok, positions, result, shared, spawn, state

from pybullet_fleet_msgs.msg import ErrorCode
from pybullet_fleet_ros.harness.running import running_node

SDF = """<sdf version="1.7"><model name="puck"><link name="body"><collision name="c"><geometry>{}</geometry>
</collision></link></model></sdf>"""


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("cube", "cube"),
        ("crate", "crate"),
        (box_urdf("tote"), "tote"),
        (SDF.format("<sphere><radius>0.1</radius></sphere>"), "puck"),
    ],
    ids=["built in", "on the resource paths", "URDF", "SDF"],
)
def test_a_model_and_poses_are_enough(running, model, name):
    response = ok(running.call("fleet/spawn", model=model, poses=[at(1, 2), at(3, 4)]))
    assert response.names == response.ros_names == [f"{name}_0", f"{name}_1"]
    assert list(positions(running).values()) == [(1, 2, 0), (3, 4, 0)]
    ok(result(running, running.send(robot=f"{name}_0", path=[at(2, 2)])))


def test_the_world_and_a_robot_can_be_given_by_name():
    with running_node(world="office", resource_paths=[str(shared("rmf/models"))]) as client:
        ok(client.call("fleet/spawn", model="DeliveryRobot", names=["porter"], poses=[at(12, -8)]))
        assert list(positions(client)) == ["tinyRobot1", "tinyRobot2", "porter"]


def test_limits_are_applied(running):
    spawn(running, "a", max_speed=3.0, max_accel=10.0)
    goal = running.send(robot="a", path=[at(FAR)])
    running.wait_for(lambda: goal.feedback and goal.feedback[-1].current_pose.pose.position.x > 1)
    assert goal.feedback[-1].speed == pytest.approx(3.0)


def test_robots_without_collisions_pass_through_each_other(running):
    spawn(running, "a", "b", collision_mode="disabled")
    ok(result(running, running.send(robot="a", path=[at(0, 4)])))
    assert positions(running)["a"] == pytest.approx((0, 4, 0))


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"model": "no_such_model"}, ErrorCode.UNKNOWN_NAME, "no_such_model"),
        ({"model": ""}, ErrorCode.BAD_MODEL, "name"),
        ({"model": "<robot name='torn'><link"}, ErrorCode.BAD_MODEL, ""),
        ({"poses": []}, ErrorCode.INVALID_VALUE, "poses"),
        ({"poses": [at(1), at(math.nan)]}, ErrorCode.INVALID_VALUE, "poses[1]"),
        ({"names": ["only_one"]}, ErrorCode.INVALID_VALUE, "names"),
        ({"names": ["new", "taken"]}, ErrorCode.DUPLICATE_NAME, "taken"),
        ({"names": ["twin", "twin"]}, ErrorCode.DUPLICATE_NAME, "twin"),
        ({"names": ["new", ""]}, ErrorCode.INVALID_VALUE, "name"),
        ({"frame_id": "odom"}, ErrorCode.UNSUPPORTED, "odom"),
        ({"drive": "legs"}, ErrorCode.INVALID_VALUE, "legs"),
        ({"max_accel": math.inf}, ErrorCode.INVALID_VALUE, "max_accel"),
        ({"max_angular_speed": -1.0}, ErrorCode.INVALID_VALUE, "max_angular_speed"),
        ({"max_angular_accel": math.nan}, ErrorCode.INVALID_VALUE, "max_angular_accel"),
        ({"collision_mode": "static"}, ErrorCode.INVALID_VALUE, "collision_mode"),
    ],
)
def test_a_bad_spawn_gets_a_reason_and_changes_nothing(paused, snapshots, fields, code, words):
    spawn(paused, "taken")
    before = state(paused, snapshots)
    response = paused.call("fleet/spawn", **{"model": "cube", "poses": [at(1), at(2)], **fields})
    assert (response.error_code, response.names) == (code, [])
    assert words in response.error_msg
    assert state(paused, snapshots) == before


def test_a_request_reads_no_file_outside_the_resource_paths(paused, tmp_path):
    (tmp_path / "private.urdf").write_text(box_urdf())
    (tmp_path / "private.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n")
    for model in (str(tmp_path / "private.urdf"), SDF.format(f"<mesh><uri>{tmp_path}/private.obj</uri></mesh>")):
        assert paused.call("fleet/spawn", model=model, poses=[at(0)]).error_code == ErrorCode.BAD_MODEL


@pytest.mark.parametrize(
    ("names", "code"),
    [([], ErrorCode.INVALID_VALUE), (["a", "nobody"], ErrorCode.UNKNOWN_NAME), (["a", "a"], ErrorCode.DUPLICATE_NAME)],
)
def test_a_bad_removal_removes_nothing(paused, names, code):
    spawn(paused, "a")
    assert paused.call("fleet/remove", names=names).error_code == code
    assert list(positions(paused)) == ["a"]


def test_a_misspelt_parameter_and_a_resource_path_that_is_not_there_are_warned_about():
    with running_node(wrold="warehouse", resource_paths=["/no/such/models"]) as client:
        client.wait_for(lambda: "Ready" in client.server.output)
        assert "no parameter 'wrold'; 'world' may be meant" in client.server.output
        assert "'/no/such/models' is no folder" in client.server.output
