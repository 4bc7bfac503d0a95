"""Conveyors, as users see them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from .._models.description import Link, Model, Placement, Shape, Vector
from .._state.handling import Belt
from .._state.state import State
from .._systems.handling import belts, holding, spacing
from .._systems.handling.bulk import bulk_of
from ..errors import InvalidValueError, UnknownNameError, UnsupportedError
from ..geometry import Pose
from . import checks, spawning
from .engine import Engine
from .equipment import Equipment
from .group import lookup
from .handles import SimObject, handles
from .journal import command

_THICKNESS = 0.1
_SHORTEST = 0.01
_RUBBER = (0.25, 0.27, 0.3, 1.0)


class Conveyor(Equipment):
    """A straight belt. It carries items to its end, where they queue until they are taken or handed over."""

    __slots__ = ()

    @property
    def _record(self) -> Belt:
        return self._find(self._engine.state.handling.belts, self._body._slot)

    @property
    def start(self) -> tuple[float, float, float]:
        return self._record.start

    @property
    def end(self) -> tuple[float, float, float]:
        return self._record.end

    @property
    def feeds(self) -> Conveyor | None:
        """The conveyor that it hands its items to."""
        row = self._record.feeds
        return Conveyor(self._engine, row) if row >= 0 else None

    @property
    def items(self) -> list[SimObject]:
        """What is on it, the foremost first."""
        rows = [rider.row for rider in self._record.riders if not spacing.is_held(self._engine.state, rider)]
        return handles(self._engine, np.array(rows, dtype=np.int64))

    @property
    def ready(self) -> SimObject | None:
        """The item that rests at its end."""
        row = belts.ready(self._engine.state, self._record)
        return handles(self._engine, np.array([row]))[0] if row >= 0 else None

    @property
    def stopped(self) -> bool:
        """A fault that can be set: its items stand, and none passes between it and another conveyor."""
        return self._record.stopped

    @stopped.setter
    @command()
    def stopped(self, stopped: bool) -> None:
        self._record.stopped = checks.flag("stopped", stopped)
        belts.review(self._engine.state, self._body._slot)

    @command()
    def put(self, item: SimObject | str) -> bool:
        """Teleport an object onto its entry, keeping its orientation. False, and no change, while that is taken."""
        state, belt = self._engine.state, self._record
        row = lookup(self._engine, item)._row
        aboard = f"on {self._name!r} already" if state.handling.riding.get(row) == self._body._slot else ""
        if kind := holding.why_fixed(state, row) or aboard:
            raise UnsupportedError(f"{state.names[row]!r} is {kind}, so it cannot be put on that conveyor.")
        if spacing.entry_delay(state, belt, bulk_of(state, row).radius):
            return False
        belts.board(self._engine.backend.scene, self._body._slot, row)
        return True


def _placement(name: str, belt: Belt) -> Placement:
    """A slab under the belt. The model's origin is at the start, and its x axis is level."""
    track, length = spacing.Track.of(belt), math.dist(belt.start, belt.end)
    pose = Pose.from_euler((0, 0, 0), (0, -math.atan(track.slope), 0)) * Pose((length / 2, 0, -_THICKNESS / 2))
    slab = Shape("box", (length, belt.width, _THICKNESS), pose, color=_RUBBER)
    at = Pose.from_xyz(*belt.start, math.atan2(track.north, track.east))
    return Placement(name, Model("conveyor", (Link("belt", shapes=(slab,)),)), at, static=True)


def _point(name: str, value: ArrayLike) -> Vector:
    x, y, z = checks.array(name, value, (3,)).tolist()
    return x, y, z


def _fed_row(engine: Engine, feeds: Conveyor | str) -> int:
    state = engine.state
    if isinstance(feeds, Conveyor):
        if feeds._engine is not engine:
            raise InvalidValueError(f"{feeds.name!r} belongs to another simulation.")
        feeds._record  # noqa: B018 (raises for a removed conveyor)
        return feeds._body._slot
    rows = {state.names[row]: row for row in state.handling.belts}
    if checks.label("feeds", feeds) not in rows:
        raise UnknownNameError.among("conveyor", feeds, rows)
    return rows[feeds]


def _check_junction(state: State, name: str, belt: Belt) -> None:
    fed, fed_name = state.handling.belts[belt.feeds], state.names[belt.feeds]
    if (away := math.dist(belt.end, fed.start)) > belts.FARTHEST_FEED:
        raise InvalidValueError(
            f"{name!r} ends {away:.3g} m from the start of {fed_name!r}. "
            f"To feed it, that may be at most {belts.FARTHEST_FEED:g} m."
        )
    for row in fed.feeders:
        other = state.handling.belts[row]
        if math.dist(belt.end[:2], other.end[:2]) < (least := (belt.width + other.width) / 2) - 1e-9:
            raise InvalidValueError(
                f"{name!r} and {state.names[row]!r} both feed {fed_name!r}, so their ends must be {least:g} m apart, "
                "or the items that wait there would touch."
            )


def add_conveyor(
    engine: Engine,
    name: str,
    start: ArrayLike,
    end: ArrayLike,
    width: float,
    speed: float,
    feeds: Conveyor | str | None,
) -> Conveyor:
    name = checks.label("name", name)
    belt = Belt(
        _point("start", start), _point("end", end), checks.number("width", width), checks.number("speed", speed)
    )
    run, rise = math.dist(belt.start[:2], belt.end[:2]), abs(belt.end[2] - belt.start[2])
    if run < _SHORTEST or rise > run:
        raise InvalidValueError(
            f"A conveyor is at least {_SHORTEST} m long and slopes by at most 45 degrees, but {name!r} would run "
            f"{run:g} m and rise or fall by {rise:g} m."
        )
    state = engine.state
    if feeds is not None:
        belt.feeds = _fed_row(engine, feeds)
        _check_junction(state, name, belt)
    row = int(spawning.add_placements(engine, [_placement(name, belt)])[0])
    state.handling.belts[row] = belt
    if belt.feeds >= 0:
        state.handling.belts[belt.feeds].feeders.append(row)
    return Conveyor(engine, row)
