"""The serialised templates, against rclpy's own deserialiser."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message
from ros_support import nanoseconds, xyz
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_ros import cdr

TIME = 2_000_000_123_456_789_012
NAMES = [[], ["größe", "ロボット", "🤖", ""], ["x" * length for length in range(1, 20)]]
NAMES += [["y" * length] for length in range(1, 9)]


def xyzw(q):
    return q.x, q.y, q.z, q.w


def values(count, width):
    return np.random.default_rng(width).normal(size=(count, width))


@pytest.mark.parametrize("frame", ["map", "carte/étage"])
@pytest.mark.parametrize("names", NAMES)
def test_poses_read_back(names, frame):
    positions, orientations = values(len(names), 3), values(len(names), 4)
    message = deserialize_message(cdr.fleet_poses(frame, names).fill(TIME, positions, orientations), FleetPoses)
    assert (message.header.frame_id, nanoseconds(message.header.stamp), message.names) == (frame, TIME, names)
    assert [list(xyz(pose.position)) for pose in message.poses] == positions.tolist()
    assert [list(xyzw(pose.orientation)) for pose in message.poses] == orientations.tolist()


@pytest.mark.parametrize("names", NAMES)
def test_transforms_read_back(names):
    frames = list(zip(reversed(names), names, strict=True))
    positions, orientations = values(len(names), 3), values(len(names), 4)
    transforms = deserialize_message(cdr.transforms(frames).fill(TIME, positions, orientations), TFMessage).transforms
    assert [(each.header.frame_id, each.child_frame_id) for each in transforms] == frames
    assert [nanoseconds(each.header.stamp) for each in transforms] == [TIME] * len(names)
    assert [list(xyz(each.transform.translation)) for each in transforms] == positions.tolist()
    assert [list(xyzw(each.transform.rotation)) for each in transforms] == orientations.tolist()


@pytest.mark.parametrize("names", NAMES)
def test_joint_states_read_back(names):
    positions = values(len(names), 1)[:, 0]
    message = deserialize_message(cdr.joint_state(names).fill(TIME, positions), JointState)
    assert (nanoseconds(message.header.stamp), message.name) == (TIME, names)
    assert (list(message.position), list(message.velocity), list(message.effort)) == (positions.tolist(), [], [])


def test_filling_again_leaves_the_earlier_message_alone():
    template = cdr.clock()
    earlier, later = template.fill(1), template.fill(TIME)
    assert [nanoseconds(deserialize_message(data, Clock).clock) for data in (earlier, later)] == [1, TIME]
