"""Which joints of a model are its driven wheels. No file says so, so its build has to tell."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry import Floats, quat_to_matrix
from .description import Joint, Link, Model, Shape
from .report import shape_bounds

_ACROSS = math.cos(math.radians(5))
"""How nearly an axle must lie along y. Files write a quarter turn as 1.57, and some wheels have camber."""
_SLACK = 0.2
"""How far a wheel may be from round, as a share of its radius."""
_AIRBORNE = 5e-4
"""A wheel that other parts hold this many metres above the floor drives nothing."""


class Wheel(NamedTuple):
    """At a speed v and a turn rate w of the robot, its joint turns at ``sign * (v - w * offset) / radius``."""

    column: int
    """An index into the model's movable joints."""
    link: int
    radius: float
    offset: float
    """The y of its middle in the model's frame: positive on the left."""
    sign: float
    """1 if a rising joint position rolls the robot toward +x, and else -1."""


_found: WeakKeyDictionary[Model, tuple[Wheel, ...]] = WeakKeyDictionary()


def wheels_of(model: Model) -> tuple[Wheel, ...]:
    """The wheels that roll it along +x, or none unless there are some on both sides.

    A wheel is round, reaches the floor, and turns without end about y. One that swivels or is steered does not count,
    nor one that only a spring would bring down to the floor.
    """
    if model not in _found:
        _found[model] = _search(model)
    return _found[model]


def _search(model: Model) -> tuple[Wheel, ...]:
    swivelling: set[int] = set()
    # For each link, the link that it is welded to. A tyre is often a link of its own on a hub.
    hubs = list(range(len(model.links)))
    for joint in model.joints:
        if joint.kind in ("revolute", "continuous") or joint.parent in swivelling:
            swivelling.add(joint.child)
        if joint.kind == "fixed" and joint.parent >= 0:
            hubs[joint.child] = hubs[joint.parent]
    axles = [
        (column, joint)
        for column, joint in enumerate(model.movable_joints)
        if _is_axle(joint) and joint.parent not in swivelling
    ]
    if len(axles) < 2:
        return ()
    boxes = [
        (hub, shape, _box(link, shape))
        for hub, link in zip(hubs, model.links, strict=True)
        for shape in link.shapes
        if shape.mask and shape.kind != "plane"
    ]
    floor = min((box[0, 2] for _, _, box in boxes), default=0.0)
    turning = {joint.child for _, joint in axles}
    feet = [foot for hub, shape, box in boxes if hub not in turning for foot in _feet(shape, box)]
    wheels = []
    for column, joint in axles:
        tyres = [box for hub, shape, box in boxes if hub == joint.child and shape.kind != "box"]
        if not tyres:
            continue
        low, high = min(tyres, key=lambda box: float(box[0, 2])).tolist()
        x, _, z = joint.origin
        radius = z - low[2]
        errors = (x - low[0] - radius, high[0] - x - radius, high[2] - z - radius)
        is_down = low[2] - floor < radius / 2 and not _is_bridged(x, low[2], feet)
        if is_down and max(map(abs, errors)) < _SLACK * radius:
            offset, sign = (low[1] + high[1]) / 2, math.copysign(1.0, joint.axis[1])
            wheels.append(Wheel(column, joint.child, round(radius, 9), round(offset, 9), sign))
    sides = {wheel.offset > 0 for wheel in wheels if abs(wheel.offset) > _SLACK * wheel.radius}
    return tuple(wheels) if len(sides) == 2 else ()


def _is_axle(joint: Joint) -> bool:
    endless = joint.kind != "prismatic" and joint.lower == -math.inf and joint.upper == math.inf
    return endless and joint.parent >= 0 and abs(joint.axis[1]) > _ACROSS


def _feet(shape: Shape, box: Floats) -> list[tuple[float, float]]:
    """The x and z of the points that a shape can stand on."""
    (back, _, z), (front, _, _) = box.tolist()
    return [(back, z), (front, z)] if shape.kind in ("box", "mesh") else [((back + front) / 2, z)]


def _is_bridged(x: float, z: float, feet: list[tuple[float, float]]) -> bool:
    """Whether the model stands on a foot behind this point and one ahead of it, and leaves it in the air."""
    z -= _AIRBORNE
    behind = min(((height - z) / (x - at) for at, height in feet if at < x), default=math.inf)
    ahead = min(((height - z) / (at - x) for at, height in feet if at > x), default=math.inf)
    return behind + ahead < 0


def _box(link: Link, shape: Shape) -> Floats:
    pose = link.pose * shape.pose
    if shape.kind == "cylinder" and abs(quat_to_matrix(pose.orientation)[1, 2]) > _ACROSS:
        # Squared up, or a slight tilt would add some of its width to its radius.
        half = np.array(shape.size)[[0, 2, 1]] / 2
        return np.array([pose.position - half, pose.position + half])
    return shape_bounds(shape, pose)
