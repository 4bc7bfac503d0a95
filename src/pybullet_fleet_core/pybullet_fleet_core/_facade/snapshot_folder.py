"""The one folder that snapshot requests can reach."""

import os
import re
import stat
from pathlib import Path

from ..errors import InvalidValueError, SnapshotError, UnknownNameError
from . import checks

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_SUFFIX = ".snapshot"


class SnapshotFolder:
    """Maps names from a network to plain files directly inside a folder, which is made when it is first needed."""

    def __init__(self, path: checks.PathLike) -> None:
        self.path = checks.file("path", path).absolute()

    def path_to_write(self, name: str) -> Path:
        file = self._file(name)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(file):
                _require_plain(name, file.lstat())
        except OSError as error:
            raise SnapshotError(f"Cannot use the snapshot folder {self.path}: {error.strerror}.") from None
        return file

    def read(self, name: str) -> bytes:
        file = self._file(name)
        try:
            _require_plain(name, file.lstat())
            # The flags hold even if a link or a pipe takes the file's place after that look.
            with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
                _require_plain(name, os.fstat(opened.fileno()))
                return opened.read()
        except FileNotFoundError:
            known = sorted(other.stem for other in self.path.glob(f"*{_SUFFIX}"))
            raise UnknownNameError.among("snapshot", name, known) from None
        except OSError as error:
            raise SnapshotError(f"Cannot read the snapshot {name!r}: {error.strerror}.") from None

    def _file(self, name: str) -> Path:
        if not _NAME.fullmatch(checks.text("name", name)):
            raise InvalidValueError(
                f"{name[:120]!r} is no name for a snapshot. Use up to 100 ASCII letters, digits, '_', '-' and '.', "
                "starting with a letter or digit."
            )
        return self.path / f"{name}{_SUFFIX}"


def _require_plain(name: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise SnapshotError(f"The snapshot {name!r} is a link or something else that is not a plain file.")
