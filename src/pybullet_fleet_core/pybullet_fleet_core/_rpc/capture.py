"""One moment of a simulation as arrays, and its ``State`` message: in full, or as a delta. An id is a row."""

import weakref
from functools import cached_property
from typing import Any

import numpy as np

from .._facade.simulation import Simulation
from .._scenarios.running import Run
from .._state.table import Flags, Ints
from .schema import field, packed, pb, sendable

_COLUMNS = (
    ("positions", slice(0, 3), "<f8"),
    ("orientations", slice(3, 7), "<f8"),
    ("velocities", slice(7, 11), "<f8"),
    ("charges", slice(11, 12), "<f8"),
    ("carriers", slice(12, 13), "<i4"),
    ("blockers", slice(13, 14), "<i4"),
    ("busy", slice(14, 15), "?"),
    ("stalled", slice(15, 16), "?"),
)


def run_of(sim: Simulation) -> Run | None:
    """A playback's frames hold nothing of its scenario."""
    return Run.of(sim) if sim._engine.player is None else None


class Roster:
    """What changes only when objects come or go."""

    def __init__(self, sim: Simulation) -> None:
        state = sim._engine.state
        self._state, self._version, keys = weakref.ref(state), state.roster_version, state.table.model[: state.count]
        models = np.full(max(state.models, default=0) + 2, "", dtype=object)
        for key, model in state.models.items():
            models[key] = sendable(model.name)
        self.live: Flags = keys >= 0
        self.names, self.models = np.array(state.names, dtype=object), models[keys]
        self.robots = state.is_robot(np.arange(state.count))
        self.doors, self.lifts, self.conveyors = sim.site.doors, sim.site.lifts, sim.site.conveyors

    def is_current(self, sim: Simulation) -> bool:
        return self._state() is sim._engine.state and self._version == sim._engine.state.roster_version

    def shared_with(self, old: "Roster") -> Ints:
        """The rows that hold the same object in both."""
        both = slice(min(len(self.live), len(old.live)))
        same = (self.names[both] == old.names[both]) & (self.models[both] == old.models[both])
        return np.flatnonzero(same & self.live[both] & (self.robots[both] == old.robots[both]))

    def encoded(self, rows: Ints) -> bytes:
        texts = pb.Roster(names=self.names[rows].tolist(), models=self.models[rows].tolist()).SerializeToString()
        numbers = packed(pb.Roster, "ids", rows, "<u4") + packed(pb.Roster, "is_robot", self.robots[rows], "?")
        return field(pb.State, "roster", numbers + texts)


class Capture:
    """Made on the simulation's thread. It shares nothing with the state that changes, so any thread can encode it."""

    def __init__(self, sim: Simulation, paused: bool, before: "Capture | None" = None) -> None:
        state, table = sim._engine.state, sim._engine.state.table
        self._roster: Roster = before._roster if before and before._roster.is_current(sim) else Roster(sim)
        rows, busy = slice(state.count), np.zeros(state.count)
        if sim._engine.player is None:
            busy[np.fromiter(state.queues, np.int64, len(state.queues))] = 1
        charges = np.where(table.battery[rows, 0] > 0, table.charge[rows], -1.0)
        motion = table.position[rows], table.orientation[rows], table.velocity[rows], table.yaw_rate[rows]
        self._values = np.column_stack(
            [*motion, charges, table.carrier[rows], table.blocker[rows], busy, table.stalled[rows]]
        )
        self._equipment = _equipment(self._roster)
        run = run_of(sim)
        clock, orders = {"tick": sim.tick, "time": sim.time, "paused": paused}, vars(run.orders) if run else None
        self._head: bytes = pb.State(clock=clock, orders=orders).SerializeToString()

    @cached_property
    def full(self) -> bytes:
        rows, flag = np.flatnonzero(self._roster.live), pb.State(full=True).SerializeToString()
        return b"".join((flag, self._head, self._roster.encoded(rows), self._objects(rows), self._equipment))

    def since(self, old: "Capture") -> bytes | None:
        """None if nothing has changed."""
        parts = [self._equipment] if self._equipment != old._equipment else []
        if self._roster is old._roster:
            changed = (self._values != old._values).any(axis=1) & self._roster.live
        else:
            kept, changed, gone = (
                self._roster.shared_with(old._roster),
                self._roster.live.copy(),
                old._roster.live.copy(),
            )
            changed[kept] = gone[kept] = False
            if changed.any() or gone.any():
                removed = packed(pb.State, "removed_ids", np.flatnonzero(gone), "<u4")
                parts += [removed, self._roster.encoded(np.flatnonzero(changed))]
            changed[kept] = (self._values[kept] != old._values[kept]).any(axis=1)
        if len(rows := np.flatnonzero(changed)):
            parts.append(self._objects(rows))
        return b"".join((self._head, *parts)) if parts or self._head != old._head else None

    def _objects(self, rows: Ints) -> bytes:
        values = self._values.take(rows, axis=0)
        lists = [packed(pb.Objects, name, values[:, columns], dtype) for name, columns, dtype in _COLUMNS]
        return field(pb.State, "objects", b"".join((packed(pb.Objects, "ids", rows, "<u4"), *lists)))


def _equipment(roster: Roster) -> bytes:
    """The enumerations on the wire keep 0 for unspecified, so they are one higher than ours."""
    message: Any = pb.Equipment()
    for name, door in roster.doors.items():
        message.doors.add(name=name, state=door.state + 1, jammed=door.jammed)
    for name, lift in roster.lifts.items():
        floor, destination, doors, motion, session = lift.state[:5]
        where = {"floor": floor, "destination": destination, "elevation": lift.elevation, "floors": list(lift.floors)}
        message.lifts.add(
            name=name, doors=doors + 1, motion=motion + 1, session=sendable(session), offline=lift.offline, **where
        )
    for name, conveyor in roster.conveyors.items():
        message.conveyors.add(name=name, stopped=conveyor.stopped)
    return field(pb.State, "equipment", message.SerializeToString())
