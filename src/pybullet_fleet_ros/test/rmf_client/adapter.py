"""Takes one robot along its fleet's lanes, a waypoint at a time, through doors and lifts."""

import itertools
import math

from rmf_door_msgs.msg import DoorMode
from rmf_lift_msgs.msg import LiftState

from .link import seconds
from .tasks import until


class RobotAdapter:
    def __init__(self, name, link, manager, graph, doors, lifts):
        self.name, self.graph, self.session = name, graph, f"{manager.fleet}/{name}"
        self._link, self._manager, self._doors, self._lifts = link, manager, doors, lifts
        self._commands = itertools.count(1)
        self._wanted = {}
        link.subscribe(LiftState, "lift_states", self._on_lift_state)

    @property
    def state(self):
        return self._manager.states[self.name]

    @property
    def place(self):
        here = self.state.location
        return self.graph.nearest(here.level_name, here.x, here.y)

    def go_to(self, goal):
        """A task. The goal is a place or its name. At a goal in a cabin, the robot keeps its session."""
        route = self.graph.route(self.place, self.graph.named(goal) if isinstance(goal, str) else goal)
        for lane, following in itertools.zip_longest(route, route[1:]):
            if lane.is_ride:
                yield from self.call_lift(lane.end.lift, lane.end.level)
                yield from until(lambda level=lane.end.level: self.state.location.level_name == level)
                continue
            if lane.door or lane.end.lift or lane.start.lift:
                # A command that only turns, as the planner's do.
                yield from self._navigate(lane.start, lane.heading)
            if lane.door:
                yield from self._open(lane.door)
            if lane.end.lift:
                yield from self.call_lift(lane.end.lift, lane.end.level)
            # Ending on the next lane's heading gives most commands a final turn, in which a robot may look finished.
            yield from self._navigate(lane.end, (following if following and not following.is_ride else lane).heading)
            if lane.door:
                self._doors.release(lane.door, self.session)
            if lane.start.lift:
                yield from self._release_lift(lane.start.lift)

    def _navigate(self, place, yaw):
        command = next(self._commands)
        self._manager.navigate(self.name, command, place, math.remainder(yaw, math.tau))
        yield from until(lambda: self._manager.completed.get(self.name) == command)

    def _open(self, door):
        asked = seconds(self._link.now)

        def is_open():
            state = self._doors.states[door]
            return seconds(state.door_time) >= asked and state.current_mode.value == DoorMode.MODE_OPEN

        yield from until(is_open, repeating=lambda: self._doors.open(door, self.session))

    def call_lift(self, lift, floor):
        """A task that ends when the cabin stands open at the floor, for this robot."""
        asked, self._wanted[lift] = seconds(self._link.now), floor

        def has_come():
            state = self._lifts.states[lift]
            found = (state.current_floor, state.door_state, state.session_id)
            return seconds(state.lift_time) >= asked and found == (floor, LiftState.DOOR_OPEN, self.session)

        yield from until(has_come, repeating=lambda: self._lifts.call(lift, self.session, floor))

    def _release_lift(self, lift):
        floor = self._wanted.pop(lift)
        yield from until(
            lambda: self._lifts.states[lift].session_id != self.session,
            repeating=lambda: self._lifts.release(lift, self.session, floor),
        )

    def _on_lift_state(self, state):
        if floor := self._wanted.get(state.lift_name):
            self._lifts.call(state.lift_name, self.session, floor)
        elif state.session_id == self.session:
            # Open-RMF names no floor in this reminder, which the lift must therefore drop.
            self._lifts.release(state.lift_name, self.session, floor="")
