"""Names, frames and per-robot endpoints."""

import pytest
from rclpy.validate_full_topic_name import validate_full_topic_name
from ros_support import at, attached, box_urdf, first, ok, positions, result, ros_names_with, spawn
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core.ros_format import ros_names
from pybullet_fleet_msgs.msg import Robots
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

ODD_NAMES = [
    "amr-1",
    "amr_1",
    "amr 1",
    "3",
    "my robot",
    "cell::arm",
    "/a//b",
    "größe",
    "ロボ",
    "fleet",
    "_x",
    "n" * 300,
]


def static_frames(client, where):
    def frames(message):
        return {each.child_frame_id: each for each in message.transforms}

    return frames(first(client, TFMessage, "/tf_static", qos.LATCHED, lambda message: where(frames(message))))


def with_laser(x):
    return box_urdf(extra=attached("laser", x))


@pytest.mark.parametrize(
    ("name", "token"),
    [("tinyRobot1", "tinyRobot1"), ("amr-1", "amr_1"), ("3", "robot_3"), ("cell::arm", "cell_arm"), ("é", "e")],
)
def test_ros_names_stay_recognisable(name, token):
    assert ros_names([name], [], "robot") == {name: token}


def test_any_name_gets_a_valid_and_unique_ros_name_which_is_reported(paused):
    response = spawn(paused, *ODD_NAMES)
    tokens = dict(zip(response.names, response.ros_names, strict=True))
    assert len(set(tokens.values())) == len(ODD_NAMES)
    assert tokens["amr_1"] == "amr_1"
    assert tokens["fleet"] != "fleet"
    for token in tokens.values():
        assert validate_full_topic_name(f"/{token}/move/_action/send_goal")
        assert "/" not in token
    assert ros_names_with(paused, ODD_NAMES[-1]) == tokens
    children = [each.child_frame_id for each in first(paused, TFMessage, "/tf").transforms]
    assert children == [f"{token}/base_link" for token in tokens.values()]
    assert list(positions(paused)) == ODD_NAMES


def test_a_robot_keeps_its_ros_name_when_a_namesake_comes(running):
    assert spawn(running, "own-1").ros_names == ["own_1"]
    assert ok(running.call("fleet/spawn", model="cube", names=["own_1"], poses=[at(0, 5)])).ros_names == ["own_1_2"]
    ok(result(running, running.send("own_1/move", path=[at(1)])))
    assert positions(running) == {"own-1": pytest.approx((1, 0, 0)), "own_1": (0, 5, 0)}


def test_a_late_listener_gets_the_static_frames_of_robots_spawned_one_by_one(paused):
    for index in range(3):
        spawn(paused, f"r{index}", model=with_laser(index))
    frames = static_frames(paused, lambda frames: "r2/laser" in frames)
    assert {child: each.header.frame_id for child, each in frames.items()} == {
        "map": "world",
        **{f"r{index}/laser": f"r{index}/base_link" for index in range(3)},
    }
    assert [frames[f"r{index}/laser"].transform.translation.x for index in range(3)] == [0, 1, 2]


def test_a_respawned_robot_has_its_new_static_frames(paused):
    spawn(paused, "a", model=with_laser(0.25))
    static_frames(paused, lambda frames: "a/laser" in frames)
    ok(paused.call("fleet/remove", names=["a"]))
    spawn(paused, "a", model=with_laser(0.5))
    assert static_frames(
        paused, lambda frames: "a/laser" in frames and frames["a/laser"].transform.translation.x == 0.5
    )


def test_static_frames_are_valid_and_only_of_links_that_cannot_move(paused):
    links = attached("/my laser", 1) + attached("odom", 2) + attached("lens", 3, parent="odom")
    links += attached("wheel", 4, "continuous") + attached("hubcap", 5, parent="wheel")
    spawn(paused, "odd", model=box_urdf(extra=links))
    frames = static_frames(paused, lambda frames: "odd/lens" in frames)
    offsets = {child: each.transform.translation.x for child, each in frames.items()}
    assert offsets == {"map": 0, "odd/my_laser": 1, "odd/odom_2": 2, "odd/lens": 5}


def test_the_world_frame_can_be_renamed_and_the_root_left_out():
    with running_node(world_frame="site/floor", root_frame="", real_time_factor=20) as client:
        spawn(client, "a", model=with_laser(1), frame_id="site/floor")
        assert first(client, TFMessage, "/tf").transforms[0].header.frame_id == "site/floor"
        assert list(static_frames(client, bool)) == ["a/laser"]
        assert "site/floor" in result(client, client.send(robot="a", path=[at(1)], frame_id="map")).error_msg


def test_endpoints_are_on_for_a_small_fleet_and_chosen_by_name_in_a_large_one():
    with running_node(small_fleet=2, robot_endpoints=["lift*"], real_time_factor=20) as client:
        lists = client.listen(Robots, "fleet/robots", qos.LATCHED)

        def chosen():
            return {robot.name for robot in lists[-1].robots if robot.has_endpoints} if lists else None

        spawn(client, "a", "b", collision_mode="disabled")
        client.wait_for(lambda: chosen() == {"a", "b"})
        spawn(client, "c", "d[1]", "lifter", collision_mode="disabled")
        client.wait_for(lambda: chosen() == {"a", "b", "lifter"})
        assert client.set_parameter("robot_endpoints", ["d[1]"]).successful
        client.wait_for(lambda: chosen() == {"a", "b", "lifter", "d[1]"})
        for token in ("a", "d_1"):
            ok(result(client, client.send(f"{token}/move", path=[at(1)])))
        assert client.node.count_publishers("/c/move/_action/status") == 0
