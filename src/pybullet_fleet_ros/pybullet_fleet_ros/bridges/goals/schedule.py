"""What a ``FollowJointTrajectory`` goal asks for, in the core's terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory

from pybullet_fleet_core.geometry import Floats

CODES = FollowJointTrajectory.Result
_LATEST_START = 1e6
"""Seconds. A stamp further ahead is wall time."""


class BadGoalError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Schedule:
    """Times are seconds from now. A tolerance has a row for positions and one for velocities, 0 where none is given."""

    names: list[str]
    origin: Floats
    times: Floats
    positions: Floats
    path_tolerance: Floats
    goal_tolerance: Floats
    leeway: float

    def at(self, time: float) -> Floats:
        after = int(np.searchsorted(self.times, time, side="right"))
        if after == len(self.times):
            return np.array(self.positions[-1])
        since, first = (self.times[after - 1], self.positions[after - 1]) if after else (0.0, self.origin)
        return np.array(first + (self.positions[after] - first) * (time - since) / (self.times[after] - since))


def _nanoseconds(time: Any) -> int:
    return int(time.sec * 10**9 + time.nanosec)


def read_goal(goal: Any, joints: dict[str, float], now: int) -> Schedule:
    """`joints` has the robot's positions, and `now` is the clock in nanoseconds. The core checks the limits."""
    trajectory = goal.trajectory
    names, points = list(trajectory.joint_names), trajectory.points
    if goal.multi_dof_trajectory.points:
        raise BadGoalError(CODES.INVALID_GOAL, "multi_dof_trajectory is not supported.")
    if not names or len(set(names)) < len(names) or not set(names) <= joints.keys():
        raise BadGoalError(CODES.INVALID_JOINTS, f"joint_names must be some of {list(joints)}, each once, got {names}.")
    if not points or any(len(point.positions) != len(names) for point in points):
        raise BadGoalError(CODES.INVALID_GOAL, "There must be points, each with a position for every named joint.")
    offsets = np.array([_nanoseconds(point.time_from_start) for point in points])
    if offsets[0] < 0 or (np.diff(offsets) <= 0).any():
        raise BadGoalError(CODES.INVALID_GOAL, "time_from_start must rise from point to point, from zero or later.")
    delay = (_nanoseconds(trajectory.header.stamp) or now) - now
    if delay / 1e9 > _LATEST_START:
        raise BadGoalError(CODES.INVALID_GOAL, "The stamp is far ahead of /clock. Use simulation time, or zero.")
    times, positions = (offsets + delay) / 1e9, np.array([point.positions for point in points])
    if times[-1] < 0:
        raise BadGoalError(CODES.OLD_HEADER_TIMESTAMP, f"The trajectory ended {-times[-1]:g} s ago.")
    origin = np.array([joints[name] for name in names])
    if delay < 0:
        passed = min(int(np.count_nonzero(times <= 0)), len(times) - 1)
        times, positions = times[passed:], positions[passed:]
    if delay > 0 and offsets[0] > 0:
        times, positions = np.append(delay / 1e9, times), np.vstack([origin, positions])
    on_path, at_goal = _tolerance(goal.path_tolerance, names), _tolerance(goal.goal_tolerance, names)
    return Schedule(names, origin, times, positions, on_path, at_goal, _nanoseconds(goal.goal_time_tolerance) / 1e9)


def _tolerance(given: Any, names: list[str]) -> Floats:
    limits = np.zeros((2, len(names)))
    for each in given:
        if each.name not in names:
            raise BadGoalError(CODES.INVALID_JOINTS, f"A tolerance is for {each.name!r}, which is not in joint_names.")
        if not all(value >= 0 or value == -1 for value in (each.position, each.velocity)):
            raise BadGoalError(CODES.INVALID_GOAL, f"A tolerance for {each.name!r} must be positive, 0 or -1.")
        limits[:, names.index(each.name)] = [np.inf if value < 0 else value for value in (each.position, each.velocity)]
    return limits
