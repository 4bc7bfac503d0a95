"""An action server for goals that last many steps."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from pybullet_fleet_core import ErrorCode

from . import qos

_RESULT_TIMEOUT = 60
"""Seconds for which a result can be fetched. Each status message lists every goal that is kept, so it is short."""


class GoalServer(ActionServer):  # type: ignore[misc]
    """Accepts every goal, and keeps it executing at no cost until it is concluded.

    The usual way, an execute callback that awaits the outcome, has rclpy poll every open goal on every spin. So the
    callback is held back until the outcome is known.

    Args:
        on_goal: Starts a goal. It or something later must call `finish` or `conclude`, once.
        on_cancel: Asked to stop a goal, which may have just finished.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        name: str,
        on_goal: Callable[["GoalServer", ServerGoalHandle], None],
        on_cancel: Callable[[ServerGoalHandle], None],
    ) -> None:
        def accepted(goal: ServerGoalHandle) -> None:
            goal.execute()
            on_goal(self, goal)

        def cancel(goal: ServerGoalHandle) -> CancelResponse:
            on_cancel(goal)
            return CancelResponse.ACCEPT

        super().__init__(
            node,
            kind,
            name,
            execute_callback=lambda goal: None,
            handle_accepted_callback=accepted,
            cancel_callback=cancel,
            goal_service_qos_profile=qos.REQUESTS,
            result_service_qos_profile=qos.REQUESTS,
            cancel_service_qos_profile=qos.REQUESTS,
            feedback_pub_qos_profile=qos.EVENTS,
            result_timeout=_RESULT_TIMEOUT,
        )
        self._feedback_topic = f"{node.resolve_topic_name(name)}/_action/feedback"
        self._count_subscribers = node.count_subscribers

    def wants_feedback(self) -> bool:
        return bool(self._count_subscribers(self._feedback_topic))

    def notify_execute(self, goal_handle: ServerGoalHandle, execute_callback: Any) -> None:
        """rclpy calls this to schedule the execute callback, which `conclude` does instead."""

    def finish(self, goal: ServerGoalHandle, code: int, message: str) -> None:
        """`conclude`, for a result type that has ``error_code`` and ``error_msg``."""
        result = self.action_type.Result(error_code=int(code), error_msg=message)
        self.conclude(goal, result, succeeded=code == ErrorCode.NONE, stopped=code == ErrorCode.CANCELED)

    def conclude(self, goal: ServerGoalHandle, result: Any, *, succeeded: bool, stopped: bool) -> None:
        """End a goal on the next spin. By then a cancel request that caused this has been registered.

        One that was `stopped` ends as canceled if its client asked for that, and else as aborted.
        """

        def execute(goal: ServerGoalHandle) -> Any:
            if succeeded:
                goal.succeed()
            elif stopped and goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return result

        super().notify_execute(goal, execute)
