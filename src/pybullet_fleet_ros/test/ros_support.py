"""What the tests of the node have in common."""

import math
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, Quaternion

from pybullet_fleet_msgs.msg import FleetPoses, Robots
from pybullet_fleet_ros import qos

REPOSITORY = Path(__file__).resolve().parents[3]
FAR = 1e5
"""A distance that no robot covers during a test."""


def shared(relative):
    """A file of the real worlds, which lie in the folder ``shared`` beside the repository."""
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"The shared worlds are not beside the repository: there is no {path}.")
    return path


def write_troubled_scenario(folder):
    """One robot stalls for good, and the other's only order fails at a crate."""
    file = folder / "troubled.yaml"
    file.write_text("""
        version: 1
        settings: {duration: 400, timestep: 0.5, blocked_timeout: 1}
        world: {grid: {columns: 6, rows: 1, spacing: 2}}
        fleets:
          - {name: broken, model: diff_robot, start: ["5_0"]}
          - {name: porter, model: diff_robot, start: ["0_0"]}
        equipment:
          objects: [{name: crate, shape: box, size: [0.5, 0.5, 0.5], position: [4, 0, 0.25]}]
        orders: [{kind: delivery, at: 0, from: "1_0", to: "3_0", fleet: porter}]
        faults: [{kind: robot_stall, target: broken_0, at: 10}]
    """)
    return file


def at(x, y=0.0, z=0.0, yaw=0.0):
    position = Point(x=float(x), y=float(y), z=float(z))
    return Pose(position=position, orientation=Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2)))


def xyz(point):
    return point.x, point.y, point.z


def nanoseconds(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


def box_urdf(name="box", extra=""):
    collision = '<collision><geometry><box size="0.2 0.2 0.2"/></geometry></collision>'
    return f'<robot name="{name}"><link name="base_link">{collision}</link>{extra}</robot>'


def attached(link, x, kind="fixed", parent="base_link"):
    """URDF for a link on a joint."""
    return (
        f'<link name="{link}"/><joint name="{link}_joint" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{link}"/><origin xyz="{x} 0 0"/></joint>'
    )


def ok(response):
    assert (response.error_code, response.error_msg) == (0, "")
    return response


def spawn(client, *names, model="cube", **fields):
    """Robots at x = 0, and at y = 0, 2, 4 and so on."""
    poses = [at(0, 2 * index) for index in range(len(names))]
    return ok(client.call("fleet/spawn", model=model, names=list(names), poses=poses, **fields))


def result(client, goal):
    client.wait_for(lambda: goal.result is not None)
    return goal.result


def under_way(client, goal):
    client.wait_for(lambda: goal.handle is not None and goal.feedback and goal.feedback[-1].speed > 0)


def first(client, kind, topic, profile=1, where=lambda message: True):
    """The first fitting message that a new subscriber gets."""
    messages = []
    subscription = client.node.create_subscription(kind, topic, messages.append, profile)
    found = client.wait_for(lambda: list(filter(where, messages)))[0]
    client.node.destroy_subscription(subscription)
    return found


def ros_names_with(client, name):
    """The robots' names in ROS, once this one is listed. Until then the kept message can be an earlier test's."""
    listed = first(client, Robots, "fleet/robots", qos.LATCHED, lambda each: name in [r.name for r in each.robots])
    return {robot.name: robot.ros_name for robot in listed.robots}


def status(client, part):
    """The diagnostics of one part of the node, such as `simulation`."""
    (found,) = (each for each in first(client, DiagnosticArray, "/diagnostics").status if each.name.endswith(part))
    return found


def positions(client):
    message = first(client, FleetPoses, "fleet/poses")
    return {name: xyz(pose.position) for name, pose in zip(message.names, message.poses, strict=True)}


def state(client, folder):
    """The whole state of a paused node, as bytes."""
    ok(client.call("fleet/save_snapshot", name="probe"))
    return (folder / "probe.snapshot").read_bytes()
