"""Where items are on a conveyor, and how they keep their distance. Lengths and speeds are as seen from above."""

import math
from typing import NamedTuple

from ..._backends.constants import REACHED
from ..._models.description import Vector
from ..._state.handling import Belt, Rider
from ..._state.state import State
from .bulk import foot_of

GAP = 0.1
"""Between the circles around two items."""
_HOVER = 0.002
"""Items ride this far above the belt, which would otherwise be in their way where it begins to climb."""
_STEPS_LOST = 2
"""An item halts where it joins a belt, which can cost it this many steps."""


class Track(NamedTuple):
    start: Vector
    east: float
    north: float
    slope: float
    length: float
    speed: float

    @staticmethod
    def of(belt: Belt) -> "Track":
        x, y, z = (end - start for start, end in zip(belt.start, belt.end, strict=True))
        length = math.hypot(x, y)
        return Track(belt.start, x / length, y / length, z / length, length, belt.speed * length / math.hypot(x, y, z))

    def entry(self, radius: float) -> float:
        """Where an item is just wholly on the belt."""
        return min(radius, self.length / 2)

    def exit(self, radius: float) -> float:
        return self.length - self.entry(radius)

    def point(self, state: State, along: float, radius: float) -> Vector:
        """Where an item's foot is. It stays upright, so on a slope it rests on its edge."""
        (x, y, z), hover = self.start, _HOVER + state.settings.collision_margin + radius * abs(self.slope)
        return x + along * self.east, y + along * self.north, z + along * self.slope + hover

    def along(self, point: Vector) -> float:
        return (point[0] - self.start[0]) * self.east + (point[1] - self.start[1]) * self.north

    def near(self, point: Vector, distance: float) -> tuple[float, float]:
        """The stretch that is within `distance` of a point. If there is none, it is infinity to minus infinity."""
        aside = (point[1] - self.start[1]) * self.east - (point[0] - self.start[0]) * self.north
        if abs(aside) >= distance:
            return math.inf, -math.inf
        half = math.sqrt(distance**2 - aside**2)
        return self.along(point) - half, self.along(point) + half


def is_held(state: State, rider: Rider) -> bool:
    return bool(state.table.carrier.item(rider.row) >= 0)


def is_joining(state: State, rider: Rider) -> bool:
    """Whether it is still on its way over from another conveyor."""
    return bool(state.waypoints.count.item(rider.row) > 1)


def _place(state: State, track: Track, rider: Rider) -> Vector:
    if is_held(state, rider):
        return track.point(state, rider.slot, rider.radius)
    return foot_of(state, rider.row, rider.foot)


def progress(state: State, track: Track, rider: Rider) -> float:
    """How far along it is. For one that is joining, that is its entry less the way that it still has to go there."""
    place = _place(state, track, rider)
    if not is_joining(state, rider):
        return track.along(place)
    entry = track.entry(rider.radius)
    return entry - math.dist(place[:2], track.point(state, entry, rider.radius)[:2])


def _time_to_pass(state: State, belt: Belt, track: Track, rider: Rider, mark: float) -> float:
    """Seconds until it is at or beyond `mark`. Infinite if something else has to happen first."""
    way = mark - progress(state, track, rider)
    if way <= REACHED:
        return 0.0
    return math.inf if belt.stopped or rider.slot < mark - REACHED else way / track.speed


def entry_delay(state: State, belt: Belt, radius: float, source: Vector | None = None) -> float:
    """Seconds until an item can be put on the entry, or can set off for it from `source` on another conveyor."""
    track = Track.of(belt)
    entry = track.entry(radius)
    point = track.point(state, entry, radius)
    if source is None:
        for feeder in map(state.handling.belts.__getitem__, belt.feeders):
            for head in feeder.riders[:1]:
                if math.dist(_place(state, Track.of(feeder), head)[:2], point[:2]) < radius + head.radius:
                    return math.inf
    if not belt.riders:
        return 0.0
    last = belt.riders[-1]
    mark = entry + radius + last.radius + GAP
    if last.slot < mark - REACHED:
        return math.inf
    if source is not None:
        # Both move at this belt's speed from then on, so the way over counts toward the distance between them.
        lead = math.dist(source[:2], point[:2]) - _STEPS_LOST * track.speed * state.settings.timestep
        mark = max(mark - max(lead, 0.0), track.entry(last.radius))
    return _time_to_pass(state, belt, track, last, mark)


def outlet(state: State, belt: Belt, track: Track) -> tuple[float, float]:
    """How far the foremost item may go, given the last one on the conveyor that this one feeds.

    Also the seconds after which it may go farther, which are infinite if something else has to happen first.
    """
    head, fed = belt.riders[0], state.handling.belts.get(belt.feeds)
    end = track.exit(head.radius)
    if fed is None or not fed.riders:
        return end, math.inf
    last, onward = fed.riders[-1], Track.of(fed)
    apart = head.radius + last.radius + GAP
    safe = track.near(_place(state, onward, last), apart)[0]
    if safe >= end - REACHED:
        return end, math.inf
    clear = max(onward.near(track.point(state, end, head.radius), apart)[1], onward.entry(last.radius))
    if not (until_clear := _time_to_pass(state, fed, onward, last, clear)):
        return end, math.inf
    until_clear += _STEPS_LOST * state.settings.timestep
    along = progress(state, track, head)
    if until_clear <= (end - along) / track.speed:
        return end, math.inf
    return safe, until_clear - (end - max(safe, along)) / track.speed
