"""The action ``<robot>/follow_joint_trajectory``"""

from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action.server import ServerGoalHandle
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectoryPoint

from pybullet_fleet_core import Agent, ErrorCode, FleetError, TrajectoryAction
from pybullet_fleet_core.geometry import Floats

from ...context import Context
from ...conversions import to_duration
from ...goal_server import GoalServer
from ...logs import sendable
from .base import RobotAction, Running, commanded_robot
from .schedule import CODES, BadGoalError, Schedule, read_goal

_NEAR = 0.01
"""The goal tolerance, in radians or metres, of a joint that is given none."""
_ROUNDING = 1e-9


def _conclude(server: GoalServer, goal: ServerGoalHandle, code: int, message: str, *, canceled: bool = False) -> None:
    result = FollowJointTrajectory.Result(error_code=code, error_string=sendable(message))
    server.conclude(goal, result, succeeded=code == CODES.SUCCESSFUL and not canceled, stopped=canceled)


class _Tracking(Running):
    """Holds the joints to the goal's clock. The core's own goes on from where a block or a stall has held it up."""

    def __init__(self, context: Context, server: GoalServer, goal: ServerGoalHandle, robot: Agent, plan: Schedule):
        action = robot.add_action(TrajectoryAction(plan.names, plan.times, plan.positions), preempt=True)
        super().__init__(context, server, goal, robot, action)
        self._plan = plan
        self._actual = self._desired = np.array([plan.origin, np.zeros_like(plan.origin)])
        """The positions, and the mean velocities over the last step."""
        self._verdict: tuple[int, str] | None = None

    def _measure(self) -> None:
        joints, timestep = self.robot.joint_positions, self.context.sim.timestep
        actual, desired = np.array([joints[name] for name in self._plan.names]), self._plan.at(self.elapsed)
        self._actual = np.array([actual, (actual - self._actual[0]) / timestep])
        self._desired = np.array([desired, (desired - self._desired[0]) / timestep])

    def _violation(self, tolerance: Floats, which: str) -> str:
        error = np.abs(self._desired - self._actual)[: len(tolerance)]
        for row, column in np.argwhere((tolerance > 0) & (error > tolerance + _ROUNDING)).tolist():
            return (
                f"The {('position', 'velocity')[row]} of {self._plan.names[column]!r} is off by "
                f"{error[row, column]:g} at {self.elapsed:g} s. Its {which} tolerance is {tolerance[row, column]:g}."
            )
        return ""

    def stepped(self) -> None:
        self._measure()
        plan, late = self._plan, self.elapsed - self._plan.times[-1]
        if late < -_ROUNDING:
            if violation := self._violation(plan.path_tolerance, "path"):
                self._end(CODES.PATH_TOLERANCE_VIOLATED, violation)
            return
        tolerance = plan.goal_tolerance.copy()
        tolerance[0, tolerance[0] == 0] = _NEAR
        violation, overdue = self._violation(tolerance, "goal"), 0 < plan.leeway <= late + _ROUNDING
        if violation and overdue:
            self._end(CODES.GOAL_TOLERANCE_VIOLATED, violation)
        elif not violation and (overdue or plan.goal_tolerance.any()):
            self._end(CODES.SUCCESSFUL, "")

    def _end(self, code: int, message: str) -> None:
        self._verdict = code, message
        self.action.cancel()

    def feedback(self) -> FollowJointTrajectory.Feedback:
        def point(values: Floats) -> JointTrajectoryPoint:
            positions, velocities = values.tolist()
            return JointTrajectoryPoint(positions=positions, velocities=velocities, time_from_start=elapsed)

        elapsed = to_duration(self.elapsed)
        return FollowJointTrajectory.Feedback(
            header=Header(stamp=self.context.clock.stamp),
            joint_names=self._plan.names,
            desired=point(self._desired),
            actual=point(self._actual),
            error=point(self._desired - self._actual),
        )

    def finish(self, code: int, message: str) -> None:
        if self._verdict is not None:
            _conclude(self.server, self.goal, *self._verdict)
        elif code == ErrorCode.NONE:
            violation = self._miss()
            _conclude(self.server, self.goal, CODES.GOAL_TOLERANCE_VIOLATED if violation else 0, violation)
        elif code in (ErrorCode.BLOCKED, ErrorCode.BATTERY_EMPTY):
            on_the_way = self.elapsed < self._plan.times[-1]
            violated = CODES.PATH_TOLERANCE_VIOLATED if on_the_way else CODES.GOAL_TOLERANCE_VIOLATED
            _conclude(self.server, self.goal, violated, message)
        else:
            # The standard has no code for a goal that was cut short, and 0 would read as success.
            _conclude(self.server, self.goal, CODES.INVALID_GOAL, message, canceled=code == ErrorCode.CANCELED)

    def _miss(self) -> str:
        """A dynamic robot's joints settle near the last point, which may not be near enough."""
        if not self.robot.exists:
            return ""
        self._measure()
        return self._violation(self._plan.goal_tolerance[:1], "goal")


class Trajectories(RobotAction):
    def __init__(self, context: Context) -> None:
        super().__init__(context, FollowJointTrajectory, "follow_joint_trajectory")

    def suits(self, token: str) -> bool:
        return any(frame.kind != "fixed" for frame in self.context.frames.robots[token].description.frames)

    def start(self, token: str, server: GoalServer, goal: Any) -> Running | None:
        context = self.context
        try:
            robot = commanded_robot(context, token)
            plan = read_goal(goal.request, robot.joint_positions, context.clock.nanoseconds)
            return _Tracking(context, server, goal, robot, plan)
        except BadGoalError as error:
            _conclude(server, goal, error.code, str(error))
        except FleetError as error:
            _conclude(server, goal, CODES.INVALID_GOAL, str(error))
        return None
