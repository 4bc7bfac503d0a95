"""Run a controller in lockstep with the simulator, twice, through the standard simulation_interfaces.

Start the node, and then run this in another terminal:

    tools/with-ros python -m pybullet_fleet_ros
    tools/with-ros python examples/lockstep.py
"""

import sys
from typing import Any

import rclpy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from simulation_interfaces import srv
from simulation_interfaces.msg import Result, SimulationState

SERVICES = {
    "set_simulation_state": srv.SetSimulationState,
    "reset_simulation": srv.ResetSimulation,
    "spawn_entity": srv.SpawnEntity,
    "get_entity_state": srv.GetEntityState,
    "step_simulation": srv.StepSimulation,
}
FINE = (Result.RESULT_OK, srv.SetSimulationState.Response.ALREADY_IN_TARGET_STATE)


class Simulator:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.clients = {name: node.create_client(kind, name) for name, kind in SERVICES.items()}
        # The first message on a subscription that is made last shows that the node has discovered all of the above.
        self.hear(Clock, "/clock")
        for client in self.clients.values():
            client.wait_for_service()

    def wait(self, future: Future) -> Any:
        rclpy.spin_until_future_complete(self.node, future, timeout_sec=120.0)
        if not future.done():
            sys.exit("The node did not answer. Is it running?")
        return future.result()

    def hear(self, kind: type, topic: str) -> None:
        heard = Future()
        subscription = self.node.create_subscription(kind, topic, heard.set_result, 1)
        self.wait(heard)
        self.node.destroy_subscription(subscription)

    def call(self, service: str, /, **fields: Any) -> Any:
        response = self.wait(self.clients[service].call_async(SERVICES[service].Request(**fields)))
        if response.result.result not in FINE:
            sys.exit(response.result.error_message)
        return response


def episode(simulator: Simulator) -> float:
    """Drive a new robot toward x = 2, with one command for every two steps. Returns where it ends."""
    simulator.call("reset_simulation")
    simulator.call("spawn_entity", name="amr", uri="diff_robot")
    cmd_vel = simulator.node.create_publisher(Twist, "amr/cmd_vel", 10)
    # Likewise: a command is lost until the two ends of its topic have found each other.
    simulator.hear(Odometry, "amr/odom")
    while not cmd_vel.get_subscription_count():
        rclpy.spin_once(simulator.node, timeout_sec=0.01)

    x = 0.0
    for _ in range(100):
        cmd_vel.publish(Twist(linear=Vector3(x=min(2.0 - x, 0.5))))
        simulator.call("step_simulation", steps=2)
        x = simulator.call("get_entity_state", entity="amr").state.pose.position.x
    simulator.node.destroy_publisher(cmd_vel)
    return x


def main() -> None:
    rclpy.init()
    simulator = Simulator(Node("lockstep"))
    simulator.call("set_simulation_state", state=SimulationState(state=SimulationState.STATE_PAUSED))
    for _ in range(2):
        x = episode(simulator)
        print(f"After 200 steps the robot is at x = {x:.2f}, or exactly {x!r}.")
    simulator.node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
