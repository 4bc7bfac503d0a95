"""Folders of the workspace: one writer at a time, and a record of which steps have finished."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from workspace.console import say


class Stamp:
    """What a step was last finished for. Cleared before the step and written after it, so an interruption shows."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / "stamps" / name

    def read(self) -> str | None:
        return self._path.read_text() if self._path.exists() else None

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def write(self, value: str) -> None:
        write_if_changed(self._path, value)


def write_if_changed(path: Path, text: str) -> None:
    """Write atomically, and keep the old time stamp when nothing changes so that nothing is rebuilt."""
    if path.exists() and path.read_text() == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text)
    partial.replace(path)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


@contextmanager
def claimed(folder: Path, made_for: str = "", check: Callable[[], None] | None = None) -> Iterator[None]:
    """Have ``folder`` to ourselves, emptied if it was made in another place, by another Python or for something else.

    Virtual environments and CMake caches hold absolute paths, so none of them survives such a change. ``check``
    runs before starting afresh, so that a call with the wrong Python raises and does not cost a good build.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(folder.name + ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another process that is working in {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        origin = Stamp(folder, "origin")
        python = f"{Path(sys.base_prefix).resolve()} {sys.version_info.major}.{sys.version_info.minor}"
        expected = f"{folder}\n{python}\n{made_for}"
        if origin.read() != expected:
            if check:
                check()
            if folder.exists():
                say(f"Starting {folder} afresh: it was made in another place or with other software")
            origin.clear()
            remove(folder)
            origin.write(expected)
        # If we are killed, the step that we started goes on writing. It keeps the lock until it has ended.
        os.set_inheritable(lock.fileno(), True)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)
