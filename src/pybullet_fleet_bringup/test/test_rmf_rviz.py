"""The RViz configuration for Open-RMF, against the running node."""

from pathlib import Path

import yaml
from ament_index_python import get_package_share_directory
from geometry_msgs.msg import Point, Pose
from test_configuration import TYPES, profile

from pybullet_fleet_ros.harness.running import running_node

FILE = Path(get_package_share_directory("pybullet_fleet_bringup"), "rviz", "rmf.rviz")


def test_every_display_gets_its_topic_and_the_floors_have_the_building_and_the_names():
    rviz = yaml.safe_load(FILE.read_text())["Visualization Manager"]
    with running_node(world="warehouse") as client:
        response = client.call("fleet/spawn", model="diff_robot", names=["amr"], poses=[Pose(position=Point(y=-14.0))])
        assert response.error_msg == ""
        heard = {
            each["Name"]: client.listen(TYPES[each["Class"]], each["Topic"]["Value"], profile(each["Topic"]))
            for each in rviz["Displays"]
            if "Topic" in each
        }
        client.wait_for(lambda: all(heard.values()))
    markers = heard["Floors"][-1].markers[1:]
    assert {rviz["Global Options"]["Fixed Frame"], "amr/base_link"} <= {marker.header.frame_id for marker in markers}
    assert [marker.header.frame_id for marker in markers if marker.text == "amr"] == ["amr/base_link"]
