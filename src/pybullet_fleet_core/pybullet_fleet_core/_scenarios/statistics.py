"""What a run measures about itself, in memory that does not grow with time."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._backends.constants import STATIONARY
from .._facade.simulation import Simulation
from .._reports.results import STATES, Incident, Sample
from .._state.state import State, pair_rows
from .._state.table import FOLLOW_PATH, Flags, Ints
from .._state.typed import decode, encode_bulk
from ..geometry import Floats
from .crew import Crew, Step

DRIVING, WAITING, WORKING, CHARGING, IDLE, DOWN = range(6)
"""In the order of the fields of `Times`."""
SHORTEST, BINS_PER_DOUBLING = 0.1, 32
"""Latencies are counted in bins about 2% wide."""
MAP_CELL = 0.35
_INCIDENTS = 20
_SAMPLES = 240
_FIRST_SPAN = 5
_ARRAYS = ("counts", "recent", "latest", "lasted", "odometers", "charges", "wait_cells", "wait_counts")
_SHIFTS, _MIDDLE = np.array([39, 15, 0]), 1 << np.array([23, 23, 14])
"""How x, y and z of a cell share the bits of its key."""


@dataclass(slots=True)
class Tally:
    """Snapshots store it by field name, so none may be renamed."""

    samples: int = 0
    latencies: dict[int, int] = field(default_factory=dict)
    """By bin."""
    latency_sum: float = 0.0
    latency_max: float = 0.0
    series: list[Sample] = field(default_factory=list)
    span: int = _FIRST_SPAN
    """The samples that one entry of `series` is the mean of. It doubles whenever that is full."""
    collisions: list[Incident] = field(default_factory=list)
    collisions_seen: int = 0
    deadlocks: list[Incident] = field(default_factory=list)
    deadlocks_seen: int = 0


def _merged(first: Sample, second: Sample) -> Sample:
    means = ((getattr(first, name) + getattr(second, name)) / 2 for name in STATES)
    return Sample(second.time_s, second.orders_done, second.orders_waiting, *means)


class Statistics:
    """Every robot's state is sampled about once a second."""

    def __init__(self, state: State, crew: Crew) -> None:
        self._state, self._crew, self.tally = state, crew, Tally()
        self.counts = np.zeros((len(crew.rows), len(STATES)), dtype=np.int64)
        """Samples by robot and state."""
        self.recent = np.zeros(len(STATES), dtype=np.int64)
        """Samples by state since the last entry of the series."""
        self.latest, self.lasted = np.full(len(crew.rows), IDLE), np.zeros(len(crew.rows), dtype=np.int64)
        """By robot, its state in the last sample, and in how many samples in a row it has had that."""
        self.odometers, self.charges = np.zeros(len(crew.rows)), state.table.charge[crew.rows]
        self.wait_cells, self.wait_counts = np.zeros((2, 0), dtype=np.int64)
        """The sorted keys of the cells in which robots have waited, and the samples in each."""

    def save(self) -> dict[str, Any]:
        return {"tally": encode_bulk(Tally, self.tally), **{name: getattr(self, name) for name in _ARRAYS}}

    def load(self, saved: dict[str, Any]) -> None:
        self.tally = decode(Tally, saved["tally"])
        for name in _ARRAYS:
            like = getattr(self, name)
            shape = (len(saved["wait_cells"]),) if name.startswith("wait") else like.shape
            if (saved[name].dtype, saved[name].shape) != (like.dtype, shape):
                raise ValueError(f"{name} has type {saved[name].dtype} and shape {saved[name].shape}")
            setattr(self, name, saved[name])

    def period(self, time: float) -> float:
        """The seconds that one sample stands for."""
        return time / max(self.tally.samples, 1)

    def add_latency(self, seconds: float) -> None:
        tally = self.tally
        index = int(math.log2(max(seconds / SHORTEST, 1.0)) * BINS_PER_DOUBLING)
        tally.latencies[index] = tally.latencies.get(index, 0) + 1
        tally.latency_sum += seconds
        tally.latency_max = max(tally.latency_max, seconds)

    def sample(self, time: float, done: int, waiting: int) -> None:
        state, table, crew, tally = self._state, self._state.table, self._crew, self.tally
        rows, present = crew.rows, crew.present()
        queued = np.zeros(state.count, dtype=np.bool_)
        queued[np.fromiter(state.queues, np.int64, len(state.queues))] = True
        charges = table.charge[rows]
        states = np.where(queued[rows], WORKING, IDLE)
        states[table.control[rows] == FOLLOW_PATH] = DRIVING
        held = (table.waiting[rows] != 0) | (table.blocker[rows] >= 0) | (crew.steps == Step.HAND_OVER.value)
        states[held | ((crew.steps > Step.PARK.value) & (crew.steps != Step.OFF.value) & ~queued[rows])] = WAITING
        states[(states == IDLE) & (crew.steps == Step.REST.value) & (crew.low() | crew.held_back())] = WAITING
        states[crew.down()] = DOWN
        states[charges > self.charges] = CHARGING
        states[self._moving()] = DRIVING
        self.charges = charges
        self.latest, self.lasted = states, np.where(states == self.latest, self.lasted + 1, 1)
        self.odometers[present] = table.odometer[rows[present]]
        self.counts[present, states[present]] += 1
        self.recent += np.bincount(states[present], minlength=len(STATES))
        self._map(rows[present & (states == WAITING)])
        tally.samples += 1
        if tally.samples % tally.span == 0:
            tally.series.append(Sample(time, done, waiting, *(self.recent / tally.span).tolist()))
            self.recent[:] = 0
            if len(tally.series) == _SAMPLES:
                tally.series, tally.span = list(map(_merged, tally.series[::2], tally.series[1::2])), 2 * tally.span

    def _dynamic(self) -> Flags:
        flags = np.zeros(self._state.count, dtype=np.bool_)
        flags[list(self._state.physics.bodies)] = True
        return flags[self._crew.rows] & self._crew.present()

    def distances(self) -> Floats:
        """By robot."""
        return np.where(self._crew.present(), self._state.table.odometer[self._crew.rows], self.odometers)

    def _moving(self) -> Flags:
        table, rows = self._state.table, self._crew.rows
        flags: Flags = table.velocity[rows].any(axis=1) | (table.yaw_rate[rows] != 0)
        if self._state.physics.bodies:
            # A dynamic body is never quite still.
            speeds = np.maximum(np.linalg.norm(table.velocity[rows], axis=1), np.abs(table.yaw_rate[rows]))
            flags &= (speeds > STATIONARY) | ~self._dynamic()
        return flags

    def _map(self, rows: Ints) -> None:
        if not len(rows):
            return
        keys = cell_keys(self._state.table.position[rows])
        index = self.wait_cells.searchsorted(keys)
        known = self.wait_cells.take(index, mode="clip") == keys if len(self.wait_cells) else index < 0
        if not known.all():
            new = np.unique(keys[~known])
            before = self.wait_cells.searchsorted(new)
            self.wait_cells = np.insert(self.wait_cells, before, new)
            self.wait_counts = np.insert(self.wait_counts, before, 0)
            index = self.wait_cells.searchsorted(keys)
        np.add.at(self.wait_counts, index, 1)

    def watch(self, sim: Simulation) -> None:
        """Note the collisions and deadlocks that began in the last step."""
        tally, collisions, deadlocks = self.tally, self._state.collision_count, sim.traffic.deadlock_count
        if collisions != tally.collisions_seen:
            tally.collisions, tally.collisions_seen = self.collisions(sim), collisions
        if deadlocks != tally.deadlocks_seen:
            tally.deadlocks, tally.deadlocks_seen = self.deadlocks(sim), deadlocks

    def collisions(self, sim: Simulation) -> list[Incident]:
        """The first collision of each of the first pairs."""
        state, found = self._state, {each.names: each for each in self.tally.collisions}
        if state.collision_count != self.tally.collisions_seen and len(found) < _INCIDENTS:
            for pair in zip(*(rows.tolist() for rows in pair_rows(state.contacts)), strict=True):
                # A wall's origin can be anywhere.
                x, y, z = state.table.position[max(pair, key=state.table.drive.item)].tolist()
                names = tuple(sorted(state.names[row] for row in pair))
                found.setdefault(names, Incident(round(sim.time, 9), names, (x, y, z)))
        return list(found.values())[:_INCIDENTS]

    def deadlocks(self, sim: Simulation) -> list[Incident]:
        """Likewise for each set of robots."""
        found = {each.names: each for each in self.tally.deadlocks}
        if sim.traffic.deadlock_count != self.tally.deadlocks_seen and len(found) < _INCIDENTS:
            for deadlock in sim.traffic.deadlocks:
                names = tuple(sorted({name for wait in deadlock.waits for name in (wait.robot, wait.waits_for)}))
                x, y, z = map(float, deadlock.waits[0].position)
                found.setdefault(names, Incident(round(sim.time, 9), names, (x, y, z), str(deadlock)))
        return list(found.values())[:_INCIDENTS]


def cell_keys(positions: Floats) -> Ints:
    """One number for the cell of the map that each position is in."""
    cells = np.clip(np.rint(positions / MAP_CELL).astype(np.int64) + _MIDDLE, 0, 2 * _MIDDLE - 1)
    keys: Ints = (cells << _SHIFTS).sum(axis=1)
    return keys


def cell_centres(keys: Ints) -> Floats:
    centres: Floats = (((keys[:, None] >> _SHIFTS) & (2 * _MIDDLE - 1)) - _MIDDLE) * MAP_CELL
    return centres
