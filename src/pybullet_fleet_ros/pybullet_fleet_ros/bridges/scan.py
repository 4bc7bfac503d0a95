"""``<robot>/scan``: the first lidar of each robot with endpoints. A further one is ``<robot>/scan_<name>``."""

import array

import numpy as np
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from pybullet_fleet_core import Agent, Event
from pybullet_fleet_core.ros_format import ros_names
from pybullet_fleet_core.sensors import Lidar

from .. import qos
from ..context import Context
from ..frames import Mount, RobotFrames
from ..outlets import Outlet, Throttle
from .base import Bridge

_CHECKS = 2.0
"""How often in a wall second it looks for lidars that Python has added to a robot."""


def _mounts(robot: Agent) -> list[Mount]:
    return [Mount(lidar.name, lidar.link, lidar.pose) for lidar in robot.lidars.values()]


def _topics(own: RobotFrames) -> dict[str, Lidar]:
    lidars = own.robot.lidars
    further = ros_names(list(lidars)[1:], (), "lidar")
    return {f"{own.token}/scan" + (f"_{further[name]}" if name in further else ""): lidars[name] for name in lidars}


class _Scanner:
    def __init__(self, context: Context, own: RobotFrames, lidar: Lidar, outlet: Outlet, since: int) -> None:
        self._context, self._own, self._lidar, self.outlet = context, own, lidar, outlet
        # Rounded down, or a scan that falls on a step would come one step late.
        period = int(1e9 / max(lidar.rate, 1e-9)) if lidar.rate else 0
        self._period = max(period, round(1e9 * context.sim.timestep))
        self._schedule(since)

    def _schedule(self, nanoseconds: int) -> None:
        # On a grid, so that the rate is right on average where the period is no whole number of steps.
        self.due = (nanoseconds // self._period + 1) * self._period

    def update(self, nanoseconds: int, jumped: bool) -> None:
        pacer = self._context.pacer
        if nanoseconds >= self.due:
            self._schedule(nanoseconds)
        elif not ((self.outlet.joined or jumped) and pacer.paused and not pacer.stepping):
            return
        self.outlet.joined = False
        if self.outlet.subscribed():
            self.outlet.publish(self._message())

    def _message(self) -> LaserScan:
        own, lidar = self._own, self._lidar
        return LaserScan(
            header=Header(stamp=self._context.clock.stamp, frame_id=own.frame_id(own.mounts[lidar.name])),
            angle_min=lidar.angle_min,
            angle_max=lidar.angle_min + lidar.angle_increment * (lidar.beams - 1),
            angle_increment=lidar.angle_increment,
            scan_time=self._period / 1e9,
            range_min=lidar.range_min,
            range_max=lidar.range_max,
            # An array of this type is taken as it is, where each item of a list would be checked.
            ranges=array.array("f", own.robot.scan(lidar.name).astype(np.float32).tobytes()),
        )


class ScanBridge(Bridge):
    """Publishers belong to a topic's name, so a restore leaves those of the lidars that stay connected."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._robots: dict[str, RobotFrames] = {}
        self._scanners: dict[str, _Scanner] = {}
        self._checks, self._last = Throttle(), context.clock.nanoseconds
        self._jumped, self._tick = False, context.sim.tick
        self._measuring = -1, False
        context.frames.add_mounts(_mounts)
        context.frames.measuring = self._is_measuring
        for kind in ("spawned", "removed", "teleported", "restored"):
            context.sim.on_event(kind, self._on_jump)

    def _on_jump(self, event: Event) -> None:
        self._jumped = True
        if event.kind == "restored":
            self._tick = self.context.sim.tick

    def _is_measuring(self) -> bool:
        if not self._scanners:
            return False
        if (now := self.context.clock.nanoseconds) != self._measuring[0]:
            self._measuring = now, any(now >= each.due and each.outlet.subscribed() for each in self._scanners.values())
        return self._measuring[1]

    def update(self, now: float) -> None:
        frames, nanoseconds = self.context.frames, self.context.clock.nanoseconds
        if self._checks.allows(now, _CHECKS) and any(map(self._has_gained, frames.robots.values())):
            frames.refresh()
        if frames.robots is not self._robots:
            self._follow(frames.robots)
        # What comes and goes within a step is seen at the lidar's own rate.
        tick = self.context.sim.tick
        for scanner in self._scanners.values():
            scanner.update(nanoseconds, self._jumped and tick == self._tick)
        self._last, self._jumped, self._tick = nanoseconds, False, tick

    @staticmethod
    def _has_gained(own: RobotFrames) -> bool:
        return not own.robot.lidars.keys() <= own.mounts.keys()

    def _follow(self, robots: dict[str, RobotFrames]) -> None:
        outlets, node = {topic: scanner.outlet for topic, scanner in self._scanners.items()}, self.context.node
        self._robots, self._scanners = robots, {}
        for own in robots.values():
            for topic, lidar in _topics(own).items():
                outlet = outlets.pop(topic, None) or Outlet(node, LaserScan, topic, qos.SCANS, notice_joins=True)
                self._scanners[topic] = _Scanner(self.context, own, lidar, outlet, self._last)
        for outlet in outlets.values():
            outlet.close()
