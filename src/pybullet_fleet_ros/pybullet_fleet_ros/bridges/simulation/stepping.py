"""``step_simulation``, and the action ``simulate_steps``"""

from collections.abc import Callable
from typing import Any

from rclpy.action.server import ServerGoalHandle
from simulation_interfaces.action import SimulateSteps
from simulation_interfaces.msg import Result
from simulation_interfaces.srv import StepSimulation

from ...context import Context
from ...goal_server import GoalServer
from .answers import serve_later


def _failed(message: str) -> Result:
    return Result(result=Result.RESULT_OPERATION_FAILED, error_message=message)


class Stepping:
    """Calls of the service wait their turn. A goal replaces the goal before it."""

    def __init__(self, context: Context) -> None:
        self._pacer = context.pacer
        self._latest: tuple[ServerGoalHandle, Callable[[], None]] | None = None
        serve_later(context, StepSimulation, "step_simulation", self._on_request)
        GoalServer(context.node, SimulateSteps, "simulate_steps", self._on_goal, self._on_cancel)

    def _request(
        self, count: int, done: Callable[[Result], None], progress: Callable[[int], None] | None = None
    ) -> Callable[[], None]:
        def finished(taken: int) -> None:
            cut_short = _failed(f"Stepping was ended after {taken} of {count} steps.")
            done(Result(result=Result.RESULT_OK) if taken == count else cut_short)

        if self._pacer.paused and not self._pacer.stopped:
            return self._pacer.request_steps(count, finished, progress)
        done(_failed(f"The simulation is {'stopped' if self._pacer.stopped else 'playing'}. Pause it first."))
        return lambda: None

    def _on_request(self, request: Any, reply: Callable[[Any], None]) -> None:
        self._request(request.steps, lambda result: reply(StepSimulation.Response(result=result)))

    def _on_goal(self, server: GoalServer, goal: ServerGoalHandle) -> None:
        count = goal.request.steps

        def done(result: Result) -> None:
            succeeded = result.result == Result.RESULT_OK
            server.conclude(goal, SimulateSteps.Result(result=result), succeeded=succeeded, stopped=True)

        def progress(taken: int) -> None:
            goal.publish_feedback(SimulateSteps.Feedback(completed_steps=taken, remaining_steps=count - taken))

        if self._latest is not None:
            self._latest[1]()
        self._latest = goal, self._request(count, done, progress)

    def _on_cancel(self, goal: ServerGoalHandle) -> None:
        if self._latest is not None and self._latest[0] is goal:
            self._latest[1]()
