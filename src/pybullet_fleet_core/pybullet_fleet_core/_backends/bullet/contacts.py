"""Makes one contact for each pair of objects from PyBullet's points."""

from __future__ import annotations

from collections.abc import Iterable
from struct import Struct
from typing import Any

import numpy as np

from ..._state.table import Ints
from ...geometry import Floats, quat_to_matrix
from ..constants import TOLERANCE
from ..dynamics.batch import CONTACT, Records
from .assembly import MOST_LINKS, Member
from .client import Client
from .shapes import Collider

# A point is a row of numbers: two bodies, their links, its position on the second, its normal, distance and force.
_BODIES, _LINKS, _POSITION, _NORMAL, _DISTANCE, _FORCE = slice(0, 2), slice(2, 4), slice(4, 7), slice(7, 10), 10, 11
_POINT = Struct("12d")
_RESTS, _CLIMBS = 0.5, 0.3
"""The least upward part of a normal on which an object rests, and of one at an edge that a robot drives over."""
_OPPOSED = -0.5
"""The cosine beyond which two normals would cancel, as those of two walls of one building that squeeze a box."""
_FAINT = 1e-9
"""The weight of a point that bears no force."""


def packed(points: Iterable[tuple[Any, ...]], reach: float = 0.0) -> bytes:
    """PyBullet's points without those that are merely near. Kept as tuples, they would busy the garbage collector."""
    pack = _POINT.pack
    return b"".join(
        [
            pack(a, b, i, j, x, y, z, u, v, w, distance, force)
            for _, a, b, i, j, _, (x, y, z), (u, v, w), distance, force, _, _, _, _ in points
            if force > 0 or distance <= reach
        ]
    )


def closest_points(
    client: Client, members: list[Member], bodies: Records, colliders: dict[int, list[Collider]], margin: float
) -> bytes:
    """Those within the margin, as the bodies are now."""
    reach = margin + TOLERANCE
    pairs: set[tuple[int, int]] = set()
    for member, box in zip(members, bodies["bounds"][[member.index for member in members]], strict=True):
        own = member.body.number
        near = client.getOverlappingObjects((box[:3] - reach).tolist(), (box[3:] + reach).tolist())
        pairs.update((min(own, other), max(own, other)) for other, _ in near or () if other != own)
    points = []
    for a, b in sorted(pairs):
        # This query takes no notice of the filters.
        meet = {
            (i, j)
            for i, one in enumerate(colliders[a], start=-1)
            for j, other in enumerate(colliders[b], start=-1)
            if one.group & other.seeks or other.group & one.seeks
        }
        if meet:
            points += [point for point in client.getClosestPoints(a, b, reach) if point[3:5] in meet]
    return packed(points, reach)


class Summary:
    """For one step. `start` holds the positions that the batch had before it."""

    def __init__(self, members: list[Member], bodies: Records, start: Floats, colliders: dict[int, list[Collider]]):
        members = sorted(members, key=lambda member: member.spec.row)
        indices = [member.index for member in members]
        self._bodies, self._start, self._colliders = bodies[indices], start[indices], colliders
        self._bottoms = np.array([member.bottom for member in members])

    def of_solver(self, substeps: list[bytes]) -> Records:
        counts = [len(each) // _POINT.size for each in substeps]
        contacts = self._reduce(b"".join(substeps), np.repeat(np.arange(len(counts)) / len(counts), counts))
        contacts["force"] /= len(counts)
        return contacts

    def of_closest(self, points: bytes, solved: Records) -> Records:
        """With the forces of `solved`."""
        contacts = self._reduce(points, np.ones(len(points) // _POINT.size))
        key = ["first", "second", "support"]
        forces = dict(zip(solved[key].tolist(), solved["force"].tolist(), strict=True))
        contacts["force"] = [forces.get(pair, 0.0) for pair in contacts[key].tolist()]
        return contacts

    def _reduce(self, data: bytes, times: Floats) -> Records:
        """`times` are the fractions of the step at which the points were found."""
        if not data:
            return np.zeros(0, CONTACT)
        points = np.frombuffer(data).reshape(len(times), -1)
        first, second, sign = self._pairs(points)
        normal, distance = points[:, _NORMAL], points[:, _DISTANCE]
        position = points[:, _POSITION] + normal * (distance[:, None] / 2)
        normal, support = normal * sign[:, None], second < 0
        if len(some := np.flatnonzero(~support)):
            upper = np.where(normal[some, 2] > 0, first[some], second[some])
            support[some] = self._supports(upper, position[some], np.abs(normal[some, 2]), times[some])
        keys = (first << 32 | second + 1) << 1 | support
        keys, heads, group = np.unique(keys, return_index=True, return_inverse=True)

        def total(values: Floats) -> Floats:
            return np.column_stack([np.bincount(group, column) for column in values.T])

        weight, strongest, nearest = points[:, _FORCE] + _FAINT, np.zeros(len(keys)), np.full(len(keys), np.inf)
        np.maximum.at(strongest, group, weight)
        np.minimum.at(nearest, group, distance)
        leads = np.flatnonzero(weight == strongest[group])
        heads[group[leads]] = leads
        alike = np.einsum("ij,ij->i", normal, normal[heads][group]) > _OPPOSED
        weight *= alike
        direction = total(normal * weight[:, None])
        contacts = np.zeros(len(keys), CONTACT)
        contacts["first"], contacts["second"], contacts["support"] = first[heads], second[heads], support[heads]
        contacts["position"] = total(position * weight[:, None]) / total(weight[:, None])
        contacts["normal"], contacts["distance"] = direction / np.linalg.norm(direction, axis=1)[:, None], nearest
        contacts["force"] = np.linalg.norm(total(normal * (points[:, _FORCE] * alike)[:, None]), axis=1)
        # Of a robot at the wall of a building on whose floor it stands, the wall counts.
        return contacts.compress(np.diff(keys >> 1, prepend=-1) != 0)

    def _pairs(self, points: Floats) -> tuple[Ints, Ints, Floats]:
        """The lower dynamic row of each point, the other row, and -1 where PyBullet has them the other way round."""
        codes = (points[:, _BODIES] * MOST_LINKS + points[:, _LINKS] + 1).astype(np.int64)
        unique, back = np.unique(codes.ravel(), return_inverse=True)
        rows = np.array([self._colliders[code // MOST_LINKS][code % MOST_LINKS].row for code in unique.tolist()])
        ranks = np.where(np.isin(rows, self._bodies["row"]), rows, np.inf)
        a, b = back[::2], back[1::2]
        swap = ranks[b] < ranks[a]
        return rows[np.where(swap, b, a)], rows[np.where(swap, a, b)], np.where(swap, -1.0, 1.0)

    def _supports(self, upper: Ints, position: Floats, upward: Floats, times: Floats) -> Any:
        """Whether the `upper` row of each point only stands on the other."""
        bodies = self._bodies
        index = np.searchsorted(bodies["row"], upper).clip(max=len(bodies) - 1)
        start, end = self._start[index], bodies["pose"][index, :3]
        # In the robot's own frame, so that a slope is floor too.
        up = quat_to_matrix(bodies["pose"][:, 3:])[index, :, 2]
        height = ((position - start - (end - start) * times[:, None]) * up).sum(axis=1) - self._bottoms[index]
        low = (upward > _CLIMBS) & (height <= np.maximum(bodies["step_height"][index], 0.005))
        return (bodies["row"][index] == upper) & np.where(bodies["drive"][index] != 0, low, upward > _RESTS)
