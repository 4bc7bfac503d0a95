"""Guessing where a robot that takes no commands is going. Points and directions in the plane are complex numbers."""

from dataclasses import dataclass

_AT_SPAWN = 0.1
"""Metres from its spawn waypoint within which a robot is taken to be on the graph."""


@dataclass(frozen=True)
class Lanes:
    """A navigation graph: where each vertex is, the vertices that its lanes lead to, and the vertex of each name."""

    places: list[complex]
    exits: list[list[int]]
    named: dict[str, int]


class Predictor:
    """Follows one robot from vertex to vertex.

    Args:
        reach: Metres from the next vertex within which the robot counts as having got there.
        stray: Metres from its lane beyond which the path first leads back to it. None: it never does.
    """

    def __init__(self, lanes: Lanes, spawn: int, look_ahead: int, reach: float, stray: float | None) -> None:
        self._lanes, self._spawn, self._look_ahead, self._reach, self._stray = lanes, spawn, look_ahead, reach, stray
        self._last: int | None = None
        self._next: int | None = None

    def relocate(self, position: complex) -> None:
        """After a jump, go on from the nearest vertex."""
        if self._last is not None:
            places = self._lanes.places
            usable = [vertex for vertex, exits in enumerate(self._lanes.exits) if exits] or [self._spawn]
            self._last, self._next = min(usable, key=lambda vertex: abs(places[vertex] - position)), None

    def path(self, position: complex, heading: complex) -> list[complex]:
        """The points ahead, of which there are none until the robot has been at its spawn waypoint."""
        places = self._lanes.places
        if self._last is None:
            if abs(places[self._spawn] - position) >= _AT_SPAWN:
                return []
            self._last = self._spawn
        if self._next is not None and abs(places[self._next] - position) <= self._reach:
            self._last = self._next
        vertices = self._ahead(self._last, position, heading)
        self._next = vertices[0] if vertices else None
        points = [places[vertex] for vertex in vertices]
        return self._merge(places[self._last], points[0], position) + points if points else []

    def _ahead(self, vertex: int, position: complex, heading: complex) -> list[int]:
        places, exits = self._lanes.places, self._lanes.exits
        vertices: list[int] = []
        # A robot that has turned round on a lane out of a dead end is going back there.
        turned = all(_alignment(places[other] - places[vertex], heading) <= 0 for other in exits[vertex])
        if turned and abs(places[vertex] - position) > _AT_SPAWN and _alignment(places[vertex] - position, heading) > 0:
            vertices.append(vertex)
        while len(vertices) < self._look_ahead and exits[vertex]:
            here = places[vertex]
            _, vertex = max((_alignment(places[other] - here, heading), other) for other in exits[vertex])
            heading = places[vertex] - here
            vertices.append(vertex)
        return vertices[: self._look_ahead]

    def _merge(self, start: complex, target: complex, position: complex) -> list[complex]:
        """For a robot that has strayed, the point on its lane that is as far from the target as it is."""
        if self._stray is None or start == target:
            return []
        along = (target - start) / abs(target - start)
        offset = position - target
        return [target - along * abs(offset)] if abs((offset / along).imag) > self._stray else []


def _alignment(way: complex, heading: complex) -> float:
    return (way * heading.conjugate()).real / abs(way)
