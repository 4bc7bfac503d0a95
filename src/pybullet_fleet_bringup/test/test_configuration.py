"""The parameters file and the RViz configuration, against the running node."""

import json
import re
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from ament_index_python import get_package_share_directory
from geometry_msgs.msg import Point, Pose
from rclpy.qos import (
    DurabilityPolicy,
    QoSCompatibility,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from pybullet_fleet_ros.harness.running import running_node
from pybullet_fleet_ros.parameters import Parameters

SHARE = Path(get_package_share_directory("pybullet_fleet_bringup"))
PARAMETERS = SHARE / "config" / "fleet.yaml"
RVIZ = yaml.safe_load((SHARE / "rviz" / "fleet.rviz").read_text())["Visualization Manager"]
TYPES = {"rviz_default_plugins/MarkerArray": MarkerArray}


def profile(topic):
    return QoSProfile(
        depth=topic["Depth"],
        reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
        durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
    )


SUBSCRIPTIONS = {
    # RViz's tf2 listener, which no display lists.
    "/tf": (TFMessage, QoSProfile(depth=100)),
    "/tf_static": (TFMessage, QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)),
    **{
        display["Topic"]["Value"]: (TYPES[display["Class"]], profile(display["Topic"]))
        for display in RVIZ["Displays"]
        if "Topic" in display
    },
}


@pytest.fixture(scope="module")
def client():
    """The node as the launch file starts it, with two robots that touch."""
    with running_node("--params-file", str(PARAMETERS)) as client:
        poses = [Pose(position=Point(x=0.0, y=y)) for y in (-14.0, -13.8)]
        assert client.call("fleet/spawn", model="diff_robot", poses=poses).error_msg == ""
        yield client


def latest(client, topic):
    kind, qos = SUBSCRIPTIONS[topic]
    return client.wait_for(client.listen(kind, topic, qos).copy)[-1]


def test_the_parameters_file_holds_the_defaults_and_the_warehouse():
    defaults = {name: value for name, value in vars(Parameters()).items() if value != ()}
    # Those that a scenario decides are there as comments.
    text = re.sub(r"# (\w+: \w[\w.]*)$", r"\1", PARAMETERS.read_text(), flags=re.MULTILINE)
    assert yaml.safe_load(text)["/**"]["ros__parameters"] == {**defaults, "world": "warehouse"}


def test_the_parameters_file_leaves_a_scenario_its_own_settings(tmp_path):
    scenario = tmp_path / "mine.yaml"
    built_in = files("pybullet_fleet_core") / "data" / "scenarios" / "warehouse.yaml"
    content = yaml.safe_load(built_in.read_text())
    scenario.write_text(yaml.safe_dump({**content, "settings": {"seed": 7, "timestep": 0.2, "duration": 1}}))
    launched = tmp_path / "launched.yaml"
    launched.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"world": "", "scenario": str(scenario)}}}))
    with running_node("--params-file", str(PARAMETERS), "--params-file", str(launched)) as client:
        results = json.loads(client.wait_for(client.listen(String, "fleet/results").copy)[0].data)
        assert (results["seed"], results["timestep"]) == (7, 0.2)


@pytest.mark.parametrize("topic", SUBSCRIPTIONS)
def test_each_topic_of_rviz_is_published_with_a_matching_type_and_qos(client, topic):
    kind, qos = SUBSCRIPTIONS[topic]
    (publisher,) = client.wait_for(lambda: client.node.get_publishers_info_by_topic(topic))
    assert publisher.topic_type == f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
    assert qos_check_compatible(publisher.qos_profile, qos)[0] != QoSCompatibility.ERROR
    assert isinstance(latest(client, topic), kind)


def test_rviz_can_place_the_building_every_robot_and_the_collisions(client):
    fixed = RVIZ["Global Options"]["Fixed Frame"]
    robots = {each.child_frame_id for each in latest(client, "/tf").transforms if each.header.frame_id == fixed}
    frames = {}
    for marker in latest(client, "fleet/markers").markers[1:]:
        frames.setdefault(marker.ns, set()).add(marker.header.frame_id)
    assert len(robots) == 2
    assert (frames["building"], frames["robots"]) == ({fixed}, robots)

    collisions = client.listen(MarkerArray, "fleet/collision_markers")
    client.wait_for(lambda: collisions and len(collisions[-1].markers[0].points) == 2)
    assert collisions[-1].markers[0].header.frame_id == fixed
