"""Writing a report, and finding out beforehand whether that will work."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from .._facade import checks
from .._facade.files import replace_file
from ..errors import InvalidValueError


def writable(path: checks.PathLike) -> Path:
    """The file that `path` leads to through links. Raises unless it can be replaced, and leaves it as it is."""
    given = checks.path_text("path", path)
    try:
        file, mode = Path(os.path.realpath(given)), stat.S_IFREG
        with suppress(FileNotFoundError):
            mode = Path(given).stat().st_mode
            if not os.access(Path(given), os.W_OK):
                raise _refusal(given, "it is read-only")
        if stat.S_ISDIR(mode) or given.endswith(os.sep):
            raise _refusal(given, "it names a folder, not a file")
        if not stat.S_ISREG(mode):
            raise _refusal(given, "it is a device or a pipe, not a file")
        if not file.parent.is_dir():
            raise _refusal(given, f"there is no folder {file.parent}")
        tempfile.TemporaryFile(dir=file.parent).close()
    except InvalidValueError:
        raise
    except (OSError, ValueError) as error:
        raise _refusal(given, getattr(error, "strerror", error)) from None
    return file


def saved(text: str, path: checks.PathLike | None) -> str:
    """`text`, after writing it to `path` if there is one. A file that was there is intact if that fails."""
    if path is not None:
        try:
            replace_file(writable(path), text.encode())
        except OSError as error:
            raise _refusal(os.fspath(path), error.strerror) from None
    return text


def _refusal(path: str, reason: object) -> InvalidValueError:
    return InvalidValueError(f"Cannot write {path or repr(path)}: {reason}.")
