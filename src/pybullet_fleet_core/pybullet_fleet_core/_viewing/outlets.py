"""Where Rerun's data goes: into a file, or down a pipe to a window."""

import itertools
import os
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import rerun as rr

from .._facade import checks
from .._reports.files import writable
from .._reports.words import printable
from ..errors import InvalidValueError, UnsupportedError

_BACKLOG = 64 << 20
"""The bytes that may wait for a window before frames are left out."""
_PATIENCE = 10.0
"""How long, in seconds, the end of a run waits for a window that reads nothing."""


class File:
    """An .rrd file. It is written as the run goes, so it opens after a crash too.

    Rerun writes into a pipe, and a thread copies that. After an error of its own in writing, Rerun can hang for good.
    """

    is_behind = False

    def __init__(self, stream: Any, path: Path) -> None:
        self._stream, self._trouble = stream, ""
        self.path: Path | None = path
        try:
            file = path.open("wb")
        except OSError as error:
            raise InvalidValueError(f"Cannot write {path}: {error.strerror}.") from None
        source, sink = os.pipe()
        self._thread = threading.Thread(target=self._copy, args=(source, file), name="fleetsim-viewer", daemon=True)
        self._thread.start()
        try:
            stream.save(f"/dev/fd/{sink}")
        finally:
            os.close(sink)

    def _copy(self, source: int, file: BinaryIO) -> None:
        try:
            with file:
                while data := os.read(source, 1 << 20):
                    file.write(data)
                    file.flush()
        except OSError as error:
            self._trouble = f"Cannot write any more of {self.path}: {error.strerror}."
            while os.read(source, 1 << 20):
                pass
        os.close(source)

    def push(self) -> str:
        """Returns why no more can be written, or an empty string."""
        return self._trouble

    def close(self) -> str:
        self._stream.disconnect()
        # A process that was forked meanwhile keeps the pipe open, so its end may never come.
        self._thread.join(_PATIENCE)
        return self._trouble


class Window:
    """Rerun's own program. It is fed through a pipe and a thread, so nothing that it does can hold up the run.

    Rerun's gRPC client would wait for as long as a window is frozen.
    """

    path: Path | None = None

    def __init__(self, stream: Any) -> None:
        self._stream, self._source = stream, rr.binary_stream(stream)
        self._queue: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._queued = self._written = 0
        self._done = threading.Event()
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it.
        # Given "-", it would read to the end before it opens the window. It always opens a port for remote control.
        options = ["/dev/stdin", "--bind", "127.0.0.1", "--port", "0", "--hide-welcome-screen", "--expect-data-soon"]
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "rerun_cli", *options],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._complaints,
                # With CI set, it sends no usage analytics.
                env={"RUST_LOG": "error", **os.environ, "CI": "1", "NO_COLOR": "1"},
                # It outlives the run, and Ctrl-C.
                start_new_session=True,
            )
        except OSError as error:
            self._complaints.close()
            raise UnsupportedError(f"Cannot start Rerun's viewer: {error.strerror}.") from None
        threading.Thread(target=self._feed, name="fleetsim-viewer", daemon=True).start()

    def _feed(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin as pipe:
            while data := memoryview(self._queue.get()):
                while data:
                    count = pipe.write(data[: 1 << 18])
                    data, self._written = data[count:], self._written + count
        self._done.set()
        self._process.wait()

    @property
    def is_behind(self) -> bool:
        return self._queued - self._written > _BACKLOG

    def push(self) -> str:
        """Pass on what was logged. Returns why that has become impossible, or an empty string."""
        if data := self._source.read():
            self._queued += len(data)
            self._queue.put(data)
        return self._trouble()

    def _trouble(self) -> str:
        if self._written < self._queued and self._done.is_set():
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1.0)
        elif self._process.poll() is None:
            return ""
        if not self._process.returncode:
            return "The viewer's window was closed."
        self._complaints.seek(max(self._complaints.seek(0, os.SEEK_END) - 1000, 0))
        lines = self._complaints.read().decode(errors="replace").strip().splitlines()
        return f"The viewer's window has failed: {printable(lines[-1]) if lines else 'it gave no reason'}."

    def close(self) -> str:
        trouble, written = self.push(), -1
        self._queue.put(b"")
        while not trouble and written != self._written:
            written = self._written
            if self._done.wait(_PATIENCE):
                trouble = self._trouble() if self._written < self._queued else ""
                break
        else:
            trouble = trouble or "The viewer's window does not respond, so it lacks the end of the run."
        self._stream.disconnect()
        self._complaints.close()
        return trouble


def _new_file() -> Path:
    names = ("fleetsim.rrd" if number == 1 else f"fleetsim-{number}.rrd" for number in itertools.count(1))
    while True:
        path = Path(next(names))
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise InvalidValueError(f"There is no screen, and {path} cannot be written: {error.strerror}.") from None
        return path


def open_outlet(stream: Any, file: checks.PathLike | None) -> File | Window:
    """`file`, or else a window, or else a new file in the current folder."""
    if file is None:
        has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        return Window(stream) if has_screen else File(stream, _new_file())
    path = checks.file("file", file)
    # This also keeps a slip on the command line from overwriting a scenario or a recording.
    if path.suffix != ".rrd":
        raise InvalidValueError(f"The viewer's file must have a name that ends in .rrd, got {os.fspath(file)!r}.")
    writable(file)
    return File(stream, path)
