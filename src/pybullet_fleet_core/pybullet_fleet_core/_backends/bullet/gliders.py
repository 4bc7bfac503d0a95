"""Robots that no wheels drive. Such a one glides without friction under a limited force, and grips when it is idle."""

from __future__ import annotations

import math

from ..dynamics.traction import Traction
from .assembly import Member
from .client import Client
from .inertia import inertials_of
from .shapes import Collider
from .skeleton import skeleton_of
from .steering import Course, for_gliding, pose_of

_FIRMNESS = 0.7
"""The share of a velocity's error that one substep removes, if the force allows."""


class Glider:
    def __init__(self, client: Client, member: Member, traction: Traction, colliders: list[Collider]) -> None:
        self._client, self._member, spec = client, member, member.spec
        self._course: Course | None = None
        self._slides, self._colliders = False, colliders
        self._mass = sum(each.spec.mass for each in member.body.members)
        self._force, self._inertia = traction.force(spec.mass), spec.mass * _gyration(member)
        self._torque = self._force * math.sqrt(self._inertia / spec.mass)

    def follow(self, course: Course | None) -> None:
        """For the next step. With None it is not pushed at all."""
        self._course, slides = course, course is not None and not course.is_idle
        if slides != self._slides:
            self._slides, client, number = slides, self._client, self._member.body.number
            for link, friction in self._member.pieces:
                client.changeDynamics(number, link, lateralFriction=friction * (not slides))
                # A contact keeps the friction that it began with, and this makes PyBullet find them all anew.
                collider = self._colliders[link + 1]
                client.setCollisionFilterGroupMask(number, link, collider.group, collider.seeks)

    def push(self, now: float, substep: float) -> None:
        if self._course is None:
            return
        client, number, pose = self._client, self._member.body.number, pose_of(self._client, self._member)
        east, north, turn = for_gliding(self._course, pose, now, substep)
        centre, (velocity, spin) = client.getBasePositionAndOrientation(number)[0], client.getBaseVelocity(number)
        # It turns about its origin, which its centre of mass then circles.
        east, north = east - turn * (centre[1] - pose[1]), north + turn * (centre[0] - pose[0])
        gain = _FIRMNESS / substep
        x, y = self._mass * gain * (east - velocity[0]), self._mass * gain * (north - velocity[1])
        share = self._force / max(math.hypot(x, y), self._force)
        torque = max(-self._torque, min(self._inertia * gain * (turn - spin[2]), self._torque))
        client.applyExternalForce(number, -1, (x * share, y * share, 0.0), centre, client.WORLD_FRAME)
        client.applyExternalTorque(number, -1, (0.0, 0.0, torque), client.WORLD_FRAME)


def _gyration(member: Member) -> float:
    """Its inertia about the vertical for each kilogram, rather too little than too much, which would make it shake."""
    model, total = member.spec.model, 0.0
    for segment, inertial in zip(skeleton_of(model).segments, inertials_of(model), strict=True):
        x, y = (segment.origin[axis] + inertial.frame.position[axis] - member.centre[axis] for axis in range(2))
        total += float(inertial.moments.min()) + inertial.share * (x * x + y * y)
    return total
