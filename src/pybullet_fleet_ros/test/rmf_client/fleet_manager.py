"""Turns numbered commands into path requests, and reads their completion from the robots' states."""

import math

from builtin_interfaces.msg import Time
from rclpy.qos import qos_profile_system_default
from rmf_fleet_msgs.msg import Location, PathRequest, RobotMode, RobotState

_REACH = 0.02
"""Metres within which a slotcar is at a waypoint."""
_ALIGNED = 0.02
"""Radians within which the final turn counts as done."""
_LOSE_EVERY = 5
"""The first request of every fifth command is left unsent, so that each run needs the recovery from a lost one."""


class FleetManager:
    """`states` has each robot's latest state that was not discarded, and `completed` its last command that ended."""

    def __init__(self, link, fleet, robots):
        self.fleet, self.states, self.completed = fleet, {}, {}
        self._link, self._robots, self._requests = link, robots, {}
        self._publish = link.publisher(PathRequest, "/robot_path_requests", qos_profile_system_default)
        link.subscribe(RobotState, "/robot_state", self._on_state)

    def navigate(self, robot, command, place, yaw):
        here = self.states[robot].location
        # Open-RMF stamps the target with its estimate of the arrival, for which no robot may wait.
        arrival = Time(sec=self._link.now.sec + 3600)
        target = Location(t=arrival, x=place.x, y=place.y, yaw=yaw, level_name=place.level)
        request = PathRequest(fleet_name=self.fleet, robot_name=robot, path=[here, target], task_id=str(command))
        self._requests[robot] = request
        if command % _LOSE_EVERY:
            self._publish(request)

    def _on_state(self, state):
        if state.name not in self._robots:
            return
        request = self._requests.get(state.name)
        if request and state.task_id != request.task_id:
            self._publish(request)
            return
        self.states[state.name] = state
        assert state.mode.mode != RobotMode.MODE_ADAPTER_ERROR, f"{state} refuses {request}"
        looks_done = not state.path and state.mode.mode in (RobotMode.MODE_IDLE, RobotMode.MODE_CHARGING)
        if request and looks_done and self.completed.get(state.name) != int(state.task_id):
            _check_arrival(state, request.path[-1])
            self.completed[state.name] = int(state.task_id)


def _check_arrival(state, target):
    """Open-RMF takes the robot's word, so a state that looks finished has to be."""
    here = state.location
    complaint = f"{state.name} looks done with command {state.task_id} at {here}, but was sent to {target}"
    assert math.hypot(here.x - target.x, here.y - target.y) <= _REACH + 1e-4, complaint
    assert abs(math.remainder(here.yaw - target.yaw, math.tau)) <= _ALIGNED, complaint
    assert here.level_name == target.level_name, complaint
