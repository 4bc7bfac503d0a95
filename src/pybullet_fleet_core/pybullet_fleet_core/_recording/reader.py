"""Reading a recording's file by its index, whether it is finished, broken off or still being written."""

import os
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from .._models.callers import callers_level
from ..errors import FleetWarning, RecordingError
from .container import CHANNELS, Message, require_libraries
from .writer import Writer

if TYPE_CHECKING:
    from .reader_index import Chunk


class _DamagedError(RecordingError):
    """As against a file that cannot be read at the moment."""


class Reader:
    """The file as it was when opened. It is never changed.

    A chunk's checksum is checked when it is read, so a damaged one raises `RecordingError` from the call that needs
    it, and from no other.

    Attributes:
        complete: Whether the writer was closed, and its index is whole.
        damage: What is known to be wrong with the file, in a sentence, or "".
        start, end: The times of the first and the last message, in nanoseconds; 0 without any.
    """

    def __init__(self, path: Path) -> None:
        require_libraries()
        from .container_head import read_head
        from .container_records import File
        from .reader_index import Contents

        self.path = path
        self.damage = ""
        try:
            self._file = File(path, os.O_RDONLY)
        except (OSError, ValueError) as error:
            raise RecordingError(f"Cannot read the recording {path}: {getattr(error, 'strerror', error)}.") from None
        try:
            with self._reading("its index"):
                self._head = read_head(self._file)
                contents = Contents(self._file, self._head)
        except BaseException:
            self._file.close()
            raise
        self._chunks, self._attachments = contents.chunks, contents.attachments
        self._latest: tuple[Chunk, list[Message]] | None = None
        self.metadata = self._head.metadata
        self.complete, self.damage = contents.complete, contents.damage
        self.empty = not self._chunks
        self.start = self._chunks[0].start if self._chunks else 0
        self.end = self._chunks[-1].end if self._chunks else 0

    def messages(self, topics: Iterable[str], start: int = 0, end: int | None = None) -> Iterator[Message]:
        """Those on `topics` from the time `start` to `end`, in the order written."""
        topics = frozenset(topics)
        wanted = sum(1 << channel for topic, channel in CHANNELS.items() if topic in topics)
        end = self.end if end is None else end
        first = bisect_left(self._chunks, start, key=attrgetter("end"))
        for number in range(first, bisect_right(self._chunks, end, key=attrgetter("start"))):
            if self._chunks[number].channels & wanted:
                for message in self._read(self._chunks[number]):
                    if start <= message.time <= end and message.topic in topics:
                        yield message

    def last(self, topic: str, until: int | None = None, *, since: int = 0) -> Message | None:
        """The last one written on `topic` from the time `since` to `until`."""
        until = self.end if until is None else until
        wanted = 1 << CHANNELS[topic]
        first = bisect_left(self._chunks, since, key=attrgetter("end"))
        for number in reversed(range(first, bisect_right(self._chunks, until, key=attrgetter("start")))):
            if self._chunks[number].channels & wanted:
                for message in reversed(self._read(self._chunks[number])):
                    if since <= message.time <= until and message.topic == topic:
                        return message
        return None

    def attachment(self, name: str) -> bytes:
        from .container_blocks import read_attachment

        if name not in self._attachments:
            raise RecordingError(f"The recording {self.path} lacks its attachment {name}.")
        with self._reading(f"the attachment {name}"):
            return read_attachment(self._file, self._attachments[name])

    def save(self, path: Path) -> None:
        """Write a finished copy, which other programs open. It ends before the first damaged chunk, with a warning."""
        writer = Writer(path, self.metadata)
        try:
            damage = self._copy(writer)
            writer.close()
        except BaseException:
            # A part of the copy would pass for all of it.
            with suppress(RecordingError):
                writer.close()
            path.unlink(missing_ok=True)
            raise
        if damage:
            warnings.warn(f"{damage} The copy ends before that.", FleetWarning, stacklevel=callers_level())

    def _copy(self, writer: Writer) -> str:
        blocks: dict[int, Chunk | str] = {chunk.offset: chunk for chunk in self._chunks}
        blocks |= {index.offset: name for name, index in self._attachments.items()}
        try:
            for _, block in sorted(blocks.items()):
                if isinstance(block, str):
                    writer.attach(block, self.attachment(block))
                else:
                    for message in self._read(block):
                        writer.write(*message)
                    writer.flush()
        except _DamagedError as error:
            return str(error)
        return ""

    def close(self) -> None:
        self._latest = None
        self._file.close()

    def _read(self, chunk: "Chunk") -> list[Message]:
        from .container_blocks import read_chunk

        # A seek looks a message up and then reads on from it.
        latest = self._latest
        if latest is None or latest[0] is not chunk:
            with self._reading(f"the chunk from {chunk.start / 1e9:.3f} to {chunk.end / 1e9:.3f} s"):
                latest = self._latest = chunk, read_chunk(self._file, chunk.offset, chunk.length)
        return latest[1]

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        from .container_records import DamageError

        try:
            yield
        except DamageError as error:
            self.damage = self.damage or f"It is damaged in {what}: {error}."
            raise _DamagedError(f"The recording {self.path} is damaged in {what}: {error}.") from None
        except OSError as error:
            raise RecordingError(f"Cannot read {what} of the recording {self.path}: {error.strerror}.") from None
