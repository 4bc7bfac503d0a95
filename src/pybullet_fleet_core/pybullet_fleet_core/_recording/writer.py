"""Writing a recording's file, so that all but its open chunk outlasts the process."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

from .._backends.interrupts import uninterrupted
from ..errors import RecordingError
from .container import CHANNELS, Message, require_libraries

# A seek decompresses a whole chunk, and the index has an entry for each.
_CHUNK_BYTES = 1 << 20
_LARGEST_CHUNK_BYTES = 1 << 25
_MESSAGE_BYTES = 100
_CHUNK_SECONDS = 1.0


class Writer:
    """Appends to a new recording. A file that is at `path` is kept under a number, with a `FleetWarning`.

    Once a write has failed, every call that would write raises that `RecordingError` again, and so does `close`.
    """

    def __init__(self, path: Path, metadata: dict[str, str]) -> None:
        require_libraries()
        from .container_blocks import Packer
        from .container_head import make_head
        from .writer_place import create

        self.path = path
        self._packer = Packer()
        self._messages: list[Message] = []
        self._size = self._time = 0
        self._due = 0.0
        self._attached: frozenset[str] = frozenset()
        self._failure = ""
        self._closed = False
        head = make_head(metadata)
        try:
            self._file = create(path, head)
        except (OSError, ValueError) as error:
            raise RecordingError(f"Cannot record to {path}: {getattr(error, 'strerror', error)}.") from None

    def write(self, topic: str, time: int, data: bytes) -> None:
        """Add a message at `time`, in nanoseconds. Those of one time share a chunk, unless it is flushed or huge."""
        self._check()
        if topic not in CHANNELS:
            raise RecordingError(f"A recording has no topic {topic!r}.")
        if not self._time <= time < 1 << 63:
            raise RecordingError(f"The time of a recording cannot go from {self._time} to {time} ns.")
        if self._size >= (_CHUNK_BYTES if time > self._time else _LARGEST_CHUNK_BYTES):
            self.flush()
        if not self._messages:
            self._due = monotonic() + _CHUNK_SECONDS
        self._time = time
        self._size += len(data) + _MESSAGE_BYTES
        self._messages.append(Message(topic, time, bytes(data)))

    def has(self, name: str) -> bool:
        return name in self._attached

    def attach(self, name: str, data: bytes) -> None:
        """Store `data` under `name`, unless that was done before. It is in the file before any later message."""
        self._check()

        def append() -> None:
            self._file.append(self._packer.attachment(self._file.size, self._time, name, data))
            self._attached |= {name}

        if name not in self._attached:
            self._guarded(append)

    def flush(self) -> None:
        """End the open chunk and hand it to the operating system."""
        self._check()
        if self._messages:
            self._guarded(self._end_chunk)

    def poll(self) -> None:
        """Flush, if the open chunk is over a second old."""
        self._check()
        if self._messages and monotonic() >= self._due:
            self.flush()

    def close(self) -> None:
        """Write the index, and wait until the disk has it all. A second call does nothing."""
        if self._closed:
            return
        try:
            uninterrupted(self._close)
        except RecordingError:
            self._closed = True
            raise

    def _check(self) -> None:
        if self._failure or self._closed:
            raise RecordingError(self._failure or f"The recording {self.path} is closed.")

    def _end_chunk(self) -> None:
        self._file.append(self._packer.chunk(self._file.size, self._messages))
        self._messages, self._size = [], 0

    def _close(self) -> None:
        self.flush()
        self._guarded(self._finish)
        self._closed = True
        self._file.close()

    def _finish(self) -> None:
        from .container_head import read_head
        from .container_records import DamageError
        from .container_summary import finish

        try:
            finish(self._file, read_head(self._file))
        except (DamageError, RecordingError):
            raise OSError(0, "Something else has changed the file") from None

    def _guarded(self, work: Callable[[], None]) -> None:
        """Do `work` whole or not at all. Ctrl-C waits for it, but the handler of another signal may raise within."""

        def attempt() -> None:
            before = self._file.size, self._messages, self._size, self._attached
            try:
                work()
            except OSError as error:
                cause = error.strerror or error
                self._failure = f"The recording {self.path} has ended: {cause}. It opens up to its last whole chunk."
                self._messages = []
                with suppress(OSError):
                    self._file.close()
                raise RecordingError(self._failure) from None
            except BaseException:
                size, self._messages, self._size, self._attached = before
                self._file.cut(size)
                raise

        uninterrupted(attempt)
