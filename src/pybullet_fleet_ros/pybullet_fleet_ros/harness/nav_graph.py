"""The lanes of one fleet, read from an Open-RMF navigation graph."""

import heapq
import itertools
import math
from pathlib import Path
from typing import NamedTuple

import yaml


class Place(NamedTuple):
    """A vertex. `lift` names the lift in whose cabin it lies."""

    level: str
    x: float
    y: float
    name: str = ""
    lift: str = ""

    def distance(self, x: float, y: float) -> float:
        return math.hypot(self.x - x, self.y - y)


class Lane(NamedTuple):
    """One direction of a lane, or a ride in a lift if its ends are on two levels."""

    start: Place
    end: Place
    door: str = ""

    @property
    def heading(self) -> float:
        return math.atan2(self.end.y - self.start.y, self.end.x - self.start.x)

    @property
    def is_ride(self) -> bool:
        return self.start.level != self.end.level


class NavGraph:
    """All levels of a file in a world's ``nav_graphs``, joined by their lifts.

    Attributes:
        lanes: The lanes that leave each place.
    """

    def __init__(self, path: Path) -> None:
        self.lanes: dict[Place, list[Lane]] = {}
        for level, graph in yaml.safe_load(path.read_text())["levels"].items():
            places = [
                Place(level, x, y, tags.get("name", ""), tags.get("lift", "")) for x, y, tags in graph["vertices"]
            ]
            self.lanes.update({place: [] for place in places})
            for start, end, tags in graph["lanes"]:
                self.lanes[places[start]].append(Lane(places[start], places[end], tags.get("door_name", "")))
        for start, end in itertools.permutations([place for place in self.lanes if place.lift], 2):
            if start.lift == end.lift and start.level != end.level:
                self.lanes[start].append(Lane(start, end))

    def named(self, name: str) -> Place:
        return {place.name: place for place in self.lanes}[name]

    def nearest(self, level: str, x: float, y: float) -> Place:
        return min((place for place in self.lanes if place.level == level), key=lambda place: place.distance(x, y))

    def route(self, start: Place, goal: Place) -> list[Lane]:
        """The shortest way, with a ride counted as one metre."""
        frontier: list[tuple[float, Place, list[Lane]]] = [(0.0, start, [])]
        reached = set()
        while frontier:
            length, place, lanes = heapq.heappop(frontier)
            if place == goal:
                return lanes
            if place not in reached:
                reached.add(place)
                for lane in self.lanes[place]:
                    step = 1.0 if lane.is_ride else lane.end.distance(place.x, place.y)
                    heapq.heappush(frontier, (length + step, lane.end, [*lanes, lane]))
        raise LookupError(f"No lanes lead from {start} to {goal}.")
