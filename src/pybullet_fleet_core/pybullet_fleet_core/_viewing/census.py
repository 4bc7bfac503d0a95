"""What the objects of a state are, and where, in the terms of a picture. Nothing here changes the state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._backends.scene import heights_of
from .._facade.engine import Engine
from .._state.ragged import spread
from .._state.state import State, pair_rows
from .._state.table import NO_DRIVE, STATIC, Flags, Ints
from .._systems.routes import Routes, RouteSampler
from ..geometry import Floats

KINDS = ("static", "lift", "door", "dispenser", "ingestor", "movable", "cargo", "robot")
"""In the order in which they cover each other from above. A robot stays visible under its load."""
VACANT = -1
BELOW, FLOOR, HEADROOM = -0.5, 0.05, 2.0
"""Heights above a level, in metres: what ends between the first two is its floor, and what reaches between the last
two is in a robot's way. Roofs and the floor above are beyond."""
_STANDING = 0.01
"""In m/s."""


class Levels:
    """Those of the building and of the lane graphs, the lowest first. Without any there is one at z = 0."""

    def __init__(self, state: State) -> None:
        named = dict(state.site.levels)
        for roadmap in state.traffic.network.roadmaps:
            for name, elevation in roadmap.elevations.items():
                if name and all(abs(elevation - other) > -BELOW for other in named.values()):
                    named.setdefault(name, elevation)
        ordered = sorted(named.items(), key=lambda level: level[1]) or [("ground", 0.0)]
        self.names = [name for name, _ in ordered]
        self.elevations = [elevation for _, elevation in ordered]

    def at(self, heights: NDArray[Any]) -> Ints:
        """The index of the level that each height is on or above."""
        return np.searchsorted(np.add(self.elevations[1:], BELOW), heights, side="right").astype(np.int64)


def kinds_of(state: State) -> Ints:
    """For each row, an index into `KINDS`, or `VACANT`."""
    table, site, count = state.table, state.site, state.count
    kinds = np.where(table.collision_mode[:count] == STATIC, KINDS.index("static"), KINDS.index("movable"))
    carried = np.flatnonzero(table.carrier[:count] >= 0)
    # What only rides in a lift is no cargo.
    kinds[carried[~np.isin(table.carrier[carried], list(site.lifts))]] = KINDS.index("cargo")
    kinds[table.drive[:count] != NO_DRIVE] = KINDS.index("robot")
    for row, workcell in site.workcells.items():
        kinds[row] = KINDS.index(workcell.kind)
    kinds[[door.row for door in site.doors.values()]] = KINDS.index("door")
    kinds[list(site.lifts)] = KINDS.index("lift")
    kinds[table.model[:count] < 0] = VACANT
    return kinds


def heights(state: State) -> Floats:
    """For each row, how far its lowest and its highest point at rest are above its origin."""
    of_models = np.zeros((max(state.models, default=0) + 2, 2))
    for key, model in state.models.items():
        of_models[key] = heights_of(model)
    return of_models[state.table.model[: state.count]]


def is_waiting(state: State) -> Flags:
    """For each row, whether it stands because of the traffic rules, an obstacle or its stop zone."""
    table, count = state.table, state.count
    waiting: Flags = (table.waiting[:count] > 0) | table.stalled[:count] | (table.blocker[:count] >= 0)
    held = np.flatnonzero(waiting)
    waiting[held] = (table.drive[held] != NO_DRIVE) & (np.abs(table.velocity[held]).max(axis=1) < _STANDING)
    return waiting


def colliding(state: State, contacts: Ints) -> Ints:
    """The rows in the pairs `contacts`, but for scenery, whose origin says nothing of where it was hit."""
    rows = np.unique(np.concatenate(pair_rows(contacts)))
    rows = rows[rows < state.count]
    return rows.compress((state.table.model[rows] >= 0) & (state.table.collision_mode[rows] != STATIC))


def lanes_of(state: State) -> Floats:
    """Shape (n, 2, 3), with a two-way lane once, and without the rides of lifts."""
    network = state.traffic.network
    ends = np.sort(network.ends[~np.array(network.ride, dtype=bool)], axis=1)
    return network.points.take(np.unique(ends, axis=0), axis=0)


def routes_of(engine: Engine, sampler: RouteSampler) -> Routes:
    """Those that a playback has recorded, or else those of the state."""
    return sampler.sample(engine.state) if engine.routes is None else engine.routes


def time_of(engine: Engine) -> int:
    """In nanoseconds: the recording's time for a playback, and otherwise the simulation's."""
    state = engine.state
    return round(state.tick * state.settings.timestep * 1e9) if engine.player is None else engine.player.shown


class Strips:
    """Routes as lines that begin at their robots, cut where they change levels."""

    def __init__(self, state: State, routes: Routes, levels: Levels) -> None:
        # A playback's routes can be a moment older than its objects.
        here = routes.rows < state.count
        here[here] = state.table.model[routes.rows[here]] >= 0
        rows, counts = routes.rows[here], routes.counts[here]
        corners, firsts = routes.points[np.repeat(here, routes.counts)], np.cumsum(counts) - counts
        self._points = np.insert(corners, firsts, state.table.position[rows], axis=0)
        on = levels.at(self._points[:, 2])
        begins = np.diff(on, prepend=-1) != 0
        begins[firsts + np.arange(len(rows))] = True
        self._starts = np.flatnonzero(begins)
        self._counts, self._levels = np.diff(self._starts, append=len(on)), on[self._starts]
        self._rows = np.repeat(rows, counts + 1)[self._starts]

    def on(self, level: int, row: int | None = None) -> tuple[Ints, NDArray[np.float32]]:
        """The number of points in each line on a level, or in those of one robot, and the points."""
        which = (self._levels == level) & (self._counts > 1)
        if row is not None:
            which &= self._rows == row
        return self._counts[which], self._points[spread(self._starts[which], self._counts[which])[0]]
