"""Opens and closes each robot's goal endpoints, as far as their packages are installed."""

from functools import partial
from importlib.util import find_spec

from geometry_msgs.msg import PoseStamped

from ... import qos
from ...context import Context
from ...inlets import Inlet
from ..base import Bridge
from .base import RobotAction, drive_to


class GoalsBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chosen: dict[str, str] = {}
        self._inlets: dict[str, Inlet] = {}
        self._actions: list[RobotAction] | None = None

    def update(self, now: float) -> None:
        if (chosen := self.context.endpoints.robots) is not self._chosen:
            self._chosen = chosen
            self._follow(now)
        for action in self._actions or ():
            action.update(now)

    def _follow(self, now: float) -> None:
        context, chosen = self.context, self._chosen
        if chosen and self._actions is None:
            self._actions = _actions(context)
        for action in self._actions or ():
            action.follow(chosen, now)
        for token in [token for token in self._inlets if token not in chosen]:
            self._inlets.pop(token).close()
        for token in chosen if context.parameters.nav2_goals else ():
            if token not in self._inlets:
                drive = partial(self._drive, token)
                self._inlets[token] = Inlet(context.node, PoseStamped, f"{token}/goal_pose", drive, qos.COMMANDS)

    def _drive(self, token: str, goal: PoseStamped) -> None:
        drive_to(self.context, token, goal)


def _actions(context: Context) -> list[RobotAction]:
    """The packages are large, so a node whose robots have no endpoints does not import them."""
    actions: list[RobotAction] = []
    if context.parameters.nav2_goals and _installed(context, "nav2_msgs", "navigate_to_pose"):
        from .navigation import Navigation

        actions.append(Navigation(context))
    if _installed(context, "control_msgs", "follow_joint_trajectory"):
        from .trajectories import Trajectories

        actions.append(Trajectories(context))
    return actions


def _installed(context: Context, package: str, action: str) -> bool:
    if not (found := find_spec(package) is not None):
        context.node.get_logger().info(f"The package {package} is not installed: robots have no {action}.")
    return found
