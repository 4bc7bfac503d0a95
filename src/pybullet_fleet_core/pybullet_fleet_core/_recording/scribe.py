"""What goes into a recording, and when."""

import json
from itertools import islice
from typing import Any

import numpy as np

from .._facade.engine import Engine
from .._state.delta import make_delta
from .._state.snapshot import write_snapshot
from .._state.state import State
from .._systems.routes import RouteSampler
from . import events, frames
from .container import COMMANDS, DELTAS, EVENTS, FRAMES, SNAPSHOTS, TF
from .loose import Watch
from .tf import Transforms
from .writer import Writer

SECOND = 10**9
_ROUTE_PERIOD = SECOND
_JSON = json.JSONEncoder(separators=(",", ":"))


def _time_at(state: State, tick: int) -> int:
    return round(tick * (state.settings.timestep * SECOND))


def step_ns(state: State, offset: int = 0) -> int:
    """The length of the next step, or with -1 of the last. Rounding each alike would drift from `Simulation.time`."""
    return _time_at(state, state.tick + offset + 1) - _time_at(state, state.tick + offset)


class _Roster:
    """What a frame cannot change: which objects there are, the site's levels and chargers, and the deadlocks."""

    def __init__(self, state: State) -> None:
        self._state, self._version = state, state.roster_version
        self._objects, self._deadlocks = self._objects_now(), self._deadlocks_now()
        self.robots = np.flatnonzero(state.is_robot(np.arange(state.count)))

    def _objects_now(self) -> object:
        state, table = self._state, self._state.table
        rows = table.model[: state.count].tobytes(), table.generation[: state.count].tobytes()
        return rows, list(state.site.levels.items()), len(state.site.chargers), dict(state.lidars)

    def _deadlocks_now(self) -> object:
        return self._state.traffic.deadlock_count, len(self._state.traffic.deadlocks)

    def holds(self) -> bool:
        if self._version != self._state.roster_version:
            if self._objects != self._objects_now():
                return False
            self._version = self._state.roster_version
        return self._deadlocks == self._deadlocks_now()


class Scribe:
    """Writes one simulation's course. Each method may raise, and after that none is to be called.

    Attributes:
        time: The recording's, in nanoseconds. It starts as the simulation's, and a restore does not change it.
        owes_snapshot: Whether something has happened that no replay could repeat, so that the state has to follow.
    """

    def __init__(self, engine: Engine, writer: Writer, periods: tuple[float, float, float]) -> None:
        """`periods` are those of frames, deltas and full snapshots, in seconds."""
        self._engine, self.writer = engine, writer
        self._frame_period, self._delta_period, self._full_period = (round(each * SECOND) for each in periods)
        self.time = _time_at(engine.state, engine.state.tick)
        self.owes_snapshot = False
        self._frame_due = self._delta_due = self._full_due = self._routes_due = self.time
        self._base, self._base_state = b"", engine.state
        self._saved = False
        """Whether the last snapshot is of the state as it is now."""
        self._checks: dict[int, int] = {}
        self._sampler, self._watch = RouteSampler(), Watch(engine.state)
        self._tf_names: list[str] = []
        self._tf = Transforms([])
        self.snapshot()

    def _note(self, topic: str, entry: dict[str, Any]) -> None:
        self.writer.write(topic, self.time, _JSON.encode({"time": self.time / SECOND, **entry}).encode())

    def command(self, tick: int, name: str, arguments: dict[str, Any], models: list[str], *, repeatable: bool) -> None:
        self.owes_snapshot |= not repeatable
        self._saved = False
        entry = {"tick": tick, "command": name, "arguments": arguments}
        more = {"by_snapshot": True} if self.owes_snapshot else {"models": models} if models else {}
        self._note(COMMANDS, entry | more)

    def note_events(self, known: int) -> None:
        """Those that wait for delivery, but the first `known`. A listener would miss some after Ctrl-C."""
        for event in islice(self._engine.state.events.pending, known, None):
            if event[0] in events.KINDS:
                self._note(EVENTS, events.entry_of(*event))

    def note_loose_changes(self) -> None:
        if not self.owes_snapshot:
            state = self._engine.state
            for name, arguments in self._watch.changes(state):
                self.command(state.tick, name, arguments, [], repeatable=True)

    def save_for_comparison(self) -> None:
        """Before a command that cannot be repeated. The snapshot after it would hide that a replay has gone astray."""
        self.note_loose_changes()
        if not (self._saved or self.owes_snapshot):
            self.snapshot()

    def snapshot(self, *, full: bool = False) -> None:
        state, store = self._engine.state, dict[str, bytes]()
        data = write_snapshot(state, self._engine.backend.name, store=store)
        for digest, part in store.items():
            self.writer.attach(digest, part)
        if self.owes_snapshot or not self._base:
            # A replay starts from here with a physics engine that remembers nothing, so the run has to as well.
            self._engine.dynamics.reset()
        if full or self.time >= self._full_due or state is not self._base_state:
            self.writer.write(SNAPSHOTS, self.time, data)
            self._base, self._base_state, self._full_due = data, state, self.time + self._full_period
        else:
            self.writer.write(DELTAS, self.time, make_delta(self._base, data))
        if self.owes_snapshot:
            self._watch, self._frame_due = Watch(state), self.time
        self._delta_due, self._routes_due = self.time + self._delta_period, self.time
        self._saved, self.owes_snapshot = True, False
        self._image, self._roster = frames.image_of(state), _Roster(state)

    def end_tick(self, *, last: bool = False) -> None:
        """Write what is due, now that all commands of this tick have been given."""
        state = self._engine.state
        self.note_loose_changes()
        if self.owes_snapshot or (last and not self._saved):
            self.snapshot(full=last)
        # The nearest tick will do, or rounding could put each frame off by a step.
        soon = self.time + step_ns(state) // 2
        if last or soon >= self._frame_due:
            if not self._saved and (self.time >= min(self._delta_due, self._full_due) or not self._roster.holds()):
                self.snapshot()
            self._frame(state)
            self._frame_due += ((soon - self._frame_due) // self._frame_period + 1) * self._frame_period
        else:
            self._checks[self.time] = frames.check(state)
        self.writer.poll()

    def _frame(self, state: State) -> None:
        image, routes, robots = frames.image_of(state), None, self._roster.robots
        if self.time >= self._routes_due:
            routes, self._routes_due = self._sampler.sample(state), self.time + _ROUTE_PERIOD
            # A new roster comes with a snapshot, and so with routes.
            if (names := [state.names[row] for row in robots.tolist()]) != self._tf_names:
                self._tf_names, self._tf = names, Transforms(names, self._tf)
        self.writer.write(FRAMES, self.time, frames.write_frame(state, image, self._image, self._checks, routes))
        self._image, self._checks = image, {}
        if len(robots):
            poses = state.table.position.take(robots, axis=0), state.table.orientation.take(robots, axis=0)
            self.writer.write(TF, self.time, self._tf.message(self.time, *poses))

    def begin_tick(self) -> None:
        state = self._engine.state
        self.time += step_ns(state, -1)
        self._saved, self._watch = False, Watch(state)
