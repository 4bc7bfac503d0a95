"""The `Recorder` class."""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from .._backends.interrupts import uninterrupted
from .._facade import checks
from .._facade.engine import Command, Engine
from .._facade.simulation import Simulation
from .._models.description import Model
from .._state.model_store import digest_of, encode_model
from .._state.snapshot import write_snapshot
from ..errors import FleetError, InvalidValueError, RecordingError
from . import commands, events
from .scribe import Scribe
from .writer import Writer


class Recorder:
    """Records a simulation from now until `close`, or to the end of a ``with`` block.

    If the recording cannot go on, as on a full disk, it ends, and the next `Simulation.step` or `close` raises
    `RecordingError` once. That step is whole, and the simulation can go on.

    Args:
        path: The MCAP file. One that is there already is kept under a number, with a `FleetWarning`.
        rate: Frames in a second of simulation time, at most one in a step. They are what a playback shows.
        snapshot_period: Seconds from one full snapshot to the next.
        delta_period: Seconds from a snapshot to the next delta. Seeking simulates at most so long.
    """

    def __init__(
        self,
        sim: Simulation,
        path: checks.PathLike,
        *,
        rate: float = 10.0,
        snapshot_period: float = 60.0,
        delta_period: float = 10.0,
    ) -> None:
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        engine, self._path = sim._engine, checks.file("path", path)
        saves = checks.number("delta_period", delta_period), checks.number("snapshot_period", snapshot_period)
        # Snapshots are taken with frames.
        periods = min(1 / checks.number("rate", rate), *saves), *saves
        engine.require_whole_step("start a recording")
        if engine.journal is not None:
            raise RecordingError("This simulation is being recorded already. Close that recorder first.")
        # What no snapshot can hold is refused before there is a file.
        write_snapshot(engine.state, sim.backend, store={})
        writer = Writer(self._path, {"backend": sim.backend, "events": " ".join(events.KINDS)})
        try:
            scribe = Scribe(engine, writer, periods)
            writer.flush()
        except BaseException:
            with suppress(RecordingError):
                writer.close()
            raise
        self._journal = _Journal(engine, scribe)

    @property
    def path(self) -> Path:
        return self._path

    @property
    def closed(self) -> bool:
        """Whether it has ended, by `close` or by an error."""
        return not self._journal.writing

    def close(self) -> None:
        """Write the last state and the index. Does nothing the second time."""
        self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Recorder {str(self._path)!r}{', closed' * self.closed}>"


class _Journal:
    """Hears of a simulation's commands, events and steps, and keeps a failure of the recording from harming it."""

    def __init__(self, engine: Engine, scribe: Scribe) -> None:
        self._engine, self._scribe, self._process = engine, scribe, os.getpid()
        self.writing = True
        self._failure: RecordingError | None = None
        self._pending: int | None = None
        """Within a step, how many events were waiting at its start."""
        # An event that nothing listens for is not made.
        self._listeners = [(kind, self._ignore) for kind in events.KINDS]
        engine.journal = self
        engine.set_listeners((*self._listeners, *engine.listeners))
        atexit.register(self.close)

    def _write(self, work: Callable[[], object]) -> None:
        # A child of `os.fork` has a copy of the simulation, and must keep out of its parent's file.
        if not self.writing or os.getpid() != self._process:
            return
        try:
            uninterrupted(work)
        except Exception as error:
            self.writing = False
            with suppress(RecordingError):
                self._scribe.writer.close()
            ended = f"The recording {self._scribe.writer.path} has ended at {self._scribe.time / 1e9:g} s: {error}"
            self._failure = error if isinstance(error, RecordingError) else RecordingError(ended)
            self._failure.__cause__ = None if isinstance(error, FleetError) else error

    def _ignore(self, *event: object) -> None:
        pass

    def _note_exception(self) -> None:
        self._scribe.command(self._engine.state.tick, "exception", {}, [], repeatable=False)

    def _note_broken_step(self) -> None:
        """Ctrl-C can end a step between its services or systems and the turn of the tick."""
        if self._pending is not None:
            self._write(self._note_exception)
            self._pending = None

    def call(self, command: Command, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        engine, call = self._engine, commands.describe(command, args, kwargs)
        self._note_broken_step()
        if not call.repeatable:
            self._write(self._scribe.save_for_comparison)
        tick, usual, models = engine.state.tick, engine.find_model, list[Model]()
        pending = len(engine.state.events.pending)

        def find_model(load: Callable[[], Model]) -> Model:
            models.append(usual(load))
            return models[-1]

        def note(*, repeatable: bool) -> None:
            for model in models:
                self._scribe.writer.attach(digest_of(model), encode_model(model).data)
            self._scribe.command(
                tick, command.name, call.arguments, list(map(digest_of, models)), repeatable=repeatable
            )
            self._scribe.note_events(pending)

        engine.find_model = find_model
        try:
            result = engine.apply(command, call.args, call.kwargs)
            self._write(partial(note, repeatable=call.repeatable))
        except FleetError:
            raise
        except BaseException:
            # Unlike a refusal, Ctrl-C may have come when a part of it was done.
            self._write(partial(note, repeatable=False))
            raise
        finally:
            engine.find_model = usual
        return result

    def before_step(self) -> None:
        self._note_broken_step()
        self._pending = len(self._engine.state.events.pending)
        self._write(self._scribe.end_tick)
        self._report()

    def after_step(self, *, disturbed: bool) -> None:
        self._write(self._scribe.begin_tick)
        if disturbed:
            self._write(self._note_exception)
        pending, self._pending = self._pending or 0, None
        if len(self._engine.state.events.pending) > pending:
            self._write(partial(self._scribe.note_events, pending))

    def idle(self) -> None:
        self._note_broken_step()
        if self._scribe.owes_snapshot:
            self._write(self._scribe.snapshot)
        self._write(self._scribe.writer.poll)
        self._report()

    def close(self) -> None:
        if self._engine.journal is self:
            self._engine.require_whole_step("close a recording")
            self._note_broken_step()
            self._write(self._finish)
            self.writing = False
            self._report()

    def _finish(self) -> None:
        self._scribe.end_tick(last=True)
        self._scribe.writer.close()
        self.writing = False

    def _report(self) -> None:
        """Once it has stopped writing, leave the simulation, and raise what went wrong."""
        if not self.writing:
            engine = self._engine
            engine.journal = None
            engine.set_listeners(tuple(entry for entry in engine.listeners if entry not in self._listeners))
            atexit.unregister(self.close)
            if self._failure is not None:
                raise self._failure
