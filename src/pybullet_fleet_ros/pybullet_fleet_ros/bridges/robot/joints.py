"""``<robot>/joint_states``"""

from collections.abc import Iterable

import numpy as np
from sensor_msgs.msg import JointState

from pybullet_fleet_core import Event, Simulation
from pybullet_fleet_core.geometry import Floats

from ... import cdr
from ...context import Context
from ...frames import RobotFrames
from .topic import Sampled


class JointSpeeds:
    """How fast the joints of the robots with endpoints moved in the last step, which the state does not hold.

    It costs one array read in each step, also without a subscriber: one who comes during a pause needs that step.
    """

    def __init__(self, context: Context) -> None:
        self._context, sim = context, context.sim
        self._robots: dict[str, RobotFrames] = {}
        self._group = sim.group([])
        self._columns: dict[str, slice] = {}
        self._before = self._after = np.zeros(0)
        self._times = 0, context.clock.nanoseconds
        sim.on_step(self._on_step)
        sim.on_event("removed", self._on_removal)
        sim.on_event("teleported", lambda event: self._forget(event.names))
        sim.on_event("restored", self._on_restore)

    def of(self, name: str) -> Floats:
        """In rad/s and m/s. They are zero from a spawn, a teleport or a restore until the next step."""
        self._follow()
        columns, (start, end) = self._columns[name], self._times
        return (self._after[columns] - self._before[columns]) / (max(end - start, 1) / 1e9)

    def _on_step(self, sim: Simulation) -> None:
        self._follow()
        self._times = self._times[1], self._context.clock.nanoseconds
        if len(self._after):
            self._before, self._after = self._after, self._group.joint_positions

    def _on_removal(self, event: Event) -> None:
        for name in event.names:
            self._columns.pop(name, None)

    def _on_restore(self, event: Event) -> None:
        self._columns, self._times = {}, (0, self._context.clock.nanoseconds)
        self._follow()

    def _forget(self, names: Iterable[str]) -> None:
        self._follow()
        if columns := [self._columns[name] for name in names if name in self._columns]:
            positions = self._group.joint_positions
            for own in columns:
                self._before[own] = self._after[own] = positions[own]

    def _follow(self) -> None:
        robots = self._context.frames.robots
        if robots is self._robots:
            return
        group, columns, end = self._context.sim.group(own.robot for own in robots.values()), {}, 0
        before, after = group.joint_positions, group.joint_positions
        for robot in group:
            columns[robot.name] = own = slice(end, end := end + len(robot.joint_positions))
            if (old := self._columns.get(robot.name)) and old.stop - old.start == own.stop - own.start:
                before[own], after[own] = self._before[old], self._after[old]
        self._robots, self._group, self._columns, self._before, self._after = robots, group, columns, before, after


class JointStatesTopic(Sampled):
    def __init__(self, context: Context, own: RobotFrames, speeds: JointSpeeds) -> None:
        super().__init__(context, own, JointState, "joint_states")
        self._speeds = speeds

    def rate(self) -> float:
        return self.context.parameters.joint_state_rate

    def prepare(self) -> None:
        self._template = cdr.joint_motion(list(self.own.robot.joint_positions))

    def message(self, nanoseconds: int) -> bytes:
        robot = self.own.robot
        return self._template.fill(
            nanoseconds, np.array([[*robot.joint_positions.values()], self._speeds.of(robot.name)])
        )
