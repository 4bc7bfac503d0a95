"""Makes one contact for each pair of objects from PyBullet's points."""

from __future__ import annotations

from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from ..._state.table import Ints
from ...geometry import Floats, quat_to_matrix
from ..constants import TOLERANCE
from ..dynamics.batch import CONTACT, Records
from .assembly import MOST_LINKS, Member
from .client import Client
from .shapes import Collider

Point = tuple[Any, ...]
"""As PyBullet gives it."""
_BODY_A, _BODY_B, _LINK_A, _LINK_B, _ON_A, _ON_B, _NORMAL, _DISTANCE, _FORCE = range(1, 10)
_RESTS, _CLIMBS = 0.5, 0.3
"""The least upward part of a normal on which an object rests, and of one at an edge that a robot drives over."""
_OPPOSED = -0.5
"""The cosine beyond which two normals would cancel, as those of two walls of one building that squeeze a box."""
_FAINT = 1e-9
"""The weight of a point that bears no force."""


def closest_points(
    client: Client, members: list[Member], bodies: Records, colliders: dict[int, list[Collider]], margin: float
) -> list[Point]:
    """Those within the margin, as the bodies are now."""
    reach, pairs = margin + TOLERANCE, set()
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
            points += [point for point in client.getClosestPoints(a, b, reach) if point[_LINK_A:_ON_A] in meet]
    return points


class Summary:
    """For one step. `start` holds the positions that the batch had before it."""

    def __init__(self, members: list[Member], bodies: Records, start: Floats, colliders: dict[int, list[Collider]]):
        members = sorted(members, key=lambda member: member.spec.row)
        indices = [member.index for member in members]
        self._bodies, self._start, self._colliders = bodies[indices], start[indices], colliders
        self._bottoms = np.array([member.bottom for member in members])

    def of_solver(self, substeps: list[tuple[Point, ...]]) -> Records:
        points = list(chain.from_iterable(substeps))
        times = np.repeat(np.arange(len(substeps)) / len(substeps), [len(each) for each in substeps])
        force, distance = _column(points, _FORCE) / len(substeps), _column(points, _DISTANCE)
        # The solver also keeps points that are merely near.
        return self._reduce(points, times, force, distance, np.flatnonzero((force > 0) | (distance <= 0)))

    def of_closest(self, points: list[Point], solved: Records) -> Records:
        """With the forces of `solved`."""
        count = len(points)
        contacts = self._reduce(points, np.ones(count), np.zeros(count), _column(points, _DISTANCE), np.arange(count))
        key = ["first", "second", "support"]
        forces = dict(zip(solved[key].tolist(), solved["force"].tolist(), strict=True))
        contacts["force"] = [forces.get(pair, 0.0) for pair in contacts[key].tolist()]
        return contacts

    def _reduce(self, points: list[Point], times: Floats, force: Floats, distance: Floats, keep: Ints) -> Records:
        if not len(keep):
            return np.zeros(0, CONTACT)
        points, times, force, distance = [points[i] for i in keep.tolist()], times[keep], force[keep], distance[keep]
        a, b = self._rows(points, _BODY_A, _LINK_A), self._rows(points, _BODY_B, _LINK_B)
        rows = self._bodies["row"]
        swap = ~np.isin(a, rows) | (np.isin(b, rows) & (b < a))
        first, second = np.where(swap, b, a), np.where(swap, a, b)
        normal = _vectors(points, _NORMAL)
        position = _vectors(points, _ON_B) + normal * distance[:, None] / 2
        normal[swap] *= -1
        upper = np.where(normal[:, 2] > 0, first, second)
        support = (second < 0) | self._supports(upper, position, np.abs(normal[:, 2]), times)
        # Each pair starts with its strongest point, among those that are no support if it has any such.
        order = np.lexsort((distance, -force, support, second, first))
        new = np.concatenate([[True], (np.diff(first[order]) != 0) | (np.diff(second[order]) != 0)])
        starts = np.flatnonzero(new)
        heads = order[starts]
        head = heads[np.cumsum(new) - 1]
        normal, alike = normal[order], support[order] == support[head]
        alike &= (normal * normal[starts][np.cumsum(new) - 1]).sum(axis=1) > _OPPOSED
        force = force[order] * alike
        weight = (force + _FAINT * alike)[:, None]
        direction = np.add.reduceat(normal * weight, starts)
        contacts = np.zeros(len(starts), CONTACT)
        contacts["first"], contacts["second"], contacts["support"] = first[heads], second[heads], support[heads]
        contacts["position"] = np.add.reduceat(position[order] * weight, starts) / np.add.reduceat(weight, starts)
        contacts["normal"] = direction / np.linalg.norm(direction, axis=1, keepdims=True)
        contacts["force"] = np.linalg.norm(np.add.reduceat(normal * force[:, None], starts), axis=1)
        contacts["distance"] = np.minimum.reduceat(np.where(alike, distance[order], np.inf), starts)
        return contacts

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

    def _rows(self, points: list[Point], body: int, link: int) -> Ints:
        codes = (_column(points, body) * MOST_LINKS + _column(points, link) + 1).astype(np.int64)
        unique, back = np.unique(codes, return_inverse=True)
        rows = [self._colliders[code // MOST_LINKS][code % MOST_LINKS].row for code in unique.tolist()]
        return np.array(rows, dtype=np.int64)[back]


def _column(points: list[Point], field: int) -> Floats:
    return np.fromiter(map(itemgetter(field), points), np.float64, len(points))


def _vectors(points: list[Point], field: int) -> Floats:
    return np.fromiter(chain.from_iterable(map(itemgetter(field), points)), np.float64, 3 * len(points)).reshape(-1, 3)
