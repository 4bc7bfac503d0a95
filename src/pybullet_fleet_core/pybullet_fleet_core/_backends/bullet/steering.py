"""The velocity that keeps a robot with its guide: the guide's own, and a correction."""

from __future__ import annotations

import math

from ..dynamics.gains import GAIN, MOST_VEER, STEERAGE, TURN_GAIN, VEER
from .assembly import Member
from .client import Client

Planar = tuple[float, float, float]


class Course:
    """A guide's way through one step: the cubic that has its poses and velocities at both ends."""

    __slots__ = ("_end", "_start", "_timestep", "accel", "angular_accel", "tracks")

    def __init__(self, guide: list[list[float]], limits: list[float], timestep: float, *, tracks: bool) -> None:
        start, end = guide
        self._start, self._timestep, self.tracks = start, timestep, tracks
        self._end = [end[0], end[1], start[2] + math.remainder(end[2] - start[2], math.tau), *end[3:]]
        _, self.accel, _, self.angular_accel = limits

    @property
    def is_steady(self) -> bool:
        """Whether a wheeled robot can keep one speed and one turn rate throughout."""
        if self.tracks:
            return False
        (speed, rate), (last_speed, last_rate) = self.wheel_speeds(0.0), self.wheel_speeds(self._timestep)
        return abs(speed - last_speed) + abs(rate - last_rate) < 1e-9

    @property
    def is_idle(self) -> bool:
        return not (self.tracks or any(self._start[3:]) or any(self._end[3:]))

    def pose(self, time: float) -> Planar:
        a, b, share = self._start, self._end, time / self._timestep
        way, leaving = share * share * (3 - 2 * share), time * (1 - share) ** 2
        nearing = time * share * (share - 1)
        return (
            a[0] + (b[0] - a[0]) * way + a[3] * leaving + b[3] * nearing,
            a[1] + (b[1] - a[1]) * way + a[4] * leaving + b[4] * nearing,
            a[2] + (b[2] - a[2]) * way + a[5] * leaving + b[5] * nearing,
        )

    def velocity(self, time: float) -> Planar:
        """For a robot that does not track. It changes at a steady rate."""
        a, b, share = self._start, self._end, time / self._timestep
        return a[3] + (b[3] - a[3]) * share, a[4] + (b[4] - a[4]) * share, a[5] + (b[5] - a[5]) * share

    def wheel_speeds(self, time: float) -> tuple[float, float]:
        """Likewise: the speed along its heading, and the turn rate."""
        a, b, share = self._start, self._end, time / self._timestep
        first, last = a[3] * math.cos(a[2]) + a[4] * math.sin(a[2]), b[3] * math.cos(b[2]) + b[4] * math.sin(b[2])
        return first + (last - first) * share, a[5] + (b[5] - a[5]) * share


def pose_of(client: Client, member: Member) -> Planar:
    """Of the model's frame."""
    back = client.invertTransform(member.centre[:3], member.centre[3:])
    (x, y, _), (a, b, c, w) = client.multiplyTransforms(
        *client.getBasePositionAndOrientation(member.body.number), *back
    )
    return x, y, math.atan2(2 * (w * c + a * b), 1 - 2 * (b * b + c * c))


def _closing(error: float, gain: float, accel: float, period: float) -> float:
    """The speed at which to make up for an error, from which the robot can still stop in time."""
    return math.copysign(min(abs(error) * min(gain, 0.8 / period), math.sqrt(2 * accel * abs(error))), error)


def for_wheels(course: Course, pose: Planar | None, now: float, span: float, period: float) -> Planar:
    """The speed ahead and the turn rate for the next `span` seconds, and on a straight its error along that."""
    if pose is None:
        return *course.wheel_speeds(now + span / 2), 0.0
    (x, y, yaw), (next_x, next_y, next_yaw) = course.pose(now), course.pose(now + span)
    cos, sin = math.cos(yaw), math.sin(yaw)
    speed = ((next_x - x) * cos + (next_y - y) * sin) / span
    ahead, left = (x - pose[0]) * cos + (y - pose[1]) * sin, (y - pose[1]) * cos - (x - pose[0]) * sin
    veer = max(-MOST_VEER, min(VEER * left, MOST_VEER)) * max(-1.0, min(speed / STEERAGE, 1.0))
    turn = _closing(math.remainder(yaw + veer - pose[2], math.tau), TURN_GAIN, course.angular_accel, period)
    error = abs(ahead) if next_yaw == yaw else 0.0
    return speed + _closing(ahead, GAIN, course.accel, period), (next_yaw - yaw) / span + turn, error


def for_gliding(course: Course, pose: Planar, now: float, span: float) -> Planar:
    """The velocity along x and y and the turn rate for the next `span` seconds."""
    if not course.tracks:
        return course.velocity(now + span)
    (x, y, yaw), (next_x, next_y, next_yaw) = course.pose(now), course.pose(now + span)
    away = math.hypot(x - pose[0], y - pose[1])
    pull = _closing(away, GAIN, course.accel, span) / away if away else 0.0
    turn = _closing(math.remainder(yaw - pose[2], math.tau), TURN_GAIN, course.angular_accel, span)
    east, north = (next_x - x) / span + pull * (x - pose[0]), (next_y - y) / span + pull * (y - pose[1])
    return east, north, (next_yaw - yaw) / span + turn
