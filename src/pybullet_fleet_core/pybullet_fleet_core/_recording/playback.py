"""Moving a simulation by a recording's frames, without simulating."""

import json
from fractions import Fraction

import numpy as np

from .._backends import make_backend
from .._facade.simulation import Simulation
from .._state.state import State
from ..errors import RecordingError
from . import events, frames
from .container import EVENTS, FRAMES, Message
from .scribe import SECOND
from .tape import STATES, Tape

_ROUNDING = 100
"""In nanoseconds. A frame's time is a whole number of them, and a timestep need not be."""


def _same_objects(one: State, other: State) -> bool:
    rows = one.count
    return (
        one.names == other.names
        and one.models == other.models
        and one.lidars == other.lidars
        and np.array_equal(one.table.model[:rows], other.table.model[:rows])
        and np.array_equal(one.table.generation[:rows], other.table.generation[:rows])
        and (one.site.levels, one.site.chargers) == (other.site.levels, other.site.chargers)
    )


class Player:
    """The engine's `Player`."""

    def __init__(self, tape: Tape, time: int) -> None:
        """It starts with the last frame at or before `time`."""
        self.sim = Simulation(backend=tape.reader.metadata.get("backend", "native"))
        self._tape, self._engine = tape, self.sim._engine
        self._take_state(tape.first)
        self.shown, self._time = tape.first.time, Fraction(time)
        self._damage: RecordingError | None = None
        self._next = self._read_ahead()
        self._play()
        self._time = max(self._time, Fraction(self.shown + _ROUNDING))
        self._engine.player = self

    @property
    def over(self) -> bool:
        return not self._next and self._damage is None

    def __call__(self) -> bool:
        if self._damage is not None:
            damage, self._damage = self._damage, None
            raise damage
        self._time += Fraction(self.sim.timestep * SECOND)
        return self._play()

    def _read_ahead(self) -> list[Message]:
        """Up to the next frame. What a broken-off recording has after its last one is not shown."""
        batch = []
        try:
            for message in self._tape.messages:
                batch.append(message)
                if message.topic == FRAMES:
                    return batch
        except RecordingError as error:
            # The frame before the damage is shown first.
            self._damage = error
        return []

    def _play(self) -> bool:
        played = False
        while self._next and self._next[-1].time <= self._time:
            batch, self._next, played = self._next, [], True
            for message in batch:
                if message.topic in STATES:
                    self._take_state(message)
                with self._tape.reading(message):
                    if message.topic == FRAMES:
                        self._take_frame(frames.read_frame(message.data))
                    elif message.topic == EVENTS and (queue := self._engine.state.events).watched:
                        queue.pending.append(events.event_of(json.loads(message.data)))
            self.shown, self._next = batch[-1].time, self._read_ahead()
        return played

    def _take_frame(self, frame: frames.Frame) -> None:
        frames.advance(self._image, frame)
        frames.show(self._engine.state, self._image, frame)
        if frame.routes is not None:
            self._engine.routes = frame.routes

    def _take_state(self, message: Message) -> None:
        """Services and systems stay out, so that no code is needed."""
        engine, state = self._engine, self._tape.read(message, self._tape.unfold(message)).state
        old, table, rows = engine.state, state.table, state.count
        state.systems, state.events = {}, old.events
        if _same_objects(old, state):
            # Whatever draws it keeps its work for as long as the state is the same object, at the same versions.
            frames.note_changes(old, table.collision_mode[:rows], table.position[:rows], table.orientation[:rows])
            vars(old).update(vars(state), roster_version=old.roster_version, static_version=old.static_version)
            state = old
        engine.state, engine.backend = state, make_backend(engine.backend.name, state, 1)
        self._image = frames.image_of(state)
