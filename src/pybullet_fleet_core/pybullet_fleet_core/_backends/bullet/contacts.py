"""Makes one contact for each pair of objects from PyBullet's points."""

from __future__ import annotations

from collections.abc import Iterable
from struct import Struct
from typing import Any

import numpy as np

from ..._state.table import Ints
from ...geometry import Floats
from ..constants import TOLERANCE
from ..dynamics.batch import CONTACT, Records
from ..dynamics.contacts import PairContacts, Points
from .assembly import MOST_LINKS, Member
from .client import Client
from .shapes import Collider

# A point is a row of numbers: two bodies, their links, its position on the second, its normal, distance and force.
_BODIES, _LINKS, _POSITION, _NORMAL, _DISTANCE, _FORCE = slice(0, 2), slice(2, 4), slice(4, 7), slice(7, 10), 10, 11
_POINT = Struct("12d")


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
        self._pairs = PairContacts(bodies[indices], start[indices], np.array([member.bottom for member in members]))
        self._colliders = colliders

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
        normal, distance = points[:, _NORMAL], points[:, _DISTANCE]
        position = points[:, _POSITION] + normal * (distance[:, None] / 2)
        return self._pairs.reduce(Points(self._rows(points), position, normal, distance, points[:, _FORCE], times))

    def _rows(self, points: Floats) -> Ints:
        codes = (points[:, _BODIES] * MOST_LINKS + points[:, _LINKS] + 1).astype(np.int64)
        unique, back = np.unique(codes.ravel(), return_inverse=True)
        rows = np.array([self._colliders[code // MOST_LINKS][code % MOST_LINKS].row for code in unique.tolist()])
        return rows[back].reshape(-1, 2)
