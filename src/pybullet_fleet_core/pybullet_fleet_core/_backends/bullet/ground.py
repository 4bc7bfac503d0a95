"""The endless floor that catches dynamic bodies.

Many worlds have a floor of their own at the same height. A body on both would get the friction of either, so for one
that has such a floor under it the ground lies a little lower.
"""

from __future__ import annotations

from ...geometry import Floats, Pose
from .assembly import Assembly
from .client import Client
from .props import add_standing
from .shapes import GROUND_PLANE, GROUND_SLAB, Collider, Shapes

_LOWER = 0.002
"""In metres: more than a box rattles on a mesh."""
_UPPER_BITS, _SHIFT = GROUND_PLANE | GROUND_SLAB, 2
_LOWER_BITS = _UPPER_BITS << _SHIFT


class Ground:
    def __init__(self, client: Client, shapes: Shapes, colliders: dict[int, list[Collider]]) -> None:
        self._client, self._shapes, self._colliders = client, shapes, colliders
        self._height: float | None = None
        self.numbers: list[int] = []
        self._floored: set[Assembly] = set()

    def lay(self, height: float | None) -> None:
        if height == self._height:
            return
        client, shapes, self._height = self._client, self._shapes, height
        while self.numbers:
            client.removeBody(number := self.numbers.pop())
            del self._colliders[number]
        if height is None:
            return
        for shape, pose, group in (shapes.plane, Pose(), GROUND_PLANE), (shapes.slab, shapes.under_slab, GROUND_SLAB):
            for level, bit in (height, group), (height - _LOWER, group << _SHIFT):
                self.numbers.append(number := add_standing(client, shape, Collider(-1, bit), 1.0, rigid=False))
                self._colliders[number] = [Collider(-1, bit)]
                client.resetBasePositionAndOrientation(number, (0.0, 0.0, level + pose.position[2]), pose.orientation)

    def give_way(self, bodies: list[Assembly], positions: Floats) -> None:
        """Settle which of the two levels each body meets in this step. `positions` are the batch's."""
        if self._height is None:
            return
        client, top, bottom = self._client, self._height + _LOWER / 2, self._height - _LOWER / 2
        floored: set[Assembly] = set()
        size = client.MAX_RAY_INTERSECTION_BATCH_SIZE - 1
        for start in range(0, len(bodies), size):
            some = bodies[start : start + size]
            places = positions[[body.members[0].index for body in some], :2].tolist()
            hits = client.rayTestBatch([(x, y, top) for x, y in places], [(x, y, bottom) for x, y in places])
            floored.update(body for body, hit in zip(some, hits, strict=True) if hit[0] >= 0)
        for body in bodies if floored != self._floored else ():
            if (body in floored) != (body in self._floored):
                self._switch(body.number)
        self._floored = floored

    def _switch(self, number: int) -> None:
        colliders = self._colliders[number]
        for index, (row, group, old) in enumerate(colliders):
            seeks = old & ~(_UPPER_BITS | _LOWER_BITS) | (old & _UPPER_BITS) << _SHIFT | (old & _LOWER_BITS) >> _SHIFT
            colliders[index] = Collider(row, group, seeks)
            self._client.setCollisionFilterGroupMask(number, index - 1, group, seeks)
