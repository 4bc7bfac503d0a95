"""The events that are worth a line in the viewer's log."""

from typing import Any

import rerun as rr

from .._facade.engine import Engine
from .._reports.words import printable, some
from .._state.actions import ActionRecord, ActionStatus
from .._state.records import EventKind
from .entities import EVENTS

_LINES: dict[EventKind, tuple[str, str]] = {
    "collision_began": ("ERROR", "Collision: {}"),
    "deadlock": ("ERROR", "Deadlock: {}"),
    "hard_stop": ("WARN", "Hard stop: {}"),
    "action_ended": ("WARN", "An action of {} failed"),
    "restored": ("INFO", "A snapshot was restored"),
    "path_finished": ("INFO", "{} finished its path"),
}
_MOST = 20
"""Lines for one frame. A crowd that drives through itself has thousands."""


class EventLog:
    """Listens from when it is made until `close`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lines: list[tuple[str, str]] = []
        self._left_out = 0
        # Not `on_event`, which would make a handle for each action that ends.
        engine.set_listeners((*engine.listeners, *((kind, self._hear) for kind in _LINES)))

    def _hear(self, kind: EventKind, tick: int, names: tuple[str, ...], action: ActionRecord | None) -> None:
        if kind == "action_ended" and (action is None or action.status is not ActionStatus.FAILED):
            return
        if len(self._lines) >= _MOST and kind not in ("deadlock", "restored"):
            self._left_out += 1
            return
        level, words = _LINES[kind]
        self._lines.append((level, printable(words.format(some(names)) + (f": {action.message}" if action else ""))))

    def send(self, stream: Any) -> None:
        """Log what has happened since the last call."""
        if self._left_out:
            self._lines.append(("WARN", f"And {self._left_out:,} more events"))
        for level, text in self._lines:
            stream.log(EVENTS, rr.TextLog(text, level=level))
        self._lines, self._left_out = [], 0

    def close(self) -> None:
        self._engine.set_listeners(tuple(each for each in self._engine.listeners if each[1] != self._hear))
