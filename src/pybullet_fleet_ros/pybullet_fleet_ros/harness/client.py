"""A blocking rclpy client of the node."""

import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from pybullet_fleet_msgs.action import MoveAction
from pybullet_fleet_msgs.srv import LoadSnapshot, MoveMany, Remove, SaveSnapshot, SetCharge, Spawn

from .. import qos
from .process import Process

T = TypeVar("T")

_SERVICES = {
    "fleet/spawn": Spawn,
    "fleet/remove": Remove,
    "fleet/move_many": MoveMany,
    "fleet/save_snapshot": SaveSnapshot,
    "fleet/load_snapshot": LoadSnapshot,
    "fleet/set_battery_charge": SetCharge,
    "fleet/pause": Trigger,
    "fleet/resume": Trigger,
    "fleet_node/set_parameters": SetParameters,
}


class NodeExitedError(RuntimeError):
    """The node's process ended while the client was waiting for it."""


class Goal:
    """A goal that was sent, and what has been heard of it.

    Attributes:
        handle: rclpy's handle, once the goal is accepted.
        status: The final ``GoalStatus``, once there is a `result`.
    """

    def __init__(self, server: ActionClient, request: MoveAction.Goal) -> None:
        self.handle: Any = None
        self.result: Any = None
        self.status: int | None = None
        self.feedback: list[MoveAction.Feedback] = []
        sent = server.send_goal_async(request, lambda message: self.feedback.append(message.feedback))
        sent.add_done_callback(self._on_accepted)

    def _on_accepted(self, future: Any) -> None:
        self.handle = future.result()
        self.handle.get_result_async().add_done_callback(self._on_result)

    def _on_result(self, future: Any) -> None:
        self.status, self.result = future.result().status, future.result().result


class Client:
    """Has a ROS context of its own, and spins only while one of its methods waits.

    Args:
        server: The node's process. If it ends, waiting raises `NodeExitedError`.
        namespace: The node's namespace.
    """

    def __init__(self, domain: int, server: Process, namespace: str = "") -> None:
        self.server = server
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            "fleet_client", context=self._context, namespace=namespace, start_parameter_services=False
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._services = {
            name: self.node.create_client(kind, name, qos_profile=qos.REQUESTS) for name, kind in _SERVICES.items()
        }
        self._actions: dict[str, ActionClient] = {}

    def connect(self, action: str = "fleet/move", give_up: Callable[[], bool] = lambda: False) -> None:
        """Wait until the services and the server of `action` can answer, or until `give_up` returns true."""
        if action not in self._actions:
            deep = {f"{service}_service_qos_profile": qos.REQUESTS for service in ("goal", "result", "cancel")}
            self._actions[action] = ActionClient(self.node, MoveAction, action, **deep)
        server = self._actions[action]
        checks = [server.server_is_ready, *(service.service_is_ready for service in self._services.values())]
        self.wait_for(lambda: give_up() or all(check() for check in checks))
        # A response is lost if the node has not discovered its reader yet. Readers are discovered in order, so a
        # message for one that is made after them shows that it has.
        heard: list[Clock] = []
        last = self.node.create_subscription(Clock, "/clock", heard.append, 1)
        self.wait_for(lambda: give_up() or heard)
        self.node.destroy_subscription(last)

    def spin(self, timeout: float) -> None:
        """Run one callback, waiting for at most `timeout` seconds."""
        self._executor.spin_once(timeout_sec=timeout)

    def wait_for(self, condition: Callable[[], T | None], timeout: float = 120.0) -> T:
        """Spin until `condition` returns something true, and return that."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if self.server.status is not None:
                # What the node sent last may still be on its way.
                deadline = min(deadline, time.monotonic() + 1.0)
            if time.monotonic() > deadline:
                if self.server.status is not None:
                    raise NodeExitedError(f"The node ended with status {self.server.status}:\n{self.server.output}")
                raise TimeoutError(f"The node did not answer within {timeout:g} s. Its log:\n{self.server.output}")
            self.spin(0.02)
        return value

    def listen(self, kind: type, topic: str, profile: QoSProfile | int = 100) -> list[Any]:
        """A list that the messages of a topic are added to."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, messages.append, profile)
        return messages

    def call(self, service: str, **fields: Any) -> Any:
        """The response of a service, such as ``fleet/spawn``."""
        future = self._services[service].call_async(_SERVICES[service].Request(**fields))
        self.wait_for(future.done)
        return future.result()

    def set_parameter(self, name: str, value: object) -> Any:
        """The ``SetParametersResult``."""
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call("fleet_node/set_parameters", parameters=parameters).results[0]

    def send(self, action: str = "fleet/move", **fields: Any) -> Goal:
        """Send a goal without waiting for it."""
        if action not in self._actions or not self._actions[action].server_is_ready():
            self.connect(action)
        return Goal(self._actions[action], MoveAction.Goal(**fields))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._executor.shutdown()
        for server in self._actions.values():
            server.destroy()
        self.node.destroy_node()
        self._context.try_shutdown()
