"""``<robot>/joint_states``"""

import numpy as np
from sensor_msgs.msg import JointState

from pybullet_fleet_core.geometry import Floats

from ... import cdr
from ...context import Context
from ...frames import RobotFrames
from .topic import Sampled


class JointStatesTopic(Sampled):
    """The state holds no velocities, so while there is a subscriber the positions of each step are compared."""

    def __init__(self, context: Context, own: RobotFrames) -> None:
        super().__init__(context, own, JointState, "joint_states")
        self._last: tuple[int, Floats] | None = None
        self._velocities: Floats | None = None

    def rate(self) -> float:
        return self.context.parameters.joint_state_rate

    def follow(self, own: RobotFrames) -> None:
        if own.robot != self.own.robot:
            self.forget()
        super().follow(own)

    def forget(self) -> None:
        """The next positions do not follow from the last."""
        self._last = self._velocities = None

    def teleported(self) -> None:
        if self._last is not None and self.own.robot.exists:
            time, before = self._last
            if not np.array_equal(positions := self._positions(), before):
                self._last, self._velocities = (time, positions), None

    def _positions(self) -> Floats:
        return np.array([*self.own.robot.joint_positions.values()])

    def update(self, now: float) -> None:
        time = self.context.clock.of_step
        if self._last is None:
            self._last = time, self._positions()
        elif time != self._last[0]:
            (then, before), self._last = self._last, (time, self._positions())
            self._velocities = (self._last[1] - before) / ((time - then) / 1e9)
        if self._velocities is not None or self.context.pacer.paused:
            super().update(now)

    def prepare(self) -> None:
        names = list(self.own.robot.joint_positions)
        self._without, self._with = cdr.joint_state(names), cdr.joint_motion(names)

    def message(self, nanoseconds: int) -> bytes:
        if self._velocities is None:
            return self._without.fill(nanoseconds, self._positions())
        return self._with.fill(nanoseconds, np.array([self._positions(), self._velocities]))
