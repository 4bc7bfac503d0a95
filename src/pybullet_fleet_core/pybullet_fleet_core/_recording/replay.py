"""Simulating a recorded run again, and holding it against the recording all the way."""

import json
from collections import deque
from dataclasses import dataclass
from typing import Any

from .._facade.engine import Command, Engine
from .._facade.services import Code
from .._facade.simulation import Simulation
from .._state import difference
from .._state.snapshot import read_snapshot, write_snapshot
from ..errors import FleetError, RecordingError
from . import commands, events, frames
from .container import COMMANDS, EVENTS, FRAMES, Message
from .scribe import SECOND, step_ns
from .tape import Tape


@dataclass(frozen=True)
class Difference:
    """Where a replay first departs from its recording.

    Attributes:
        time: The recording's, in seconds.
        name: That of the object. It is empty if what differs belongs to none.
        what: In words.
    """

    tick: int
    time: float
    name: str
    what: str

    def __str__(self) -> str:
        return f"At tick {self.tick} ({self.time:g} s){f', {self.name!r}' if self.name else ''}: {self.what}."


def _subject(event: dict[str, Any]) -> str:
    return str(next(iter(event["names"]), ""))


class _Muffler:
    """A replay's `Journal`. It drops what systems submit or subscribe, since the commands of that code are recorded."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._listeners = engine, engine.listeners

    def call(self, command: Command, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._engine.apply(command, args, kwargs)

    def before_step(self) -> None:
        pass

    def after_step(self, *, disturbed: bool) -> None:
        engine = self._engine
        engine.inbox.clear()
        engine.step_callbacks, engine.listeners = (), self._listeners

    def idle(self) -> None:
        pass


class Replay:
    """Give it the messages of its tape in order.

    Attributes:
        difference: The first so far. The next frame can still show an earlier one, and then it is `settled`.
    """

    def __init__(self, tape: Tape, backend: str | None, threads: int, code: Code) -> None:
        snapshot = tape.read(tape.first, tape.unfold(tape.first))
        self.sim = Simulation(backend=snapshot.backend if backend is None else backend, threads=threads)
        self._tape, self._code, self._engine = tape, code, self.sim._engine
        self._engine.adopt(snapshot, code)
        self.time, self.commands = tape.first.time, 0
        self.difference: Difference | None = None
        self.settled = False
        self._image, self._agreed = frames.image_of(self._engine.state), self.sim.tick
        self._checks: dict[int, tuple[int, int]] = {}
        self._events: deque[dict[str, Any]] = deque()
        # The events of the first tick may be those of the step before it.
        self._hears_all = False
        self._awaits_snapshot = self._framed = False
        self._raised: Exception | None = None
        recorded = tape.reader.metadata.get("events", "").split()
        self._engine.set_listeners(tuple((kind, self._hear) for kind in events.KINDS if kind in recorded))
        self._engine.journal = _Muffler(self._engine)

    def release(self) -> Simulation:
        """Call it once all messages of the last tick have been taken."""
        self._end_tick()
        self._engine.set_listeners(())
        self._engine.journal = None
        return self.sim

    def _hear(self, *event: Any) -> None:
        self._events.append(events.entry_of(*event))

    def _differs(self, name: str, what: str) -> None:
        self.difference = self.difference or Difference(self.sim.tick, self.time / SECOND, name, what.rstrip("."))

    def _end_tick(self) -> None:
        if self._raised is not None:
            self._differs("", f"the step raised {self._raised!r}")
        if self._events and self._hears_all:
            self._differs(_subject(self._events[0]), f"{events.gist(self._events[0])} happens, and was not recorded")

    def go_to(self, time: int) -> None:
        """Step to the last tick at or before `time`."""
        while self.time + step_ns(self._engine.state) <= time:
            self._end_tick()
            if not self._framed:
                self._checks[self.time] = self.sim.tick, frames.check(self._engine.state)
            self._events.clear()
            self._hears_all, self._framed, self._raised = True, False, None
            self.time += step_ns(self._engine.state)
            try:
                self.sim.step()
            except Exception as error:
                # The recording says next whether the run raised too.
                self._raised = error

    def take(self, message: Message) -> None:
        self.go_to(message.time)
        if message.topic in (COMMANDS, EVENTS, FRAMES):
            with self._tape.reading(message):
                if message.topic == FRAMES:
                    self._take_frame(frames.read_frame(message.data))
                else:
                    (self._take_command if message.topic == COMMANDS else self._take_event)(json.loads(message.data))
        else:
            self._take_state(message, self._tape.unfold(message))

    def _take_command(self, entry: dict[str, Any]) -> None:
        self.commands += 1
        if entry.get("by_snapshot"):
            self._awaits_snapshot, self._hears_all, self._raised = True, False, None
            return
        try:
            commands.repeat(self.sim, entry, self._tape.model)
        except RecordingError:
            raise
        except FleetError as error:
            target = entry["arguments"].get("target", {})
            self._differs(target.get("name", target.get("robot", "")), f"{entry['command']} is refused: {error}")

    def _take_event(self, entry: dict[str, Any]) -> None:
        recorded, own = events.gist(entry), events.gist(self._events.popleft()) if self._events else "nothing"
        if self._hears_all and own != recorded:
            self._differs(_subject(entry), f"{recorded} was recorded, and {own} happens")

    def _take_frame(self, frame: frames.Frame) -> None:
        frames.advance(self._image, frame)
        if found := frames.first_difference(self._engine.state, self._image, frame):
            self._differs(*found)
        for time, check in frame.checks:
            tick, own = self._checks.get(time, (0, check))
            if own != check and not self.settled:
                later = self.difference or Difference(tick, time / SECOND, "", "a pose or a joint is not as recorded")
                when = f" (at tick {later.tick}, the next that the recording shows)" * (later.tick != tick)
                if time / SECOND <= later.time:
                    self.difference = Difference(tick, time / SECOND, later.name, later.what + when)
                break
        self._checks, self._framed, self.settled = {}, True, self.difference is not None

    def _take_state(self, message: Message, data: bytes) -> None:
        engine, store = self._engine, dict[str, bytes]()
        if self._awaits_snapshot:
            engine.adopt(self._tape.read(message, data), self._code)
            self._awaits_snapshot = False
        elif (own := write_snapshot(engine.state, self.sim.backend, store=store)) != data:
            # Other bytes can still be the same state, from another backend or in an older format.
            recorded = self._tape.read(message, data)
            if found := difference.first_difference(read_snapshot(own, store.__getitem__), recorded):
                self._differs(found[0], f"{found[1].rstrip('.')} (all of the state last agreed at tick {self._agreed})")
            self._image, self._agreed = frames.image_of(recorded.state), self.sim.tick
            return
        self._image, self._agreed = frames.image_of(engine.state), self.sim.tick
