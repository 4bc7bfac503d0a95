"""A robot's description and frames, on the shared TF topics and on its own."""

from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from robot_support import chain, fresh_robot, located, planar, pose_of, steering, tree, twist
from ros_support import at, attached, box_urdf, first, ok, spawn
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core.geometry import quat_to_matrix
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

TOPICS = {"cmd_vel", "odom", "joint_states", "battery_state", "robot_description"}
# The limits keep no joint from starting at zero, but each follower starts at its offset.
CRANE = """<sdf version="1.9"><model name="crane">
  <link name="base_footprint"/>
  <link name="base_link"><pose>0 0 0.2 0 0 0</pose><collision name="c"><geometry><cone><radius>0.2</radius>
    <length>0.4</length></cone></geometry></collision></link>
  <link name="my boom"><pose>1 0 1 0.3 0 0</pose></link>
  <link name="map"><pose>2 0 1 0 0.5 0</pose></link>
  <link name="hook"><pose>2 0 0.5 0 0 1</pose></link>
  <link name="crank"/>
  <joint name="lead" type="continuous"><parent>base_link</parent><child>crank</child></joint>
  <joint name="swing joint" type="revolute"><pose>-1 0 0 0 0 0</pose><parent>base_link</parent><child>my boom</child>
    <axis><xyz>0 1 1</xyz><mimic joint="lead"><offset>0.7</offset></mimic></axis></joint>
  <joint name="reach" type="prismatic"><parent>my boom</parent><child>map</child>
    <axis><xyz>1 0 0</xyz><mimic joint="lead"><offset>0.4</offset></mimic></axis></joint>
  <joint name="weld" type="fixed"><parent>map</parent><child>hook</child></joint>
</model></sdf>"""


def description(client, robot, where=lambda text: True):
    return first(client, String, f"{robot}/robot_description", qos.LATCHED, lambda message: where(message.data)).data


def frames_with(client, frame, topic="/tf"):
    """The whole tree, once it has that static frame."""
    static = first(client, TFMessage, f"{topic}_static", qos.LATCHED, lambda message: frame in tree(message))
    return tree(static, first(client, TFMessage, topic))


def assert_tf_is_as_described(client, robot, frames, prefix, folder):
    """What RViz's RobotModel needs: a frame for each link, where robot_state_publisher would put it."""
    yourdfpy = pytest.importorskip("yourdfpy")
    (folder / "r.urdf").write_text(description(client, robot))
    oracle = yourdfpy.URDF.load(str(folder / "r.urdf"), load_meshes=False)
    joints = first(client, JointState, f"{robot}/joint_states")
    assert dict(zip(joints.name, joints.position, strict=True)) == {"lead": 0, "swing joint": 0.7, "reach": 0.4}
    assert len(oracle.link_map) == 8
    oracle.update_cfg({"lead": 0.0})
    for joint in oracle.robot.joints:
        parent, pose = frames[prefix + joint.child]
        assert parent == prefix + joint.parent
        matrix = np.column_stack([quat_to_matrix(pose.orientation), pose.position])
        np.testing.assert_allclose(matrix, oracle.get_transform(joint.child, joint.parent)[:3], atol=1e-9)


def test_tf_has_a_frame_for_each_link_of_the_description(paused, tmp_path):
    robot, _ = fresh_robot(paused, CRANE, at(1, 2, yaw=1)), fresh_robot(paused, CRANE, at(9))
    frames = frames_with(paused, f"{robot}/hook")
    assert_tf_is_as_described(paused, robot, frames, f"{robot}/", tmp_path)
    assert planar(located(frames, f"{robot}/base_link")) == pytest.approx((1, 2, 0, 1))
    assert planar(located(frames, f"{robot}/base_link_2")) == pytest.approx((1, 2, 0.2, 1))


def test_the_description_is_latched_comes_without_a_step_and_names_meshes_that_can_be_opened(paused):
    robot = fresh_robot(paused, CRANE)
    text = description(paused, robot)
    assert first(paused, String, f"{robot}/robot_description").data == text
    (publisher,) = paused.wait_for(lambda: paused.node.get_publishers_info_by_topic(f"/{robot}/robot_description"))
    offered = publisher.qos_profile
    assert (offered.reliability, offered.durability) == (ReliabilityPolicy.RELIABLE, DurabilityPolicy.TRANSIENT_LOCAL)
    (uri,) = {mesh.get("filename") for mesh in ElementTree.fromstring(text).iter("mesh")}
    assert uri.startswith("file:///")
    assert Path(unquote(uri.removeprefix("file://"))).is_file()


def test_a_respawned_robot_has_its_new_description_and_frames_behind_its_joints(paused):
    def with_lens(x):
        return box_urdf(extra=attached("head", 1, "continuous") + attached("lens", x, parent="head"))

    robot = fresh_robot(paused, with_lens(0.25))
    for offset in (0.25, 0.5):
        description(paused, robot, lambda text, offset=offset: f'xyz="{offset} 0 0"' in text)
        frames = frames_with(paused, f"{robot}/lens")
        assert located(frames, f"{robot}/lens").position == (1 + offset, 0, 0)
        ok(paused.call("fleet/remove", names=[robot]))
        first(paused, TFMessage, "/tf_static", qos.LATCHED, lambda message: f"{robot}/lens" not in tree(message))
        spawn(paused, robot, model=with_lens(0.5))


def test_topics_come_and_go_with_spawn_removal_and_restore(paused):
    def topics(robot):
        node = paused.node
        senders = {topic for topic in TOPICS if node.count_publishers(f"/{robot}/{topic}")}
        return senders | {topic for topic in TOPICS if node.count_subscribers(f"/{robot}/{topic}")}

    plain, early = fresh_robot(paused, prefix="plain"), fresh_robot(paused, pose=at(3))
    paused.wait_for(lambda: topics(early) == TOPICS)
    assert not topics(plain)
    ok(paused.call("fleet/save_snapshot", name="early"))
    ok(paused.call("fleet/remove", names=[early]))
    late = fresh_robot(paused, pose=at(6))
    paused.wait_for(lambda: (topics(early), topics(late)) == (set(), TOPICS))
    ok(paused.call("fleet/load_snapshot", name="early"))
    paused.wait_for(lambda: (topics(early), topics(late)) == (TOPICS, set()))
    assert first(paused, Odometry, f"{early}/odom").pose.pose.position.x == 3


def test_a_localiser_is_left_the_first_link_of_the_robots_that_are_named():
    with running_node(start_paused=True, always_odom=True, external_localization="nav-*, other, amr_2") as client:
        spawn(client, "nav-1", "plain", "other", "amr-2")
        frames = tree(first(client, TFMessage, "/tf"))
        for robot in ("nav_1", "other", "amr_2"):
            assert chain(frames, f"{robot}/base_link") == [f"{robot}/odom", f"{robot}/base_link"]
        assert chain(frames, "plain/base_link") == ["map", "plain/odom", "plain/base_link"]


@pytest.fixture(scope="module")
def nav2():
    """A node in a namespace, as for Nav2's multi-robot set-up."""
    options = {"namespaced_tf": True, "cmd_vel_stamped": True, "external_localization": ["amcl*"]}
    with running_node(namespace="/site", real_time_factor=20, **options) as client:
        yield client
        assert "Traceback" not in client.server.output


def test_a_robot_s_own_tf_has_no_prefixes_and_the_shared_one_keeps_the_true_pose(nav2, tmp_path):
    robot = fresh_robot(nav2, CRANE, at(1, 2))
    frames = frames_with(nav2, "hook", f"/site/{robot}/tf")
    assert_tf_is_as_described(nav2, robot, frames, "", tmp_path)
    assert chain(frames, "base_footprint") == ["world", "map", "odom", "base_link", "base_footprint"]
    assert frames["hook"][0] == "map_2"
    message = first(nav2, Odometry, f"/site/{robot}/odom")
    assert (message.header.frame_id, message.child_frame_id) == ("odom", "base_link")
    shared = frames_with(nav2, f"{robot}/hook")
    assert chain(shared, f"{robot}/base_link") == ["world", "map", f"{robot}/base_link"]
    assert located(shared, f"{robot}/hook") == located(frames, "hook")


def test_a_stamped_twist_drives_a_robot_whose_own_tf_starts_at_odom(nav2):
    robot = fresh_robot(nav2, pose=at(0, 10), prefix="amcl")
    with steering(nav2, robot, TwistStamped) as send:
        send(twist(0.4))
        there = pytest.approx((0.2, 10, 0))
        first(nav2, Odometry, f"{robot}/odom", where=lambda message: pose_of(message.pose.pose).position == there)
    frames = tree(first(nav2, TFMessage, f"{robot}/tf"))
    assert chain(frames, "left_wheel") == ["odom", "base_link", "left_wheel"]
    assert located(frames, "base_link").position == there
