"""Builds a dynamic object, and all that it holds, as one body in PyBullet.

Cargo is welded into its holder's tree of links. So the hold does not give at all, the load weighs on every joint above
it, and the two never collide. A body of one link is a true rigid body, which is what the split impulse covers.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..._models.description import Joint, Model
from ...errors import UnsupportedError
from ...geometry import Pose, quat_conjugate, quat_rotate_vector
from ..dynamics.inertia import Inertial, inertials_of
from ..dynamics.skeleton import Piece, link_frame, skeleton_of
from ..dynamics.specs import FOOT, Spec, bottom_of
from .client import Client
from .shapes import Collider, Shapes, dynamic_collider

MOST_LINKS, MOST_JOINTS = 128, 120
"""Beyond these PyBullet drops links, and overruns the arrays in which it reports joints."""
_TOP_SPEED = 1e4
"""In place of PyBullet's 100, which it applies to every velocity of a multibody."""
_UNYIELDING = 1e9
_HERE = Pose()


@dataclass(slots=True, eq=False)
class Member:
    """One object in a body. Links are numbered as in PyBullet, where -1 is the base."""

    spec: Spec
    body: Assembly
    links: list[int]
    """The link of each segment. Those from the second on are also the numbers of its movable joints."""
    centre: tuple[float, ...]
    """The pose of its first segment's centre of mass in the model's frame. PyBullet's poses are of that."""
    bottom: float
    """The height of its lowest point in the model's frame."""
    pieces: list[tuple[int, float]] = field(default_factory=list)
    """The links that collide, and the friction of each."""
    index: int = -1
    """Where it is in this step's batch."""
    known: tuple[list[float], ...] = ()
    """The pose, velocity, joint positions and joint speeds that were last read."""


@dataclass(slots=True, eq=False)
class Assembly:
    fixed: bool
    number: int = -1
    rigid: bool = False
    members: list[Member] = field(default_factory=list)
    """The holder comes first."""


class _Link(NamedTuple):
    parent: int
    pose: Pose
    collider: Collider
    piece: Piece | None = None
    friction: float = 0.0
    joint: Joint | None = None
    inertial: Inertial = Inertial(0.0, _HERE, np.zeros(3))
    mass: float = 0.0
    """Of the whole object."""


def check_size(model: Model) -> None:
    """Refuse a model that PyBullet cannot hold as one body."""
    segments = skeleton_of(model).segments
    _check_size(model.name, 1 + sum(max(len(segment.pieces), 1) for segment in segments), len(segments) - 1)


def _check_size(name: str, links: int, joints: int) -> None:
    if links > MOST_LINKS or joints > MOST_JOINTS:
        raise UnsupportedError(
            f"The model {name!r} is too complex to be dynamic: with what it holds, it has {joints} movable joints and "
            f"{links} separate colliders, and PyBullet takes {MOST_JOINTS} and {MOST_LINKS}. Each mesh is a collider."
        )


def build(client: Client, shapes: Shapes, spec: Spec, substep: float) -> tuple[Assembly, list[Collider]]:
    model = spec.model
    body = Assembly(fixed=spec.is_fixed)
    links: list[_Link] = []
    _add_object(body, links, spec, -1, _HERE)
    _check_size(model.name, len(links), sum(link.joint is not None for link in links))
    body.rigid = len(links) == 1
    masses = [link.mass * link.inertial.share for link in links]
    if body.fixed:
        masses[0] = 0.0
    forms = [shapes.convex(link.piece) if link.piece else -1 for link in links]
    rest, kinds = links[1:], {"prismatic": client.JOINT_PRISMATIC, "fixed": client.JOINT_FIXED}
    body.number = client.createMultiBody(
        masses[0],
        forms[0],
        baseInertialFramePosition=links[0].inertial.frame.position,
        baseInertialFrameOrientation=links[0].inertial.frame.orientation,
        linkMasses=masses[1:],
        linkCollisionShapeIndices=forms[1:],
        linkVisualShapeIndices=[-1] * len(rest),
        linkPositions=[link.pose.position for link in rest],
        linkOrientations=[link.pose.orientation for link in rest],
        linkInertialFramePositions=[link.inertial.frame.position for link in rest],
        linkInertialFrameOrientations=[link.inertial.frame.orientation for link in rest],
        linkParentIndices=[link.parent for link in rest],
        linkJointTypes=[kinds.get(link.joint.kind if link.joint else "fixed", client.JOINT_REVOLUTE) for link in rest],
        linkJointAxis=[link.joint.axis if link.joint else (0.0, 0.0, 1.0) for link in rest],
        useMaximalCoordinates=body.rigid,
    )
    client.made += len(links)
    client.changeDynamics(body.number, -1, linearDamping=0.0, angularDamping=0.0, maxJointVelocity=_TOP_SPEED)
    for index, (link, mass) in enumerate(zip(links, masses, strict=True), start=-1):
        moments = (link.mass * link.inertial.moments).tolist()
        weight = {"mass": mass, "localInertiaDiagonal": moments} if mass else {}
        client.changeDynamics(body.number, index, lateralFriction=link.friction, **weight)
        client.setCollisionFilterGroupMask(body.number, index, link.collider.group, link.collider.seeks)
        if link.joint:
            _fit_joint(client, body.number, index, link, substep)
    for member in body.members:
        _couple_mimics(client, member)
    return body, [link.collider for link in links]


def _add_object(body: Assembly, links: list[_Link], spec: Spec, holder: int, grasp: Pose) -> None:
    """Links are added depth first, which is the order that PyBullet would put them in."""
    skeleton, inertials = skeleton_of(spec.model), inertials_of(spec.model)
    segments, centre = skeleton.segments, inertials[0].frame
    member = Member(spec, body, [0] * len(segments), centre.position + centre.orientation, bottom_of(spec.model))
    body.members.append(member)
    bare = not any(segment.pieces for segment in segments)

    def link_for(piece: Piece | None, parent: int, pose: Pose, *, still: bool) -> _Link:
        if piece is None:
            return _Link(parent, pose, Collider(spec.row))
        collider = dynamic_collider(spec.row, piece, solid=spec.solid, falls=not still)
        friction = spec.friction_of(piece.friction)
        member.pieces.append((len(links) - 1, friction))
        return _Link(parent, pose, collider, piece, friction)

    def add(index: int, parent: int, pose: Pose) -> None:
        segment, own, still = segments[index], len(links), body.fixed and holder < 0 and index == 0
        first, *others = segment.pieces or (FOOT if bare and index == 0 else None,)
        link = link_for(first, parent, pose, still=still)
        links.append(link._replace(joint=segment.joint, inertial=inertials[index], mass=spec.mass))
        member.links[index] = own - 1
        if still:
            # On a fixed base PyBullet takes whatever is welded to its first link for static, even if that link moves.
            links.append(_Link(own, _HERE, Collider(spec.row)))
        for piece in others:
            # A single shape at its link's centre is used bare, and not through a compound, which is slower.
            weightless = Inertial(0.0, Pose(piece.shapes[0].pose.position), np.zeros(3))
            links.append(link_for(piece, own, _HERE, still=still)._replace(inertial=weightless))
        for child, below in enumerate(segments):
            if below.parent == index:
                add(child, own, Pose(np.subtract(below.origin, segment.origin).tolist()))
        for cargo in spec.cargo:
            if (skeleton.segment_of[cargo.grip] if cargo.grip >= 0 else 0) == index:
                hand = link_frame(spec.model, cargo.grip, segment.origin) if cargo.grip >= 0 else _HERE
                _add_object(body, links, cargo, own, hand * Pose(cargo.grasp[:3], cargo.grasp[3:]))

    add(0, holder, grasp)


def _fit_joint(client: Client, number: int, index: int, link: _Link, substep: float) -> None:
    joint, inertial = link.joint, link.inertial
    assert joint is not None
    # Each joint comes with a motor that brakes it.
    client.setJointMotorControl2(number, index, client.VELOCITY_CONTROL, force=0.0)
    if math.isfinite(joint.lower) or math.isfinite(joint.upper):
        lower, upper = max(joint.lower, -_UNYIELDING), min(joint.upper, _UNYIELDING)
        client.changeDynamics(number, index, jointLowerLimit=lower, jointUpperLimit=upper, jointLimitForce=_UNYIELDING)
    if joint.damping > 0:
        inertia = inertial.share
        if joint.kind != "prismatic":
            axis = quat_rotate_vector(quat_conjugate(inertial.frame.orientation), joint.axis)
            lever = np.cross(inertial.frame.position, joint.axis)
            inertia = float(inertial.moments @ axis**2 + inertial.share * lever @ lever)
        # PyBullet damps explicitly, and so blows up if that would more than stop the joint within a substep.
        client.changeDynamics(number, index, jointDamping=min(joint.damping, link.mass * inertia / substep / 2))


def _couple_mimics(client: Client, member: Member) -> None:
    joints, number, zero = member.spec.model.movable_joints, member.body.number, (0.0, 0.0, 0.0)
    link_of = {joint.name: link for joint, link in zip(joints, member.links[1:], strict=True)}
    for joint in joints:
        if joint.mimic is not None and joint.mimic[1]:
            leader, multiplier, offset = joint.mimic
            ends = (number, link_of[joint.name], number, link_of[leader])
            gear = client.createConstraint(*ends, client.JOINT_GEAR, (1.0, 0.0, 0.0), zero, zero)
            client.changeConstraint(
                gear, gearRatio=-multiplier, relativePositionTarget=offset, erp=0.5, maxForce=_UNYIELDING
            )
