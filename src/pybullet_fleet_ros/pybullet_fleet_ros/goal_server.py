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
    """Accepts every goal, and keeps it executing at no cost until `finish` is called.

    The usual way, an execute callback that awaits the outcome, has rclpy poll every open goal on every spin. So the
    callback is held back until the outcome is known. The result type needs ``error_code`` and ``error_msg``.

    Args:
        on_goal: Starts a goal. It or something later must call `finish`, once.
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
        """rclpy calls this to schedule the execute callback, which `finish` does instead."""

    def finish(self, goal: ServerGoalHandle, code: int, message: str) -> None:
        """End a goal on the next spin. By then a cancel request that caused this has been registered."""

        def conclude(goal: ServerGoalHandle) -> Any:
            if code == ErrorCode.NONE:
                goal.succeed()
            elif code == ErrorCode.CANCELED and goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return self.action_type.Result(error_code=int(code), error_msg=message)

        super().notify_execute(goal, conclude)
