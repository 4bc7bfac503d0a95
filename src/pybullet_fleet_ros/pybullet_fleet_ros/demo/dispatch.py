"""Sending each robot its goals, one after another, and keeping count."""

from collections import Counter, deque

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import QoSProfile

from pybullet_fleet_core import ErrorCode, FleetError

from ..conversions import to_pose_message
from ..harness.client import Client, Goal
from .plan import Plan


class Dispatch:
    """Carries out a plan. All that it counts is what the node has reported.

    Attributes:
        figures: The values of the node's last diagnostics.
        failures: The code and message of each goal that did not succeed. Its robot gets no further goals.
    """

    def __init__(self, client: Client, plan: Plan) -> None:
        self._client, self._plan = client, plan
        self._waiting = {route.robot: deque(route.goals) for route in plan.routes}
        self._open: dict[str, Goal] = {}
        self.robots = len(plan.routes)
        self.planned = sum(len(route.goals) for route in plan.routes)
        self.succeeded = 0
        self.failures: list[tuple[ErrorCode, str]] = []
        self.figures: dict[str, str] = {}
        self.simulated = 0.0
        client.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, QoSProfile(depth=1))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self.figures = {pair.key: pair.value for status in message.status for pair in status.values}
        self.simulated = message.header.stamp.sec + message.header.stamp.nanosec / 1e9

    def start(self) -> None:
        """Spawn the robots, send the first goals and let time run."""
        for model in Counter(route.model for route in self._plan.routes if route.model):
            routes = [route for route in self._plan.routes if route.model == model]
            names, poses = [route.robot for route in routes], [to_pose_message(route.start) for route in routes]
            response = self._client.call("fleet/spawn", model=model, names=names, poses=poses, ground=True)
            if response.error_code:
                raise FleetError(response.error_msg)
        for robot in self._waiting:
            self._send_next(robot)
        self._client.call("fleet/resume")

    def _send_next(self, robot: str) -> None:
        if self._waiting[robot]:
            path = [to_pose_message(pose) for pose in self._waiting[robot].popleft()]
            self._open[robot] = self._client.send(robot=robot, path=path)

    def advance(self) -> None:
        """Take in the results that have come, and send the goals that follow them."""
        for robot, goal in list(self._open.items()):
            if goal.result is not None:
                del self._open[robot]
                if goal.result.error_code:
                    self.failures.append((ErrorCode(goal.result.error_code), goal.result.error_msg))
                else:
                    self.succeeded += 1
                    self._send_next(robot)

    def halt(self) -> None:
        """Pause, and wait for figures that cover the whole run."""
        self._client.call("fleet/pause")
        self.figures = {}
        self._client.wait_for(lambda: self.figures.get("paused") == "true")

    @property
    def driving(self) -> int:
        return len(self._open)

    @property
    def blocked(self) -> int:
        return sum(bool(goal.feedback and goal.feedback[-1].blocked_by) for goal in self._open.values())
