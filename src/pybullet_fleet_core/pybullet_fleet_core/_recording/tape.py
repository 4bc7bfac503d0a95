"""A recording as a sequence of states and of what happened between them, from any time on."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from .._models.description import Model
from .._state.delta import apply_delta
from .._state.model_store import decode_model
from .._state.parts import find_part
from .._state.snapshot import Snapshot, read_snapshot
from ..errors import RecordingError, SnapshotError
from .container import COMMANDS, DELTAS, EVENTS, FRAMES, SNAPSHOTS, Message
from .reader import Reader
from .scribe import SECOND

STATES = (SNAPSHOTS, DELTAS)


class Tape:
    """Starts at the last snapshot at or before `time`, or without one at the very first.

    Attributes:
        first: That snapshot.
        messages: All after it up to `end`, but `TF`. Each of the `STATES` among them has to be passed to `unfold`.
    """

    def __init__(self, reader: Reader, time: int | None, end: int | None = None) -> None:
        self.reader, self._base = reader, b""
        start, early = reader.start, list[Message]()
        if time is not None and (full := reader.last(SNAPSHOTS, time)) is not None:
            self._base = full.data
            start = max(full.time, (reader.last(DELTAS, time, since=full.time) or full).time)
        messages = reader.messages((*STATES, FRAMES, EVENTS, COMMANDS), start, end)
        for message in messages:
            early.append(message)
            if time is None or message.time > start:
                break
        states = [index for index, each in enumerate(early) if each.topic in STATES and each.time == start]
        if not states:
            raise RecordingError(f"The recording {reader.path} holds no snapshot. {reader.damage}".strip())
        self.first, self.messages = early[states[-1]], chain(early[states[-1] + 1 :], messages)

    def unfold(self, message: Message) -> bytes:
        """The full snapshot that a message on one of `STATES` stands for."""
        if message.topic == SNAPSHOTS:
            self._base = message.data
            return message.data
        with self.reading(message):
            return apply_delta(self._base, message.data)

    def read(self, message: Message, data: bytes) -> Snapshot:
        with self.reading(message):
            return read_snapshot(data, self.reader.attachment)

    def model(self, digest: str) -> Model:
        return decode_model(find_part(digest, {}, self.reader.attachment))

    @contextmanager
    def reading(self, message: Message) -> Iterator[None]:
        """The chunk's checksum held, so a fault in here is another program's, and can take any form."""
        try:
            yield
        except RecordingError:
            raise
        except Exception as error:
            cause = error if isinstance(error, SnapshotError) else f"{type(error).__name__}: {error}"
            where = f"{message.topic} at {message.time / SECOND:g} s"
            raise RecordingError(f"The recording {self.reader.path} is not valid, on {where}: {cause}") from error
