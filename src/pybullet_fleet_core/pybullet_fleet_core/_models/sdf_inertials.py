"""The mass of an SDF link and how it is spread: as written, or worked out from its shapes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry import Floats, Pose, quat_to_matrix
from .description import Link, Mesh, Shape
from .inertials import MOMENTS, amount_in, number_in, pose_in, tensor_of, with_inertia
from .limits import MAX_VALUE
from .markup import Element
from .parts import mass_of
from .sdf_frames import read_pose

_DEFAULT_MOMENTS = (1.0, 1.0, 1.0, 0.0, 0.0, 0.0)
_WATER = 1000.0


def read_link(element: Element, pose: Pose, collisions: Sequence[tuple[Element, Shape]]) -> Link:
    """The link at `pose`. One without a ``<mass>`` has none, and not SDF's 1 kg, which would weigh on its carrier."""
    link = Link(element.word("name"), pose, tuple(shape for _, shape in collisions), mass_of(element))
    inertial = element.first("inertial")
    if inertial is None:
        return link
    if inertial.get("auto").lower() in ("true", "1"):
        density = amount_in(inertial.first("density")) or _WATER
        return _filled(link, [amount_in(each.first("density")) or density for each, _ in collisions])
    entries = (inertial.first("inertia", tag) for tag in MOMENTS)
    moments = tuple(number_in(at) if at else default for at, default in zip(entries, _DEFAULT_MOMENTS, strict=True))
    return with_inertia(link, pose_in(inertial, lambda at: read_pose(at)[0]), tensor_of(moments))


def _filled(link: Link, densities: list[float]) -> Link:
    """`link` with solid shapes. A mass that it has already is kept, and the densities only share it out."""
    mass, first, second = 0.0, np.zeros(3), np.zeros((3, 3))
    for shape, density in zip(link.shapes, densities, strict=True):
        volume, own_first, own_second = _mesh_moments(shape.mesh) if shape.mesh else _primitive_moments(shape)
        turn, at = quat_to_matrix(shape.pose.orientation), np.array(shape.pose.position)
        mixed = np.outer(turn @ own_first, at)
        mass += density * volume
        first += density * (turn @ own_first + volume * at)
        second += density * (turn @ own_second @ turn.T + mixed + mixed.T + volume * np.outer(at, at))
    if mass <= 0 or np.abs(centre := first / mass).max() > MAX_VALUE:
        return link
    spread = second / mass - np.outer(centre, centre)
    link = replace(link, mass=link.mass or min(mass, MAX_VALUE))
    return with_inertia(link, Pose(centre), link.mass * (np.trace(spread) * np.eye(3) - spread))


def _primitive_moments(shape: Shape) -> tuple[float, Floats, Floats]:
    """The integrals of 1, of r and of r rᵀ over the shape."""
    half = np.array(shape.size) / 2
    if shape.kind == "capsule":
        radius, reach = float(half[0]), float(half[2] - half[0])
        tube, caps = 2 * math.pi * radius**2 * reach, 4 / 3 * math.pi * radius**3
        across = (tube / 4 + caps / 5) * radius**2
        along = tube * reach**2 / 3 + caps * (radius**2 / 5 + 3 / 4 * radius * reach + reach**2)
        return tube + caps, np.zeros(3), np.diag([across, across, along])
    filled, divisors = {
        "box": (8.0, (3, 3, 3)),
        "plane": (0.0, (3, 3, 3)),
        "cylinder": (2 * math.pi, (4, 4, 3)),
    }.get(shape.kind, (4 / 3 * math.pi, (5, 5, 5)))
    volume = filled * float(half.prod())
    return volume, np.zeros(3), np.diag(volume * half**2 / divisors)


def _mesh_moments(mesh: Mesh) -> tuple[float, Floats, Floats]:
    """The same, summed over the tetrahedra between the origin and each face. Faces may all point inward."""
    corners = mesh.vertices[mesh.faces]
    volumes = np.linalg.det(corners) / 6
    volumes *= np.sign(volumes.sum())
    sums = corners.sum(axis=1)
    second = np.einsum("f,fci,fcj->ij", volumes, corners, corners) + np.einsum("f,fi,fj->ij", volumes, sums, sums)
    return float(volumes.sum()), volumes @ sums / 4, second / 20
