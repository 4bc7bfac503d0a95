"""The ``odom`` frames, which take up every jump of a robot, so that its odometry has none (REP 105)."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pybullet_fleet_core import Agent, Event, Group, Pose, Simulation


class Origin(NamedTuple):
    """An ``odom`` frame in the world. It stays upright, even if its robot is picked up from its side."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0

    @property
    def pose(self) -> Pose:
        return Pose.from_xyz(*self)

    def local(self, position: Sequence[float], orientation: Sequence[float]) -> tuple[float, ...]:
        """The position and the quaternion of a world pose in this frame. A `Pose` product takes 20 times as long."""
        dx, dy, (x, y, z, w) = position[0] - self.x, position[1] - self.y, orientation
        cos, sin, c, s = math.cos(self.yaw), math.sin(self.yaw), math.cos(self.yaw / 2), math.sin(self.yaw / 2)
        turned = c * x + s * y, c * y - s * x, c * z - s * w, c * w + s * z
        return cos * dx + sin * dy, cos * dy - sin * dx, position[2] - self.z, *turned

    def carried(self, before: Pose, after: Pose) -> "Origin":
        """Where it is once it has gone along with a robot's jump."""
        turn = after.yaw - before.yaw
        (x, y, z), cos, sin = after.position, math.cos(turn), math.sin(turn)
        dx, dy, dz = (own - robots for own, robots in zip(self[:3], before.position, strict=True))
        yaw = math.remainder(self.yaw + turn, math.tau)
        return Origin(x + cos * dx - sin * dy, y + sin * dx + cos * dy, z + dz, yaw)


class Odometry:
    """Follows the robots that have odometry. Like the clock's offset, it is no part of the simulation's state.

    Attributes:
        origins: By the robot's name.
        members: Rises when a robot gains or loses its frame.
    """

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.origins: dict[str, Origin] = {}
        self.members = 0
        self._group: Group | None = None
        self._last: dict[str, tuple[Sequence[float], Sequence[float]]] = {}
        sim.on_step(self._on_step)
        sim.on_event("teleported", lambda event: self._absorb(event.names))
        sim.on_event("removed", lambda event: self._drop(event.names))
        sim.on_event("restored", self._on_restore)

    def start(self, robot: Agent) -> None:
        """The frame starts out as the world's, so that no transform changes its value as it comes in between."""
        if robot.name not in self.origins:
            self.origins[robot.name], self._last[robot.name] = Origin(), (robot.pose.position, robot.pose.orientation)
            self.members, self._group = self.members + 1, None

    def _on_step(self, sim: Simulation) -> None:
        if self.origins:
            group = self._group = self._group or sim.group(self.origins)
            poses = zip(group.positions.tolist(), group.orientations.tolist(), strict=True)
            self._last = dict(zip(self.origins, poses, strict=True))

    def _on_restore(self, event: Event) -> None:
        self._drop([name for name in self.origins if not (name in self._sim and isinstance(self._sim[name], Agent))])
        self._group = None
        self._absorb(list(self.origins))

    def _drop(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.origins:
                del self.origins[name], self._last[name]
                self.members, self._group = self.members + 1, None

    def _absorb(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.origins and name in self._sim:
                before, after = Pose(*self._last[name]), self._sim[name].pose
                if after != before:
                    self.origins[name] = self.origins[name].carried(before, after)
                    self._last[name] = after.position, after.orientation
