"""The action ``fleet/move``, and ``<robot>/move`` for the robots that have endpoints."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import cast

from geometry_msgs.msg import PoseStamped
from rclpy.action.server import ServerGoalHandle
from std_msgs.msg import Header

from pybullet_fleet_core import Action, ActionStatus, Agent, ErrorCode
from pybullet_fleet_core.errors import InvalidValueError, RemovedObjectError, UnsupportedError
from pybullet_fleet_msgs.action import MoveAction as Move

from ..context import Context
from ..conversions import to_move, to_pose_message
from ..goal_server import GoalServer
from ..logs import errors_answered
from ..outlets import Throttle
from ..robot_servers import RobotServers
from .base import Bridge

_FEEDBACK_PER_ROUND = 100
"""Goals beyond this many take turns, so that feedback cannot crowd out the steps."""


@dataclass(frozen=True)
class _Running:
    server: GoalServer
    goal: ServerGoalHandle
    robot: Agent
    move: Action


class MoveActionBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._running: dict[int, _Running] = {}
        """By the `id` of the goal handle, which cannot be hashed."""
        self._unrouted: list[_Running] = []
        """Trips to a place, which have no distance to report before their first step."""
        self._throttle = Throttle()
        self._reported_at = -1
        self._closed = False
        self._chosen: dict[str, str] = {}
        self._servers = RobotServers(lambda owner: self._open(f"{owner}/move", owner))
        self._fleet_server = self._open("fleet/move", None)

    def _open(self, name: str, owner: str | None) -> GoalServer:
        return GoalServer(self.context.node, Move, name, partial(self._start, owner), self._cancel)

    def _start(self, owner: str | None, server: GoalServer, goal: ServerGoalHandle) -> None:
        refusal = Move.Result()
        with errors_answered(self.context.node, refusal):
            if self._closed:
                raise UnsupportedError("The simulator is shutting down.")
            robots = self.context.sim.group([self._robot_name(owner, goal.request.robot)])
            (move,) = robots.add_actions([to_move(goal.request, self.context.parameters)], preempt=True)
        if refusal.error_code:
            server.finish(goal, refusal.error_code, refusal.error_msg)
            return
        running = self._running[id(goal)] = _Running(server, goal, cast(Agent, next(iter(robots))), move)
        self.context.moves.watch(move, partial(self._finish, running))
        # When unthrottled, a whole move can fit between two rounds of feedback.
        self._send_feedback(running)
        if goal.request.place:
            self._unrouted.append(running)

    def _robot_name(self, owner: str | None, requested: str) -> str:
        if owner is None:
            return requested
        name = self.context.endpoints.robots.get(owner)
        if name is None:
            raise RemovedObjectError(f"The robot of {owner}/move has been removed.")
        if requested not in ("", name):
            raise InvalidValueError(f"{owner}/move drives {name!r}, but the goal names {requested!r}.")
        return name

    def _cancel(self, goal: ServerGoalHandle) -> None:
        if running := self._running.get(id(goal)):
            running.move.cancel()

    def _finish(self, running: _Running, code: ErrorCode, message: str) -> None:
        del self._running[id(running.goal)]
        running.server.finish(running.goal, code, message)

    def update(self, now: float) -> None:
        self._follow_endpoints(now)
        time = self.context.clock.nanoseconds
        if self._unrouted:
            waiting, self._unrouted = self._unrouted, []
            for running in waiting:
                if running.move.status is ActionStatus.PENDING:
                    self._unrouted.append(running)
                elif id(running.goal) in self._running:
                    self._send_feedback(running)
        if self._running and time != self._reported_at:
            if not self._throttle.allows(now, self.context.parameters.feedback_rate):
                return
            self._reported_at = time
            turn = [self._running.pop(key) for key in list(islice(self._running, _FEEDBACK_PER_ROUND))]
            heard = {server for server in {running.server for running in turn} if server.wants_feedback()}
            for running in turn:
                self._running[id(running.goal)] = running
                if running.server in heard:
                    self._send_feedback(running)

    def close(self) -> None:
        self._closed = True

    def _send_feedback(self, running: _Running) -> None:
        if running.goal.request.place and running.move.status is ActionStatus.PENDING:
            return
        header = Header(stamp=self.context.clock.stamp, frame_id=self.context.parameters.world_frame)
        _, awaited = running.robot.waiting_for or ("", "")
        feedback = Move.Feedback(
            current_pose=PoseStamped(header=header, pose=to_pose_message(running.robot.pose)),
            distance_remaining=running.move.distance_remaining,
            speed=math.hypot(*running.robot.velocity),
            blocked_by=running.robot.blocked_by or awaited,
        )
        running.goal.publish_feedback(feedback)

    def _follow_endpoints(self, now: float) -> None:
        if (chosen := self.context.endpoints.robots) is not self._chosen:
            self._chosen = chosen
            self._servers.follow(chosen, now)
        self._servers.retire(now)
