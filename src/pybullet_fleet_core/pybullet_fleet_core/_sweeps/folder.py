"""A sweep's output folder, in which each finished run is kept at once."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._facade.files import replace_file
from ..errors import InvalidValueError
from .planning import Case
from .working import Answer

JOURNAL = "finished.jsonl"
RUNS, SUMMARY, PLOT = REPORTS = ("runs.csv", "summary.csv", "throughput.png")


class Folder:
    """`kept` has the answers by their cases' keys, also those of other sweeps: going back to one costs nothing."""

    def __init__(self, path: Path, journal: BinaryIO) -> None:
        self.path, self._journal = path, journal
        self.kept: dict[str, Answer] = {}
        journal.seek(0)
        line = b"\n"
        for line in journal:
            # A line that a crash has cut short is no JSON, and its run is done again.
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                self.kept[entry["key"]] = {"figures": dict(entry["figures"]), "alarms": list(entry["alarms"])}
        self._torn = not line.endswith(b"\n")

    def keep(self, case: Case, answer: Answer) -> None:
        self.kept[case.key] = answer
        line = json.dumps({"key": case.key, "values": case.values, **answer})
        data, self._torn = b"\n" * self._torn + line.encode() + b"\n", False
        with _writing(self.path / JOURNAL):
            while data:
                data = data[os.write(self._journal.fileno(), data) :]
            os.fsync(self._journal.fileno())

    def clear_reports(self) -> None:
        """Those of an earlier sweep must not pass for this one's, should it be killed."""
        for name in REPORTS:
            with _writing(self.path / name):
                (self.path / name).unlink(missing_ok=True)

    def write(self, name: str, data: bytes) -> None:
        with _writing(self.path / name):
            replace_file(self.path / name, data)


@contextmanager
def opened(path: Path) -> Iterator[Folder]:
    """Made if need be, and for this process alone."""
    with ExitStack() as stack:
        with _writing(path):
            if path.exists() and not path.is_dir():
                raise InvalidValueError(f"--out takes a folder, and {path} is a file.")
            for name in () if (path / JOURNAL).exists() else REPORTS:
                if (path / name).exists():
                    raise InvalidValueError(f"{path} is not a sweep's folder, and its {name} would be overwritten.")
            path.mkdir(parents=True, exist_ok=True)
            journal = stack.enter_context((path / JOURNAL).open("a+b"))
            try:
                fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InvalidValueError(f"Another sweep is writing to {path}. Give this one its own --out.") from None
            except OSError:
                # Some network file systems have no locks.
                pass
            folder = Folder(path, journal)
        yield folder


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidValueError(f"Cannot write {path}: {error.strerror}.") from None
