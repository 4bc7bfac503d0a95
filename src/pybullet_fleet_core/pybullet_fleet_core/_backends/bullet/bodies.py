"""Keeps PyBullet's dynamic bodies in step with a batch: what differs goes in, and how they end comes out."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..._models.description import Model
from ...errors import FleetError
from ...geometry import Floats, quat_conjugate, quat_multiply, quat_rotate_vector
from ..dynamics.batch import Records
from ..dynamics.specs import Spec, specs_of
from .assembly import Assembly, Member, build
from .client import Client
from .shapes import Collider, Shapes

_ABSURD = 1e9
"""No position or velocity of a sound run comes near this."""


class Bodies:
    def __init__(self, client: Client, shapes: Shapes, colliders: dict[int, list[Collider]]) -> None:
        self._client, self._shapes, self._colliders = client, shapes, colliders
        self._built: dict[Spec, Assembly] = {}
        self.members: list[Member] = []
        """Of all bodies, with each holder before its cargo."""

    def update(self, substep: float, bodies: Records, joints: Records, models: Mapping[int, Model]) -> list[Assembly]:
        """Returns the bodies that are new, or not where the last step left them."""
        specs, index_of = specs_of(bodies, models)
        old, self._built = self._built, {}
        kept = [old.pop(spec, None) for spec in specs]
        for gone in old.values():
            self._client.removeBody(gone.number)
            del self._colliders[gone.number]
        for spec, body in zip(specs, kept, strict=True):
            if body is None:
                body, self._colliders[body.number] = build(self._client, self._shapes, spec, substep)
            self._built[spec] = body
        self.members = [member for body in self._built.values() for member in body.members]
        for member in self.members:
            member.index = index_of[member.spec.row]
        return self._write(bodies, joints)

    def _states(self, bodies: Records, joints: Records) -> list[tuple[list[float], ...]]:
        poses, velocities, firsts = (bodies[name].tolist() for name in ("pose", "velocity", "first_joint"))
        positions, speeds = joints["position"].tolist(), joints["speed"].tolist()
        states: list[tuple[list[float], ...]] = []
        for member in self.members:
            own = slice(firsts[member.index], firsts[member.index] + len(member.links) - 1)
            states.append((poses[member.index], velocities[member.index], positions[own], speeds[own]))
        return states

    def _write(self, bodies: Records, joints: Records) -> list[Assembly]:
        client, moved = self._client, []
        for member, state in zip(self.members, self._states(bodies, joints), strict=True):
            known, body = member.known, member.body
            if state == known:
                continue
            if state[2:] != known[2:]:
                for link, position, speed in zip(member.links[1:], *state[2:], strict=True):
                    client.resetJointState(body.number, link, position, speed)
            if member is body.members[0] and state[:2] != known[:2]:
                moved.append(member)
        if not moved:
            return []
        own, centres = bodies[[member.index for member in moved]], np.array([member.centre for member in moved])
        poses, velocities = own["pose"], own["velocity"]
        levers = quat_rotate_vector(poses[:, 3:], centres[:, :3])
        velocities[:, :3] += np.cross(velocities[:, 3:], levers)
        columns = poses[:, :3] + levers, quat_multiply(poses[:, 3:], centres[:, 3:]), velocities, poses
        placed = []
        for member, position, turn, velocity, pose in zip(moved, *(each.tolist() for each in columns), strict=True):
            if not member.known or pose != member.known[0]:
                client.resetBasePositionAndOrientation(member.body.number, position, turn)
                placed.append(member.body)
            # A fixed base would keep a velocity for ever.
            if not member.body.fixed:
                client.resetBaseVelocity(member.body.number, velocity[:3], velocity[3:])
        return placed

    def read(self, bodies: Records, joints: Records) -> None:
        """Write how the bodies end the step into the batch, unless one of them has blown up."""
        if not self.members:
            return
        client, firsts = self._client, bodies["first_joint"].tolist()
        states, box_starts, hinges = [], [], []
        boxes: list[tuple[float, ...]] = []
        columns: list[int] = []
        for member in self.members:
            number, link = member.body.number, member.links[0]
            if link < 0:
                position, turn = client.getBasePositionAndOrientation(number)
                velocity, spin = client.getBaseVelocity(number)
                if not member.body.rigid:
                    # The links' poses, and so their boxes, are otherwise those of a substep ago.
                    client.getLinkState(number, 0, 0, 1)
            else:
                position, turn, *_, velocity, spin = client.getLinkState(number, link, 1, 1)
            states.append(position + turn + velocity + spin)
            box_starts.append(len(boxes))
            for piece, _ in member.pieces:
                low, high = client.getAABB(number, piece)
                boxes.append(low + high)
            if len(member.links) > 1:
                columns.extend(range(firsts[member.index], firsts[member.index] + len(member.links) - 1))
                ends = client.getJointStates(number, member.links[1:])
                for joint, end in zip(member.spec.model.movable_joints, ends, strict=True):
                    hinges.append((end[0], end[1], joint.lower, joint.upper, member.spec.row))
        state, hinge, box = np.array(states), np.reshape(hinges, (-1, 5)), np.array(boxes)
        self._check(state, hinge)
        indices, centres = [m.index for m in self.members], np.array([m.centre for m in self.members])
        turns = quat_multiply(state[:, 3:7], quat_conjugate(centres[:, 3:]))
        # PyBullet gives either of the two quaternions of a rotation.
        turns[(turns * bodies["pose"][indices, 3:]).sum(axis=1) < 0] *= -1
        levers = quat_rotate_vector(turns, centres[:, :3])
        poses = np.hstack([state[:, :3] - levers, turns])
        velocities = np.hstack([state[:, 7:10] - np.cross(state[:, 10:], levers), state[:, 10:]])
        # To the bit, what is fixed stays where it is.
        free = np.array([member.links[0] >= 0 or not member.body.fixed for member in self.members])[:, None]
        bodies["pose"][indices] = np.where(free, poses, bodies["pose"][indices])
        bodies["velocity"][indices] = velocities
        bodies["bounds"][indices, :3] = np.minimum.reduceat(box[:, :3], box_starts)
        bodies["bounds"][indices, 3:] = np.maximum.reduceat(box[:, 3:], box_starts)
        # PyBullet stops a joint only in the substep after it has passed its limit.
        joints["position"][columns] = np.clip(hinge[:, 0], hinge[:, 2], hinge[:, 3])
        joints["speed"][columns] = hinge[:, 1]
        for member, known in zip(self.members, self._states(bodies, joints), strict=True):
            member.known = known

    def _check(self, states: Floats, hinges: Floats) -> None:
        rows = [self.members[index].spec.row for index in np.flatnonzero(~(np.abs(states) < _ABSURD).all(axis=1))]
        rows += hinges[~(np.abs(hinges[:, :2]) < _ABSURD).all(axis=1), 4].astype(int).tolist()
        if rows:
            spec = next(member.spec for member in self.members if member.spec.row == rows[0])
            raise FleetError(
                f"The dynamics of a {spec.model.name!r} of {spec.mass:g} kg blew up: its position or velocity is out "
                "of all bounds. Check its masses and inertias and the gravity, or use a smaller step_size."
            )
