"""Drive a robot two metres ahead with nothing but its standard topics, as a controller or a joystick does.

Start the node, and then run this in another terminal:

    tools/with-ros python -m pybullet_fleet_ros --ros-args -p world:=warehouse
    tools/with-ros python examples/ros_cmd_vel.py amr
"""

import math
import sys
import time
from collections.abc import Callable

import rclpy
from geometry_msgs.msg import Point, Pose, Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_msgs.srv import Spawn

METRES = 2.0


def spin_until(node: Node, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("Nothing happens. Is the node running, and is the way free?")
        rclpy.spin_once(node, timeout_sec=0.1)


def spawn(node: Node, name: str) -> str:
    """Returns the robot's ROS name, which its topics start with."""
    service = node.create_client(Spawn, "fleet/spawn")
    heard: list[FleetPoses] = []
    # The first message on a subscription that is made last shows that the node has discovered the client.
    poses = node.create_subscription(FleetPoses, "fleet/poses", heard.append, 1)
    spin_until(node, lambda: heard and service.service_is_ready())
    node.destroy_subscription(poses)
    start = Pose(position=Point(x=0.0, y=-14.0))
    future = service.call_async(Spawn.Request(model="diff_robot", names=[name], poses=[start]))
    spin_until(node, future.done)
    if future.result().error_code:
        sys.exit(future.result().error_msg)
    return str(future.result().ros_names[0])


def main() -> None:
    rclpy.init()
    node = Node("example_driver")
    robot = spawn(node, sys.argv[1] if sys.argv[1:] else "amr")
    cmd_vel = node.create_publisher(Twist, f"{robot}/cmd_vel", 1)
    odometry: list[Odometry] = []
    batteries: list[BatteryState] = []

    def driven() -> float:
        start, now = odometry[0].pose.pose.position, odometry[-1].pose.pose.position
        return math.hypot(now.x - start.x, now.y - start.y)

    def control(message: Odometry) -> None:
        odometry[1:] = [message]
        # A command holds for only half a second, so it is repeated.
        cmd_vel.publish(Twist(linear=Vector3(x=0.5 if driven() < METRES else 0.0)))

    node.create_subscription(Odometry, f"{robot}/odom", control, 1)
    node.create_subscription(BatteryState, f"{robot}/battery_state", batteries.append, 1)
    spin_until(node, lambda: batteries and odometry and driven() >= METRES and not odometry[-1].twist.twist.linear.x)
    print(f"{robot} has driven {driven():.2f} m, and its battery is at {batteries[-1].percentage:.1%}.")

    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
