"""The action ``<robot>/navigate_to_pose``"""

import math

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action.server import ServerGoalHandle
from std_msgs.msg import Header

from ...context import Context
from ...conversions import to_duration, to_pose_message
from ...goal_server import GoalServer
from ...logs import errors_answered
from .base import RobotAction, Running, drive_to

_CREEPING = 0.01
"""Below this many m/s the speed says nothing of the time that is left, and Nav2 too reports none."""


class _Trip(Running):
    def feedback(self) -> NavigateToPose.Feedback:
        header = Header(stamp=self.context.clock.stamp, frame_id=self.context.parameters.world_frame)
        left, speed = self.action.distance_remaining, math.hypot(*self.robot.velocity)
        return NavigateToPose.Feedback(
            current_pose=PoseStamped(header=header, pose=to_pose_message(self.robot.pose)),
            navigation_time=to_duration(self.elapsed),
            estimated_time_remaining=to_duration(left / speed if speed > _CREEPING else 0.0),
            distance_remaining=left,
        )

    def finish(self, code: int, message: str) -> None:
        self.server.finish(self.goal, code, message)


class Navigation(RobotAction):
    def __init__(self, context: Context) -> None:
        super().__init__(context, NavigateToPose, "navigate_to_pose")

    def start(self, token: str, server: GoalServer, goal: ServerGoalHandle) -> Running | None:
        refusal = NavigateToPose.Result()
        with errors_answered(self.context.node, refusal):
            return _Trip(self.context, server, goal, *drive_to(self.context, token, goal.request.pose))
        server.finish(goal, refusal.error_code, refusal.error_msg)
        return None
