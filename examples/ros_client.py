"""Spawn a robot and drive it along an aisle, with nothing but rclpy.

Start the node, and then run this in another terminal:

    tools/with-ros python -m pybullet_fleet_ros --ros-args -p world:=warehouse
    tools/with-ros python examples/ros_client.py
"""

import sys
from typing import Any

import rclpy
from geometry_msgs.msg import Point, Pose
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from pybullet_fleet_msgs.action import MoveAction
from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_msgs.srv import Remove, Spawn


def at(x: float, y: float) -> Pose:
    # rclpy does not check the types of fields, and an int in a float field can abort the process.
    return Pose(position=Point(x=float(x), y=float(y)))


def wait(node: Node, future: Future) -> Any:
    rclpy.spin_until_future_complete(node, future, timeout_sec=120.0)
    if not future.done():
        sys.exit("The node did not answer. Is it running?")
    return future.result()


def show(message: Any) -> None:
    print(f"{message.feedback.distance_remaining:.1f} m to go")


def main() -> None:
    rclpy.init()
    node = Node("example_client")
    spawn, remove = node.create_client(Spawn, "fleet/spawn"), node.create_client(Remove, "fleet/remove")
    move = ActionClient(node, MoveAction, "fleet/move")

    # The first message on a subscription that is made last shows that the node has discovered all of the above.
    heard = Future()
    poses = node.create_subscription(FleetPoses, "fleet/poses", heard.set_result, 1)
    print(f"The world has {len(wait(node, heard).names)} robots.")
    node.destroy_subscription(poses)
    spawn.wait_for_service()
    remove.wait_for_service()
    move.wait_for_server()

    spawned = wait(node, spawn.call_async(Spawn.Request(model="diff_robot", poses=[at(0, -14)])))
    if spawned.error_code:
        sys.exit(spawned.error_msg)

    goal = MoveAction.Goal(robot=spawned.names[0], path=[at(0, -10), at(3, -10)])
    handle = wait(node, move.send_goal_async(goal, feedback_callback=show))
    result = wait(node, handle.get_result_async()).result
    wait(node, remove.call_async(Remove.Request(names=spawned.names)))
    if result.error_code:
        sys.exit(result.error_msg)
    print(f"{goal.robot} has arrived.")

    move.destroy()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
