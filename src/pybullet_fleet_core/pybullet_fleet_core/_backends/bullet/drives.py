"""The motors of dynamic bodies, which follow their guides."""

from __future__ import annotations

import math

from ..._models.wheels import wheels_of
from ..._state.table import DIFFERENTIAL
from ...geometry import quat_to_yaw
from ..dynamics.batch import PASSIVE, TRACK, Records
from ..dynamics.setup import Setup
from .assembly import Member
from .client import Client

_GAIN = 3.0
"""The share of a pose error that is made up for in a second."""
_DEFAULT_EFFORT = 1000.0
_RESERVE = 2.0
"""How many times its acceleration limit a drive without wheels can give."""


class Drives:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._substep = 0.0
        self._pushed: list[tuple[int, float, float, float, float, float, float, float]] = []

    def begin(self, setup: Setup, members: list[Member], bodies: Records, joints: Records) -> None:
        """Set the motors for a step. PyBullet's bodies are as the batch has them."""
        client, self._substep, self._pushed = self._client, setup.substep, []
        speeds = ((joints["goal"] - joints["position"]) / setup.timestep).tolist()
        yaws = quat_to_yaw(bodies["pose"][:, 3:]).tolist()
        for member in members:
            body, model, yaw = bodies[member.index], member.spec.model, yaws[member.index]
            first = int(body["first_joint"])
            targets = speeds[first : first + len(member.links) - 1]
            if member.spec.drive and member.links[0] < 0 and not member.body.fixed:
                vx, vy, turn = _wanted(body, yaw)
                wheels = wheels_of(model) if member.spec.drive == DIFFERENTIAL else ()
                forward = vx * math.cos(yaw) + vy * math.sin(yaw)
                if wheels and body["steering"] == TRACK and body["powered"]:
                    turn += _GAIN * forward * (vy * math.cos(yaw) - vx * math.sin(yaw))
                for wheel in wheels:
                    targets[wheel.column] = wheel.sign * (forward - turn * wheel.offset) / wheel.radius
                if not wheels:
                    self._push(member, body, vx, vy, turn)
            if targets:
                forces = [
                    joint.effort if 0 < joint.effort < math.inf else _DEFAULT_EFFORT for joint in model.movable_joints
                ]
                client.setJointMotorControlArray(
                    member.body.number,
                    member.links[1:],
                    client.VELOCITY_CONTROL,
                    targetVelocities=targets,
                    forces=forces,
                )

    def _push(self, member: Member, body: Records, vx: float, vy: float, turn: float) -> None:
        """One without driven wheels glides, under a limited force."""
        client, number = self._client, member.body.number
        if not member.known:
            for link, _ in member.pieces:
                client.changeDynamics(number, link, lateralFriction=0.0)
        _, accel, _, angular_accel = (_RESERVE * body["limits"]).tolist()
        inertia = client.getDynamicsInfo(number, -1)[2][2]
        self._pushed.append((number, vx, vy, turn, member.spec.mass, inertia, accel, angular_accel))

    def substep(self, index: int) -> None:
        """Called before each substep."""
        client, dt = self._client, self._substep
        for number, vx, vy, turn, mass, inertia, accel, angular_accel in self._pushed:
            velocity, spin = client.getBaseVelocity(number)
            ax, ay = (vx - velocity[0]) / dt, (vy - velocity[1]) / dt
            scale = mass * accel / max(math.hypot(ax, ay), accel)
            torque = inertia * max(-angular_accel, min(angular_accel, (turn - spin[2]) / dt))
            centre = client.getBasePositionAndOrientation(number)[0]
            client.applyExternalForce(number, -1, (ax * scale, ay * scale, 0.0), centre, client.WORLD_FRAME)
            client.applyExternalTorque(number, -1, (0.0, 0.0, torque), client.WORLD_FRAME)


def _wanted(body: Records, yaw: float) -> tuple[float, float, float]:
    """The velocity along x and y, and the turn rate."""
    if body["steering"] == PASSIVE or not body["powered"]:
        return 0.0, 0.0, 0.0
    start = body["guide"][0].tolist()
    vx, vy, turn = body["guide"][:, 3:].mean(axis=0).tolist()
    if body["steering"] == TRACK:
        x, y = body["pose"][:2].tolist()
        vx, vy = vx + _GAIN * (start[0] - x), vy + _GAIN * (start[1] - y)
        turn += _GAIN * math.remainder(start[2] - yaw, math.tau)
    return vx, vy, turn
