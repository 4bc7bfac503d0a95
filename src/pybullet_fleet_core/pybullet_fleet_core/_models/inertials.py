"""What only dynamics needs of a file: inertias, frictions and motors.

A file that is wrong in these is still good for a kinematic run. So nothing here raises or warns, and a value that no
body can have counts as not given.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..errors import ModelError
from ..geometry import Floats, Pose, quat_to_matrix
from .description import Inertia, Joint, Link
from .limits import MAX_VALUE, MIN_SIZE
from .markup import Element

MOMENTS = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_ROUNDING = 1.02
"""A flat body's largest moment is the sum of the other two, and files round all three."""


def number_in(element: Element | None, key: str = "") -> float:
    """The element's text or attribute as a number, or else NaN."""
    if element is not None:
        with suppress(ModelError):
            return element.numbers(1, key, bounded=False)[0]
    return math.nan


def amount_in(element: Element | None, key: str = "") -> float | None:
    """The same, if it is zero or more."""
    value = number_in(element, key)
    return min(value, MAX_VALUE) if value >= 0 else None


def pose_in(element: Element, read: Callable[[Element], Pose]) -> Pose | None:
    """What `read` makes of the element, without its notes, or None in place of its error."""
    document = replace(element.document, notes={})
    children = [replace(child, document=document, attributes=dict(child.attributes)) for child in element.children]
    with suppress(ModelError):
        return read(replace(element, document=document, children=children))
    return None


def tensor_of(inertia: Inertia | tuple[float, ...]) -> Floats:
    """The symmetric matrix."""
    xx, yy, zz, xy, xz, yz = inertia
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


def with_inertia(link: Link, frame: Pose | None, tensor: Floats) -> Link:
    """`link` with its centre of mass at `frame`, in whose axes `tensor` is."""
    if frame is None:
        return link
    link = replace(link, centre=frame.position)
    if not link.mass or not np.abs(tensor).max() <= MAX_VALUE**3:
        return link
    least, middle, most = np.linalg.eigvalsh(tensor)
    if least <= most * 1e-12 or most > (least + middle) * _ROUNDING:
        return link
    if frame.orientation != (0.0, 0.0, 0.0, 1.0):
        turn = quat_to_matrix(frame.orientation)
        tensor = turn @ tensor @ turn.T
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = tensor.tolist()
    return replace(link, inertia=(xx, yy, zz, xy, xz, yz))


def with_motor(joint: Joint, effort: float | None, damping: float | None, friction: float | None) -> Joint:
    """Files say "no limit" for an effort with 0, -1 or a huge number."""
    effort = effort if effort is not None and MIN_SIZE <= effort < MAX_VALUE else math.inf
    return replace(joint, effort=effort, damping=damping or 0.0, friction=friction or 0.0)


def surface_friction(collision: Element) -> float | None:
    """Of an SDF collision. ODE's comes first: it is what Gazebo uses, and its editor leaves Bullet's at 1."""
    friction = collision.first("surface", "friction")
    if friction is None:
        return None
    return first_given(amount_in(friction.first("ode", "mu")), amount_in(friction.first("bullet", "friction")))


def first_given(*values: float | None) -> float | None:
    """Zero is a value."""
    return next((value for value in values if value is not None), None)
