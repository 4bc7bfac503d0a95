"""Robots that no wheels drive. Such a one glides without friction under a limited force, and grips when it is idle."""

from __future__ import annotations

import math

import numpy as np

from ..dynamics.gains import FIRMNESS
from ..dynamics.inertia import inertials_of
from ..dynamics.skeleton import skeleton_of
from ..dynamics.traction import Traction
from .assembly import Member
from .client import Client
from .shapes import Collider
from .steering import Course, for_gliding, pose_of


class Glider:
    def __init__(self, client: Client, member: Member, traction: Traction, colliders: list[Collider]) -> None:
        self._client, self._member, spec = client, member, member.spec
        self._course: Course | None = None
        self._slides, self._colliders = False, colliders
        self._mass = sum(each.spec.mass for each in member.body.members)
        self._offset, gyration = _spread(member, spec.mass / self._mass)
        self._force, self._inertia = traction.force(spec.mass), spec.mass * gyration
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
        # A push anywhere but at the centre of the whole would turn it, and the torque that answers make it shake.
        cos, sin, (ahead, left) = math.cos(pose[2]), math.sin(pose[2]), self._offset
        x, y = ahead * cos - left * sin, ahead * sin + left * cos
        centre = centre[0] + x, centre[1] + y, centre[2]
        velocity = velocity[0] - spin[2] * y, velocity[1] + spin[2] * x
        # It turns about its origin, which its centre of mass then circles.
        east, north = east - turn * (centre[1] - pose[1]), north + turn * (centre[0] - pose[0])
        gain = FIRMNESS / substep
        x, y = self._mass * gain * (east - velocity[0]), self._mass * gain * (north - velocity[1])
        share = self._force / max(math.hypot(x, y), self._force)
        torque = max(-self._torque, min(self._inertia * gain * (turn - spin[2]), self._torque))
        client.applyExternalForce(number, -1, (x * share, y * share, 0.0), centre, client.WORLD_FRAME)
        client.applyExternalTorque(number, -1, (0.0, 0.0, torque), client.WORLD_FRAME)


def _spread(member: Member, own: float) -> tuple[tuple[float, float], float]:
    """Where the centre of mass of the whole is from that of its base, if the share `own` of that mass is no cargo.

    And its inertia about the vertical there for each kilogram: rather too little than too much, which would shake it.
    """
    model, inertials = member.spec.model, inertials_of(member.spec.model)
    origins = np.array([segment.origin for segment in skeleton_of(model).segments])
    places = (origins + [each.frame.position for each in inertials] - member.centre[:3])[:, :2]
    shares = np.array([each.share for each in inertials])
    x, y = (own * shares[1:] @ places[1:]).tolist()
    spin = sum(float(each.moments.min()) for each in inertials)
    return (x, y), spin + float(shares @ np.square(places - (x, y)).sum(axis=1))
