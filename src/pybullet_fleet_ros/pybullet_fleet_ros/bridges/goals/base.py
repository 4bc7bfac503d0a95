"""What a robot's goals have in common."""

from abc import ABC, abstractmethod
from typing import Any, cast

from geometry_msgs.msg import PoseStamped
from rclpy.action.server import ServerGoalHandle

from pybullet_fleet_core import Action, Agent, MoveAction, Pose
from pybullet_fleet_core.errors import RemovedObjectError, UnsupportedError

from ...context import Context
from ...conversions import to_pose
from ...goal_server import GoalServer
from ...outlets import Throttle
from ...robot_servers import RobotServers


def commanded_robot(context: Context, token: str) -> Agent:
    """The robot with that ROS name, if it can still be given a goal."""
    if context.pacer.quitting:
        raise UnsupportedError("The simulator is shutting down.")
    if (name := context.endpoints.robots.get(token)) is None:
        raise RemovedObjectError(f"The robot {token} has been removed.")
    return cast(Agent, context.sim[name])


def drive_to(context: Context, token: str, goal: PoseStamped) -> tuple[Agent, Action]:
    """Send a robot straight to a 2D goal, in place of what it was doing."""
    robot, frame_id = commanded_robot(context, token), goal.header.frame_id
    if (frame := context.frames.locate(token, frame_id)) is None:
        world = context.parameters.world_frame
        raise UnsupportedError(f"The frame {frame_id!r} is neither {world!r} nor one of the robot {token}.")
    target = frame * to_pose(goal.pose)
    # RViz puts every goal at a height of zero, which is not where an upper floor or a model's origin is.
    level = Pose.from_xyz(*target.position[:2], robot.pose.position[2], target.yaw)
    return robot, robot.add_action(MoveAction([level]), preempt=True)


class Running(ABC):
    """A goal under way."""

    def __init__(self, context: Context, server: GoalServer, goal: ServerGoalHandle, robot: Agent, action: Action):
        self.context, self.server, self.goal, self.robot, self.action = context, server, goal, robot, action
        self._started = context.sim.tick

    @property
    def elapsed(self) -> float:
        return (self.context.sim.tick - self._started) * self.context.sim.timestep

    def stepped(self) -> None:  # noqa: B027 (not every goal has something to check)
        """Called after each step. It may end the action."""

    @abstractmethod
    def feedback(self) -> Any: ...

    @abstractmethod
    def finish(self, code: int, message: str) -> None:
        """Give the goal its result, from the outcome of its action."""


class RobotAction(ABC):
    """One kind of action, with a server for each robot that `suits` it."""

    def __init__(self, context: Context, kind: type, name: str) -> None:
        self.context = context
        self._running: dict[int, Running] = {}
        """By the `id` of the goal handle, which cannot be hashed."""
        self._throttle = Throttle()
        self._seen = self._reported = context.clock.of_step

        def open_for(token: str) -> GoalServer:
            def on_goal(server: GoalServer, goal: ServerGoalHandle) -> None:
                self._on_goal(token, server, goal)

            return GoalServer(context.node, kind, f"{token}/{name}", on_goal, self._on_cancel)

        self._servers = RobotServers(open_for)

    def suits(self, token: str) -> bool:
        return True

    @abstractmethod
    def start(self, token: str, server: GoalServer, goal: ServerGoalHandle) -> Running | None:
        """Command the robot, or end the goal and return None."""

    def follow(self, robots: dict[str, str], now: float) -> None:
        self._servers.follow(list(filter(self.suits, robots)), now)

    def _on_goal(self, token: str, server: GoalServer, goal: ServerGoalHandle) -> None:
        if (running := self.start(token, server, goal)) is not None:
            self._running[id(goal)], self._seen = running, self.context.clock.of_step
            # When unthrottled, a whole goal can fit between two rounds of feedback.
            goal.publish_feedback(running.feedback())
            self.context.moves.watch(running.action, lambda *outcome: self._running.pop(id(goal)).finish(*outcome))

    def _on_cancel(self, goal: ServerGoalHandle) -> None:
        if running := self._running.get(id(goal)):
            running.action.cancel()

    def update(self, now: float) -> None:
        self._servers.retire(now)
        if not self._running:
            return
        time = self.context.clock.of_step
        if time != self._seen:
            self._seen = time
            for running in list(self._running.values()):
                running.stepped()
        if time != self._reported and self._throttle.allows(now, self.context.parameters.feedback_rate):
            self._reported = time
            for running in self._running.values():
                if running.server.wants_feedback():
                    running.goal.publish_feedback(running.feedback())
