"""What the tests of the per-robot topics have in common."""

import itertools
from contextlib import contextmanager

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from ros_support import at, ok, xyz

from pybullet_fleet_core import Pose

_NUMBERS = itertools.count()


def fresh_robot(client, model="diff_robot", pose=None, prefix="own", **fields):
    """Its name is new, so that no endpoint of an earlier test's robot can be taken for its own."""
    name = f"{prefix}_{next(_NUMBERS)}"
    ok(client.call("fleet/spawn", model=model, names=[name], poses=[pose or at(0)], **fields))
    return name


def twist(x=0.0, y=0.0, z=0.0, yaw=0.0):
    return Twist(linear=Vector3(x=float(x), y=float(y), z=float(z)), angular=Vector3(z=float(yaw)))


@contextmanager
def steering(client, robot, kind=Twist):
    """Gives a function that sends one message, which is sure to arrive."""
    publisher = client.node.create_publisher(kind, f"{robot}/cmd_vel", 10)
    try:
        client.wait_for(publisher.get_subscription_count)
        yield lambda message: publisher.publish(TwistStamped(twist=message) if kind is TwistStamped else message)
    finally:
        client.node.destroy_publisher(publisher)


@contextmanager
def timeout_of(client, seconds):
    assert client.set_parameter("cmd_vel_timeout", seconds).successful
    try:
        yield
    finally:
        client.set_parameter("cmd_vel_timeout", 0.5)


def pose_of(message):
    """Of a pose or a transform."""
    point, q = (
        (message.position, message.orientation)
        if hasattr(message, "position")
        else (message.translation, message.rotation)
    )
    return Pose(xyz(point), (q.x, q.y, q.z, q.w))


def planar(pose):
    return *pose.position, pose.yaw


def tree(*messages):
    """The parent and the pose of each frame. Every id must be valid, and no frame may stand twice."""
    frames = [each for message in messages for each in message.transforms]
    found = {each.child_frame_id: (each.header.frame_id, pose_of(each.transform)) for each in frames}
    assert len(found) == len(frames)
    for frame_id in (*found, *(parent for parent, _ in found.values())):
        parts = frame_id.split("/")
        assert all(parts)
        assert len(set(parts)) == len(parts) <= 2
    return found


def chain(frames, frame):
    """The frames from the root of the tree down to `frame`."""
    return [*chain(frames, frames[frame][0]), frame] if frame in frames else [frame]


def located(frames, frame):
    """Its pose in the root of the tree."""
    return located(frames, frames[frame][0]) * frames[frame][1] if frame in frames else Pose()
