"""Between a slotcar and the messages of ``rmf_fleet_msgs``."""

import math

from rmf_fleet_msgs.msg import Location, RobotState

from pybullet_fleet_core.site import Slotcar, Waypoint

from ...clock import to_stamp

_SECOND = 10**9


class RobotReport:
    """The states of one robot. They share one message object, since making one takes longer than filling it in."""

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
        location, pose = state.location, robot.pose
        location.t.sec, location.t.nanosec = divmod(nanoseconds, _SECOND)
        location.x, location.y, _ = pose.position
        location.yaw, location.level_name = pose.yaw, level
        if (path := slotcar.path) != self._path:
            self._path, state.path = path, [_to_location(waypoint) for waypoint in path]
        return state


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
