"""Starting a file where there may be one already."""

import os
import warnings
from contextlib import suppress
from itertools import count
from pathlib import Path

from .._models.callers import callers_level
from ..errors import FleetWarning
from .container_records import File


def create(path: Path, start: bytes) -> File:
    """A new file that begins with `start`. One that was there gets a number. After an `OSError` all is as it was."""
    kept = _set_aside(path) if path.is_file() and path.stat().st_size else None
    is_new = not os.path.lexists(path)
    try:
        file = File(path, os.O_RDWR | os.O_CREAT | (os.O_EXCL if is_new else 0))
        try:
            file.append(start)
        except OSError:
            file.close()
            with suppress(OSError):
                if is_new:
                    path.unlink()
                else:
                    os.truncate(path, 0)
            raise
    except OSError:
        if kept is not None and not os.path.lexists(path):
            kept.rename(path)
        raise
    return file


def _set_aside(path: Path) -> Path:
    for number in count(1):
        kept = path.with_name(f"{path.stem}.{number}{path.suffix}")
        # Renaming replaces what is there, so the name is claimed first.
        with suppress(FileExistsError):
            kept.touch(exist_ok=False)
            break
    try:
        warnings.warn(f"{path} exists already, and is kept as {kept.name}.", FleetWarning, stacklevel=callers_level())
        path.replace(kept)
    except (OSError, FleetWarning):
        kept.unlink()
        raise
    return kept
