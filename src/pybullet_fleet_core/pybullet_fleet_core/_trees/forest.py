"""The service that holds a simulation's trees, and finds those that have something to do."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .._backends.interrupts import uninterrupted
from .._state.state import State
from .._state.table import NEVER
from . import saving
from .acting import SERVICE
from .gauges import GAUGES, Panel, Reading
from .run import Run
from .values import SHARED, Frozen
from .waiting import Waits

if TYPE_CHECKING:
    from .._facade.simulation import Simulation


class Forest:
    """All that it keeps besides `runs`, `shared` and `serial` is an index of what the runs wait for."""

    sim: Simulation
    """Set before any tree is ticked or handed out."""
    kept = None

    def __init__(self, state: State) -> None:
        self.state = state
        self.runs: dict[int, Run] = {}
        """By the row of the robot."""
        self.shared: dict[str, Frozen] = {}
        self.serial = 0
        self.ticking: Run | None = None
        self._woken: set[int] = set()
        self._alarms: dict[int, set[int]] = {}
        self._readers: dict[str, set[int]] = {}
        self._panels = {gauge: Panel(gauge) for gauge in GAUGES}
        self._robots = Panel("generation")

    @classmethod
    def of(cls, sim: Simulation) -> Forest | None:
        forest = sim._engine.state.services.get(SERVICE)
        if not isinstance(forest, Forest):
            return None
        forest.sim = sim
        return forest

    @classmethod
    def ensure(cls, sim: Simulation) -> Forest:
        if (forest := cls.of(sim)) is None:
            forest = sim._engine.state.services[SERVICE] = cls(sim._engine.state)
            forest.sim = sim
        return forest

    def add(self, run: Run) -> None:
        self.runs[run.row] = run
        self._robots.add(run.row, 0, Reading("generation", [], run.generation))
        self._index(run)

    def discard(self, run: Run) -> None:
        """Halt a tree, and forget it."""
        if self.runs.get(run.row) is run:
            self.wait(run, Waits())
            self._robots.remove(run.row, 0)
            del self.runs[run.row]
            run.halt()

    def wait(self, run: Run, waits: Waits) -> None:
        """Replace what `run` waits for."""
        if self.runs.get(run.row) is not run:
            return
        self._woken.discard(run.row)
        if waits != run.waits:
            _leave(self._alarms, run.waits.due, run.row)
            for key in run.waits.keys:
                _leave(self._readers, key, run.row)
            for index, reading in enumerate(run.waits.readings):
                self._panels[reading.gauge].remove(run.row, index)
            run.waits = waits
            self._index(run)

    def _index(self, run: Run) -> None:
        if run.waits.due <= self.state.tick:
            self._woken.add(run.row)
        elif run.waits.due < NEVER:
            self._alarms.setdefault(run.waits.due, set()).add(run.row)
        for key in run.waits.keys:
            if key.startswith(SHARED):
                self._readers.setdefault(key, set()).add(run.row)
        for index, reading in enumerate(run.waits.readings):
            self._panels[reading.gauge].add(run.row, index, reading)

    def wake(self, run: Run) -> None:
        """Tick `run` at its next turn."""
        if not run.done:
            self.wait(run, Waits(due=0))
            self._woken.add(run.row)

    def written(self, key: str, run: Run | None) -> None:
        """A value has changed: a shared one, or one of `run`'s own."""
        if key.startswith(SHARED):
            for row in sorted(self._readers.get(key, ())):
                self.wake(self.runs[row])
        elif run is not None and key in run.waits.keys:
            self.wake(run)

    def update(self, sim: Simulation) -> None:
        self.sim, state = sim, self.state
        due = self._woken | self._alarms.get(state.tick, set())
        for panel in (self._robots, *self._panels.values()):
            if panel:
                due.update(panel.changed(state.table))
        if due or SERVICE in state.outcomes:
            rows = due | {state.rows.get(outcome.robot, -1) for outcome in state.outcomes.get(SERVICE, ())}
            # The user's code may never return, so Ctrl-C has to get through to it.
            if any(self.runs[row].has_users_code for row in rows & self.runs.keys()):
                self._tick(due)
            else:
                uninterrupted(lambda: self._tick(due))

    def _tick(self, due: set[int]) -> None:
        """In the order of rows. A tree that an earlier one wakes still gets its turn in this step."""
        for outcome in self.state.outcomes.pop(SERVICE, ()):
            run = self.runs.get(self.state.rows.get(outcome.robot, -1))
            if run is not None and run.hear(outcome):
                due.add(run.row)
        queue, later = sorted(due), set[int]()
        self._woken.clear()
        while queue:
            row = heapq.heappop(queue)
            if run := self.runs.get(row):
                self.sim._engine._call(self._turn, run)
            for woken in self._woken:
                if woken <= row:
                    later.add(woken)
                elif woken not in due:
                    due.add(woken)
                    heapq.heappush(queue, woken)
            self._woken.clear()
        self._woken = {row for row in later if row in self.runs and self.runs[row].waits.due <= self.state.tick}

    def _turn(self, run: Run) -> None:
        if not run.has_robot:
            self.discard(run)
        elif not run.done:
            waits, self.ticking = Waits(), run
            try:
                waits = run.tick()
            finally:
                self.ticking = None
                self.wait(run, waits)

    @property
    def code(self) -> Mapping[str, Callable[..., Any]]:
        return saving.code_of(run.root for run in self.runs.values() if run.has_users_code)

    def save(self, *, strict: bool) -> Any:
        runs = [run for _, run in sorted(self.runs.items())]
        if strict:
            saving.require_savable((run.name, run.root) for run in runs)
        return {"serial": self.serial, "shared": saving.save_values(self.shared), "runs": [run.save() for run in runs]}


def _leave(index: dict[Any, set[int]], key: object, row: int) -> None:
    if (rows := index.get(key)) is not None:
        rows.discard(row)
        if not rows:
            del index[key]


def load(state: State, saved: Any, code: Mapping[str, Callable[..., Any]]) -> Forest:
    forest = Forest(state)
    forest.serial, forest.shared = int(saved["serial"]), saving.load_values(saved["shared"])
    for each in saved["runs"]:
        forest.add(Run.load(forest, each, code))
    return forest
