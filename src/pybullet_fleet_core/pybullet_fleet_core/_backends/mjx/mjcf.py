"""Writes MJCF: dynamic objects as trees of bodies, and a mocap body for each shape that they can meet.

The file has no actuators. A joint's ``frictionloss`` is its motor's effort, so that by itself it holds still, and
`program` sets the speed that this friction holds it to.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ..._models.description import Joint
from ...geometry import Pose
from ..dynamics.gains import DEFAULT_EFFORT
from ..dynamics.inertia import inertials_of
from ..dynamics.skeleton import link_frame, skeleton_of
from ..dynamics.specs import FOOT, Spec
from ..dynamics.traction import traction_of
from .shapes import Form, Geom, geoms_for, geoms_of

GROUND = 1 << 16
"""The bit of a mask that only the ground has, and all that is dynamic."""
_FAR = 1e9
_HARD = {"solref": "1e-9 1", "solimp": "0.999 0.999 0.001"}
"""MuJoCo raises the time constant to two substeps."""
_SIZES = {"sphere": 1, "capsule": 2, "cylinder": 2}
_HERE = Pose()


class Collider(NamedTuple):
    """A geom of a dynamic object."""

    geom: Geom
    member: int
    tree: int
    mask: int
    still: bool


class Mjcf:
    """Bodies are named ``member.segment``, and so is the joint of each. Geoms are named by their place in `colliders`.

    Attributes:
        members: The objects, each holder before its cargo.
        colliders: Their geoms. Those of the mocap bodies are numbered on from these.
    """

    def __init__(self, trees: Sequence[Spec], props: Sequence[Form]) -> None:
        self.members: list[Spec] = []
        self.colliders: list[Collider] = []
        self._meshes: dict[Form, str] = {}
        self._root = root = Element("mujoco")
        SubElement(root, "compiler", angle="radian", inertiafromgeom="false", balanceinertia="true")
        SubElement(root, "option", cone="elliptic", jacobian="dense", solver="Newton", integrator="Euler")
        default = SubElement(root, "default")
        SubElement(default, "geom", contype="0", conaffinity="0")
        SubElement(default, "joint", {key + kind: _HARD[key] for key in _HARD for kind in ("limit", "friction")})
        SubElement(default, "pair", _HARD, condim="3")
        SubElement(default, "equality", _HARD)
        self._assets, world, self._equalities = (SubElement(root, tag) for tag in ("asset", "worldbody", "equality"))
        for tree, spec in enumerate(trees):
            body = self._add_object(world, spec, tree, _HERE, still=spec.is_fixed, held=False)
            if not spec.is_fixed:
                body.insert(0, Element("freejoint", align="false"))
        for number, form in enumerate(props, start=len(self.colliders)):
            self._add_geom(SubElement(world, "body", mocap="true"), number, form, (1.0, 1.0, 1.0), _HERE)
        contact = SubElement(root, "contact")
        for first, second in self._pairs(props):
            SubElement(contact, "pair", geom1=str(first), geom2=str(second))

    def text(self, contacts: int) -> str:
        """With room for so many points of contact."""
        root = Element("mujoco")
        root.extend(self._root)
        SubElement(SubElement(root, "custom"), "numeric", name="max_contact_points", data=str(contacts))
        return tostring(root, encoding="unicode")

    def _add_object(self, holder: Element, spec: Spec, tree: int, at: Pose, *, still: bool, held: bool) -> Element:
        member, skeleton, bodies = len(self.members), skeleton_of(spec.model), list[Element]()
        self.members.append(spec)
        efforts = _efforts(spec, drives=not (still or held))
        for index, (segment, inertial) in enumerate(zip(skeleton.segments, inertials_of(spec.model), strict=True)):
            name = f"{member}.{index}"
            if segment.joint is None:
                body = SubElement(holder, "body", _placed(at), name=name)
            else:
                offset = np.subtract(segment.origin, skeleton.segments[segment.parent].origin)
                body = SubElement(bodies[segment.parent], "body", name=name, pos=_numbers(offset))
                SubElement(body, "joint", _hinged(segment.joint, efforts[index - 1]), name=name)
            mass, moments = _numbers([spec.mass * inertial.share]), _numbers(spec.mass * inertial.moments)
            SubElement(body, "inertial", _placed(inertial.frame), mass=mass, diaginertia=moments)
            bodies.append(body)
        geoms = geoms_of(spec.model)
        for geom in geoms or geoms_for(FOOT.shapes[0], 0):
            self._add_geom(bodies[geom.segment], len(self.colliders), geom.form, geom.size, geom.shape.pose)
            mask = GROUND | (geom.shape.mask & GROUND - 1 if geoms and spec.solid else 0)
            self.colliders.append(Collider(geom, member, tree, mask, still and not geom.segment))
        self._couple_mimics(member, spec.model.movable_joints)
        for cargo in spec.cargo:
            index = skeleton.segment_of[cargo.grip] if cargo.grip >= 0 else 0
            hand = link_frame(spec.model, cargo.grip, skeleton.segments[index].origin) if cargo.grip >= 0 else _HERE
            grasp = hand * Pose(cargo.grasp[:3], cargo.grasp[3:])
            self._add_object(bodies[index], cargo, tree, grasp, still=still and not index, held=True)
        return bodies[0]

    def _add_geom(self, body: Element, number: int, form: Form, size: Sequence[float], pose: Pose) -> None:
        geom = SubElement(body, "geom", _placed(pose), name=str(number), type=form.kind)
        if not form.corners:
            geom.set("size", _numbers(size[: _SIZES.get(form.kind, 3)]))
            return
        if form not in self._meshes:
            self._meshes[form] = f"hull {len(self._meshes)}"
            SubElement(self._assets, "mesh", name=self._meshes[form], vertex=_numbers(np.ravel(form.corners)))
        geom.set("mesh", self._meshes[form])

    def _couple_mimics(self, member: int, joints: Sequence[Joint]) -> None:
        names = {joint.name: f"{member}.{index}" for index, joint in enumerate(joints, start=1)}
        for joint in joints:
            if joint.mimic is not None:
                leader, multiplier, offset = joint.mimic
                ends = {"joint1": names[joint.name], "joint2": names[leader]}
                SubElement(self._equalities, "joint", ends, polycoef=_numbers([offset, multiplier, 0, 0, 0]))

    def _pairs(self, props: Sequence[Form]) -> Iterable[tuple[int, int]]:
        """Masks are left to `program`, so that they can change without compiling."""
        for (first, one), (second, other) in combinations(enumerate(self.colliders), 2):
            solid = one.geom.meets_solids and other.geom.meets_solids
            if solid and one.tree != other.tree and not (one.still and other.still):
                yield first, second
        for first, one in enumerate(self.colliders):
            for second, form in enumerate(props, start=len(self.colliders)):
                if not one.still and (one.geom.meets_planes if form.kind == "plane" else one.geom.meets_solids):
                    yield first, second


def _efforts(spec: Spec, *, drives: bool) -> list[float]:
    joints = spec.model.movable_joints
    efforts = [(each.effort if 0 < each.effort < math.inf else DEFAULT_EFFORT) - each.friction for each in joints]
    if drives:
        traction = traction_of(spec.model, spec.drive)
        for wheel, torque in zip(traction.wheels, traction.torques(spec.mass), strict=True):
            efforts[wheel.column] = torque
    # MJX leaves out the row of a joint whose friction is zero.
    return [max(effort, 1e-9) for effort in efforts]


def _hinged(joint: Joint, effort: float) -> dict[str, str]:
    attributes = {
        "type": "slide" if joint.kind == "prismatic" else "hinge",
        "axis": _numbers(joint.axis),
        "damping": _numbers([joint.damping]),
        "frictionloss": _numbers([effort]),
    }
    if math.isfinite(joint.lower) or math.isfinite(joint.upper):
        lower = max(joint.lower, -_FAR)
        attributes["range"] = _numbers([lower, max(min(joint.upper, _FAR), lower + 1e-9)])
    return attributes


def _placed(pose: Pose) -> dict[str, str]:
    return {"pos": _numbers(pose.position), "quat": _numbers(np.roll(pose.orientation, 1))}


def _numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)
