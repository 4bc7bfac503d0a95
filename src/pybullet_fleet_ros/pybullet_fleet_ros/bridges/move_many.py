"""``fleet/move_many``, and its outcomes on ``fleet/move_results``."""

from collections import deque
from functools import partial

from pybullet_fleet_core import Action, ErrorCode, FleetError
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_msgs.msg import MoveGoal, MoveResult, MoveResults
from pybullet_fleet_msgs.srv import MoveMany

from .. import qos
from ..clock import to_stamp
from ..context import Context
from ..conversions import to_move
from ..outlets import Outlet, Throttle
from .base import Bridge

_RATE = 20.0
"""Messages per wall second. Gathering outcomes spares a subscriber with a short queue from losing any."""
_KEPT = 100_000
"""How many outcomes wait for a subscriber, before the oldest are dropped."""


class MoveManyBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = Outlet(context.node, MoveResults, "fleet/move_results", qos.OUTCOMES)
        self._throttle = Throttle()
        self._batches = 0
        self._fresh: list[tuple[int, str, ErrorCode, str]] = []
        self._unsent: deque[tuple[int, int, str, ErrorCode, str]] = deque()
        self.serve(MoveMany, "fleet/move_many", self._move_many)

    def _move_many(self, request: MoveMany.Request, response: MoveMany.Response) -> None:
        if not request.goals:
            raise InvalidValueError("goals must hold at least one goal.")
        robots = self.context.sim.group([goal.robot for goal in request.goals])
        moves = robots.add_actions([self._to_move(goal) for goal in request.goals], preempt=True)
        self._batches += 1
        response.batch_id = self._batches
        for name, move in zip(robots.names, moves, strict=True):
            self.context.moves.watch(move, partial(self._on_end, self._batches, name))

    def _to_move(self, goal: MoveGoal) -> Action:
        try:
            return to_move(goal, self.context.parameters)
        except FleetError as error:
            raise type(error)(f"The goal for {goal.robot!r}: {error}") from None

    def _on_end(self, batch: int, robot: str, code: ErrorCode, message: str) -> None:
        # It is stamped in `update`: events are delivered before the clock has taken in their step.
        self._fresh.append((batch, robot, code, message))

    def update(self, now: float) -> None:
        self._stamp()
        if self._unsent and self._throttle.allows(now, _RATE):
            self._send()

    def close(self) -> None:
        self._stamp()
        self._send()

    def _stamp(self) -> None:
        if self._fresh:
            self._unsent.extend((self.context.clock.nanoseconds, *outcome) for outcome in self._fresh)
            self._fresh.clear()

    def _send(self) -> None:
        if not self._outlet.subscribed():
            while len(self._unsent) > _KEPT:
                self._unsent.popleft()
        elif self._unsent:
            results = [
                MoveResult(batch_id=batch, robot=robot, stamp=to_stamp(time), error_code=int(code), error_msg=message)
                for time, batch, robot, code, message in self._unsent
            ]
            self._unsent.clear()
            self._outlet.publish(MoveResults(results=results))
