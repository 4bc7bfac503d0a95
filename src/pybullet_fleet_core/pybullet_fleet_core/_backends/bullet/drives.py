"""The motors of dynamic bodies, which follow their guides.

Every joint has a velocity motor that gives no more than its effort. PyBullet solves those in each substep, and the
speeds that they aim at are corrected some fifty times a second.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ..._models.wheels import wheels_of
from ..dynamics.batch import KEEP_SPEED, PASSIVE, TRACK, Records
from ..dynamics.gains import DEFAULT_EFFORT, JOINT_GAIN, PERIOD, STRAINING
from ..dynamics.setup import Setup
from ..dynamics.traction import Traction, traction_of
from .assembly import Member
from .client import Client
from .gliders import Glider
from .shapes import Collider
from .steering import Course, for_wheels, pose_of


@dataclass(slots=True)
class _Motors:
    """Those of one object, for one step."""

    member: Member
    efforts: list[float]
    servos: list[tuple[int, float, float, float]] = field(default_factory=list)
    """For each joint but the wheels: its column, where its guide starts, that one's speed, and its own top speed."""
    traction: Traction | None = None
    course: Course | None = None

    @property
    def is_steady(self) -> bool:
        """Whether the speeds of the first substep do for all."""
        return not self.servos and (self.course is None or self.course.is_steady)


class Drives:
    def __init__(self, client: Client, colliders: dict[int, list[Collider]]) -> None:
        self._client, self._colliders = client, colliders
        self._substep, self._substeps, self._stride = 0.0, 1, 1
        self._motors: list[_Motors] = []
        self._gliders: dict[Member, Glider] = {}

    def begin(self, setup: Setup, members: list[Member], bodies: Records, joints: Records) -> None:
        """Take in the guides of a step. PyBullet's bodies are as the batch has them."""
        self._substep, self._substeps = setup.substep, setup.substeps
        self._stride = max(int(PERIOD / setup.substep + 1e-9), 1)
        names = ("first_joint", "steering", "powered", "guide", "limits")
        firsts, steerings, powered, guides, limits = (bodies[name].tolist() for name in names)
        starts, goals = joints["start"].tolist(), joints["goal"].tolist()
        known, self._gliders, self._motors = self._gliders, {}, []
        for member in members:
            index, spec = member.index, member.spec
            mobile = steerings[index] != PASSIVE and member.links[0] < 0 and not member.body.fixed
            if len(member.links) > 1:
                self._motors.append(_motors_of(member, starts, goals, firsts[index], setup.timestep, mobile=mobile))
            if not mobile:
                continue
            guide = guides[index] if powered[index] else [[0.0] * 6] * 2
            steering = steerings[index] if powered[index] else KEEP_SPEED
            course = Course(guide, limits[index], setup.timestep, tracks=steering == TRACK)
            if (traction := traction_of(spec.model, spec.drive)).wheels:
                motors = self._motors[-1]
                motors.traction, motors.course = traction, course
                for wheel, torque in zip(traction.wheels, traction.torques(spec.mass), strict=True):
                    motors.efforts[wheel.column] = torque
            else:
                colliders = self._colliders[member.body.number]
                glider = self._gliders[member] = known.get(member) or Glider(self._client, member, traction, colliders)
                glider.follow(course if powered[index] else None)

    def substep(self, index: int) -> None:
        """Called before each substep."""
        now = index * self._substep
        if not index % self._stride:
            period = min(self._stride, self._substeps - index) * self._substep
            for motors in self._motors:
                self._aim(motors, now, period)
            if not index:
                self._motors = [motors for motors in self._motors if not motors.is_steady]
        for glider in self._gliders.values():
            glider.push(now, self._substep)

    def _aim(self, motors: _Motors, now: float, period: float) -> None:
        client, member, speeds = self._client, motors.member, [0.0] * len(motors.efforts)
        number, links = member.body.number, member.links[1:]
        if motors.servos:
            states, gain = client.getJointStates(number, links), min(JOINT_GAIN, 0.8 / (self._stride * self._substep))
            for column, start, rate, top in motors.servos:
                speeds[column] = max(-top, min(rate + gain * (start + rate * now - states[column][0]), top))
        if motors.traction is not None and motors.course is not None:
            speed, turn = self._steer(motors, motors.traction, motors.course, now, period)
            rates = [wheel.sign * (speed - turn * wheel.offset) / wheel.radius for wheel in motors.traction.wheels]
            # All wheels slow down alike, so that the robot keeps to its arc.
            excess = max(1.0, *(abs(rate) / top for rate, top in zip(rates, motors.traction.top_rates, strict=True)))
            for wheel, rate in zip(motors.traction.wheels, rates, strict=True):
                speeds[wheel.column] = rate / excess
        client.setJointMotorControlArray(
            number, links, client.VELOCITY_CONTROL, targetVelocities=speeds, forces=motors.efforts
        )

    def _steer(
        self, motors: _Motors, traction: Traction, course: Course, now: float, period: float
    ) -> tuple[float, float]:
        """The speed ahead and the turn rate."""
        member, wheels = motors.member, traction.wheels
        pose = pose_of(self._client, member) if course.tracks else None
        speed, turn, error = for_wheels(course, pose, now, period, self._stride * self._substep)
        if error > STRAINING:
            # Wheels that all give their utmost cannot steer. So ask for little more speed than they can gain.
            states = self._client.getJointStates(member.body.number, [member.links[1 + each.column] for each in wheels])
            rolling = sum(state[1] * each.sign * each.radius for state, each in zip(states, wheels, strict=True))
            rolling, reach = rolling / len(wheels), traction.force(member.spec.mass) / member.spec.mass * period
            speed = max(rolling - reach, min(speed, rolling + reach))
            # Nor may steering stop it, since what it pushes gives way sideways only while it slides.
            sharpest = max(reach, abs(rolling)) / 2 / max(abs(each.offset) for each in wheels)
            turn = max(-sharpest, min(turn, sharpest))
        return speed, turn


def _motors_of(
    member: Member, starts: list[float], goals: list[float], first: int, timestep: float, *, mobile: bool
) -> _Motors:
    joints = member.spec.model.movable_joints
    efforts = [joint.effort if 0 < joint.effort < math.inf else DEFAULT_EFFORT for joint in joints]
    motors = _Motors(member, [max(effort - joint.friction, 0.0) for effort, joint in zip(efforts, joints, strict=True)])
    wheels = {wheel.column for wheel in wheels_of(member.spec.model)} if mobile else set()
    for column, joint in enumerate(joints):
        if column not in wheels:
            rate = (goals[first + column] - starts[first + column]) / timestep
            top = max(joint.velocity, abs(rate)) if joint.velocity > 0 else math.inf
            motors.servos.append((column, starts[first + column], rate, top))
    return motors
