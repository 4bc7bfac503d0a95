"""Writing a file so that it is either the old one or the whole new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SnapshotError


def write_atomically(path: Path, data: bytes) -> None:
    try:
        # Renaming would put a file in the place of /dev/null.
        if path.exists() and not path.is_file():
            raise OSError(0, "It is a folder" if path.is_dir() else "It is a device or a pipe, not a file")
        replace_file(path, data)
    except (OSError, ValueError) as error:
        raise SnapshotError(f"Cannot write the snapshot {path}: {getattr(error, 'strerror', error)}.") from error


def replace_file(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty file to write, which takes the place of `path` unless the block raises."""
    partial = path.parent / f".{secrets.token_hex(8)}.partial"
    try:
        with partial.open("xb") as file:
            yield partial
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError, ValueError):
            partial.unlink()
    # The rename outlasts a power cut only once the folder is on disk too. Not every file system can do that.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
