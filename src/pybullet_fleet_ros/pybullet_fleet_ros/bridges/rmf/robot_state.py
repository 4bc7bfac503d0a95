"""Between robots and the messages of ``rmf_fleet_msgs``.

A robot's states share one message object, since making one takes longer than filling it in. They are not written as
bytes, because ``RobotMode`` has more fields in an Open-RMF that is built from newer sources.
"""

import math

from rmf_fleet_msgs.msg import Location, RobotMode, RobotState

from pybullet_fleet_core import Pose
from pybullet_fleet_core.site import Slotcar, Waypoint

from ...clock import to_stamp

_SECOND = 10**9


class SlotcarReport:
    def __init__(self, name: str) -> None:
        self._state = RobotState(name=name)
        self._path: list[Waypoint] = []

    def next(self, slotcar: Slotcar, level: str, nanoseconds: int) -> RobotState:
        state, robot = self._state, slotcar.body
        state.seq += 1
        state.task_id = slotcar.task_id
        state.mode.mode, state.mode.mode_request_id = int(slotcar.mode), slotcar.mode_request_id
        charge = robot.charge
        # Without the rounding, 0.07 would come out as 8.
        state.battery_percent = 100.0 if charge is None else float(math.ceil(round(100 * charge, 9)))
        _locate(state.location, robot.pose, level, nanoseconds)
        if (path := slotcar.path) != self._path:
            self._path, state.path = path, [_to_location(waypoint) for waypoint in path]
        return state


class ReadOnlyReport:
    def __init__(self, name: str, level: str) -> None:
        # What Open-RMF's own plugin always reports.
        mode = RobotMode(mode=RobotMode.MODE_MOVING)
        self._state = RobotState(name=name, task_id="demo", mode=mode, battery_percent=98.0)
        self._level = level
        self._path: list[complex] = []

    def next(self, pose: Pose, path: list[complex], nanoseconds: int) -> RobotState:
        _locate(self._state.location, pose, self._level, nanoseconds)
        if path != self._path:
            self._path = path
            self._state.path = [Location(x=point.real, y=point.imag, level_name=self._level) for point in path]
        return self._state


def _locate(location: Location, pose: Pose, level: str, nanoseconds: int) -> None:
    location.t.sec, location.t.nanosec = divmod(nanoseconds, _SECOND)
    location.x, location.y, _ = pose.position
    location.yaw, location.level_name = pose.yaw, level


def to_waypoint(location: Location) -> Waypoint:
    return Waypoint(
        location.x,
        location.y,
        location.yaw,
        speed_limit=location.approach_speed_limit,
        obey_speed_limit=location.obey_approach_speed_limit,
        index=location.index,
        level=location.level_name,
        # A stamp with more than a second of nanoseconds might not fit into one again.
        time_ns=location.t.sec * _SECOND + min(location.t.nanosec, _SECOND - 1),
    )


def _to_location(waypoint: Waypoint) -> Location:
    return Location(
        t=to_stamp(waypoint.time_ns),
        x=waypoint.x,
        y=waypoint.y,
        yaw=waypoint.yaw,
        obey_approach_speed_limit=waypoint.obey_speed_limit,
        approach_speed_limit=waypoint.speed_limit,
        level_name=waypoint.level,
        index=waypoint.index,
    )
