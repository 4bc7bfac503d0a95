"""The `Recording` class."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from .._facade import checks, services
from .._facade.simulation import Simulation
from .._models.callers import callers_level
from ..errors import FleetWarning, InvalidValueError, RecordingError
from .container import COMMANDS, EVENTS
from .playback import Player
from .reader import Reader
from .replay import Difference, Replay
from .scribe import SECOND
from .tape import Tape

_SLACK = 1000
"""In nanoseconds. A time in seconds, such as 0.1 * 3, is seldom exactly that of its tick."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of `Recording.verify`.

    Attributes:
        state_hash: That of the state which the replay reached: at the recording's end, or just after a difference.
        tick: That state's.
        commands: How many it came through.
        difference: None if the replay agrees with all of the recording.
    """

    state_hash: str
    tick: int
    commands: int
    difference: Difference | None


class Recording:
    """A recorded run, as the file was when opened: finished, broken off, or still being written.

    Its times are in seconds. They are the simulation's, except that they go on rising where a snapshot was restored.
    """

    def __init__(self, path: checks.PathLike) -> None:
        reader = self._reader = Reader(checks.file("path", path))
        if reader.empty:
            reader.close()
            raise RecordingError(f"The recording {reader.path} was broken off before its first snapshot was whole.")

    @property
    def start(self) -> float:
        return self._reader.start / SECOND

    @property
    def end(self) -> float:
        return self._reader.end / SECOND

    @property
    def complete(self) -> bool:
        """Whether its recorder was closed. If not, it ends with its last whole chunk."""
        return self._reader.complete

    @property
    def damage(self) -> str:
        """What is known to be wrong with the file, or "". A damaged chunk shows only when it is read."""
        return self._reader.damage

    @property
    def backend(self) -> str:
        """The one that it was made on."""
        return self._reader.metadata.get("backend", "")

    def _nanoseconds(self, time: float | None, default: int) -> int:
        if time is None:
            return default
        found = round(checks.number("time", time, 0, 9e9) * SECOND)
        if not self._reader.start - _SLACK <= found <= self._reader.end + _SLACK:
            raise InvalidValueError(f"The recording runs from {self.start:.10g} to {self.end:.10g} s, not at {time} s.")
        return min(found + _SLACK - 1, self._reader.end) if found >= self._reader.start else self._reader.start

    def simulation(
        self,
        time: float | None = None,
        *,
        backend: str | None = None,
        threads: int = 1,
        systems: Mapping[str, Callable[..., Any]] | None = None,
    ) -> Simulation:
        """A new simulation in the exact state of the last tick at or before `time`, by default the end.

        That tick's commands have been given, and no later one will be. The other arguments are those of
        `Simulation.from_snapshot`. If the steps from the nearest snapshot do not go as recorded, it warns.
        """
        until = self._nanoseconds(time, self._reader.end)
        tape = Tape(self._reader, until, until)
        replay = Replay(tape, backend, threads, services.checked_code(systems))
        for message in tape.messages:
            replay.take(message)
        replay.go_to(until)
        sim = replay.release()
        if replay.difference is not None:
            words = f"This is not quite the recorded state. {replay.difference}"
            warnings.warn(words, FleetWarning, stacklevel=callers_level())
        return sim

    def verify(
        self,
        *,
        backend: str | None = None,
        threads: int = 1,
        systems: Mapping[str, Callable[..., Any]] | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Verdict:
        """Simulate the whole run again from its first snapshot and its commands, and compare every tick.

        ``progress(time)`` is called about once for each recorded second.
        """
        if progress is not None:
            checks.function("progress", progress)
        tape, due = Tape(self._reader, None), 0
        replay = Replay(tape, backend, threads, services.checked_code(systems))
        for message in tape.messages:
            replay.take(message)
            if replay.settled:
                break
            if progress is not None and replay.time >= due:
                due = replay.time + SECOND
                progress(replay.time / SECOND)
        sim = replay.release()
        return Verdict(sim.state_hash(), sim.tick, replay.commands, replay.difference)

    def playback(self, time: float | None = None) -> Simulation:
        """A simulation that shows the recorded frames from `time` on, by default from the start.

        Each step passes one timestep. When a frame is due, the tick and all that a frame holds change, and callbacks
        are called, with the recorded events. It simulates nothing, needs no code, and refuses commands.
        """
        start = self._nanoseconds(time, self._reader.start)
        return Player(Tape(self._reader, start), start).sim

    def _player(self, playback: Simulation) -> Player:
        player = playback._engine.player if isinstance(playback, Simulation) else None
        if not isinstance(player, Player):
            raise InvalidValueError(f"Expected what Recording.playback() gives, got {checks.brief(playback)}.")
        return player

    def time_of(self, playback: Simulation) -> float:
        """The recording's time of what a playback shows."""
        return self._player(playback).shown / SECOND

    def is_over(self, playback: Simulation) -> bool:
        """Whether a playback shows the last frame. Further steps do nothing."""
        return self._player(playback).over

    def events(self, start: float | None = None, end: float | None = None) -> Iterator[dict[str, Any]]:
        """Those from `start` to `end`, each with ``time``, ``tick``, ``kind``, ``names`` and perhaps ``action``."""
        return self._entries(EVENTS, start, end)

    def commands(self, start: float | None = None, end: float | None = None) -> Iterator[dict[str, Any]]:
        """Those from `start` to `end`, each with ``time``, ``tick``, ``command`` and ``arguments``."""
        return self._entries(COMMANDS, start, end)

    def _entries(self, topic: str, start: float | None, end: float | None) -> Iterator[dict[str, Any]]:
        first = 0 if start is None else round(checks.number("start", start, 0, 9e9) * SECOND) - _SLACK + 1
        last = self._reader.end if end is None else round(checks.number("end", end, 0, 9e9) * SECOND) + _SLACK - 1

        def read() -> Iterator[dict[str, Any]]:
            for message in self._reader.messages([topic], max(first, 0), last):
                try:
                    yield dict(json.loads(message.data))
                except (ValueError, TypeError) as error:
                    raise RecordingError(
                        f"The recording {self._reader.path} is not valid on {topic}: {error}"
                    ) from None

        return read()

    def save(self, path: checks.PathLike) -> None:
        """Write a finished copy. Other programs need that of one that was broken off."""
        self._reader.save(checks.file("path", path))

    def close(self) -> None:
        """Close the file. Its playbacks end with it, and its other simulations do not."""
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Recording {str(self._reader.path)!r}, {self.start:g} to {self.end:g} s>"
