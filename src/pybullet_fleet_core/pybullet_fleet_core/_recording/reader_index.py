"""Finding what a recording holds, from its summary or, where that is missing, from the labels of its blocks."""

from collections.abc import Iterable
from typing import NamedTuple

from mcap.records import AttachmentIndex

from .container_blocks import Index, extent, read_chunk, walk
from .container_head import Head
from .container_records import CutShortError, DamageError, File
from .container_summary import read_summary


class Chunk(NamedTuple):
    start: int
    end: int
    """The times of its first and last message."""
    offset: int
    length: int
    channels: int
    """A bit for each channel that has a message in it."""


class Contents:
    """The blocks of a file. Unless it is `complete`, `damage` says what is wrong with it."""

    def __init__(self, file: File, head: Head) -> None:
        self._file = file
        self._clear(head)
        self.complete, self.damage = False, ""
        try:
            summary = read_summary(file, head)
            if summary is not None:
                self._add(summary)
                self.complete = True
                return
            self.damage = "It was not closed"
        except DamageError as error:
            self.damage = f"Its index is damaged ({error})"
            self._clear(head)
        self._scan(head)

    def _clear(self, head: Head) -> None:
        self.chunks: list[Chunk] = []
        self.attachments: dict[str, AttachmentIndex] = {}
        self._end = head.end

    def _add(self, indexes: Iterable[Index]) -> None:
        for index in indexes:
            self._end = extent(index)[1]
            if isinstance(index, AttachmentIndex):
                self.attachments[index.name] = index
            else:
                times = index.message_start_time, index.message_end_time
                channels = sum(1 << channel for channel in index.message_index_offsets)
                self.chunks.append(Chunk(*times, index.chunk_start_offset, index.chunk_length, channels))

    def _scan(self, head: Head) -> None:
        problem = ""
        try:
            self._add(index for index, _ in walk(self._file, head.end, self._file.size))
        except CutShortError:
            problem = f", and its last {self._file.size - self._end} bytes are no whole chunk"
        except DamageError as error:
            problem = f", and it is damaged from byte {self._end} of {self._file.size}: {error}"
        # After a power cut, a file can have its length and lack the end of its content.
        while self.chunks:
            last = self.chunks[-1]
            try:
                read_chunk(self._file, last.offset, last.length)
                break
            except DamageError as error:
                problem = f", and it is damaged from byte {last.offset} of {self._file.size}: {error}"
                self.chunks.pop()
        self.damage += f"{problem}."
