"""Recordings and snapshot files as the input of a command."""

import argparse
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from .._facade.services import CodeNeededError
from .._facade.simulation import Simulation
from ..errors import InvalidValueError, SnapshotError
from .common import complain

_MAGIC: dict[bytes, Literal["recording", "snapshot"]] = {b"\x89MCAP0\r\n": "recording", b"FLEETSIM": "snapshot"}
_SUFFIXES: dict[str, Literal["recording", "snapshot"]] = {".mcap": "recording", ".snapshot": "snapshot"}
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:\.\d+)?)")


def seconds(text: str) -> float:
    """A time on the command line."""
    with suppress(ValueError):
        if found := _CLOCK.fullmatch(text):
            value = int(found[1] or 0) * 3600 + int(found[2]) * 60 + float(found[3])
        else:
            value = float(text)
        if 0 <= value < math.inf:
            return value
    raise argparse.ArgumentTypeError(f"{text!r} is no time: give seconds, m:ss or h:mm:ss")


def clock(time: float) -> str:
    """In a form that `seconds` reads."""
    minutes, milliseconds = divmod(round(time * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".")


def kind_of(given: str) -> Literal["recording", "snapshot"] | None:
    """By its first bytes. One that is missing or has lost those goes by its name, to get the error that fits."""
    file = Path(os.path.expanduser(given))  # noqa: PTH111 - `Path` can raise.
    with suppress(OSError, ValueError):
        # Opening a pipe would wait for ever.
        if file.is_file():
            with file.open("rb") as opened:
                if kind := _MAGIC.get(opened.read(8)):
                    return kind
    return _SUFFIXES.get(file.suffix.lower())


@contextmanager
def without_user_code(call: str) -> Iterator[None]:
    """The core's error asks for an argument that a command line cannot give. `call` is where Python takes it."""
    try:
        yield
    except CodeNeededError as error:
        raise CodeNeededError(f"This needs your own code, so use {call} from Python. {error}") from None


def resumed(given: str, time: float | None, backend: str | None, threads: int) -> Simulation:
    """The simulation of a snapshot file, or of a recording at `time` or its end."""
    if kind_of(given) == "snapshot":
        if time is not None:
            raise InvalidValueError(f"--at goes with a recording, and {given} is a snapshot.")
        with without_user_code("Simulation.from_snapshot"):
            return Simulation.from_snapshot(_read(given), backend=backend, threads=threads)
    from ..recording import Recording

    with Recording(given) as recording, without_user_code("Recording.simulation"):
        if recording.damage:
            complain("warning", f"{given}: {recording.damage}")
        return recording.simulation(time, backend=backend, threads=threads)


def _read(given: str) -> bytes:
    file = Path(os.path.expanduser(given))  # noqa: PTH111 - `Path` can raise.
    try:
        if file.exists() and not file.is_file():
            raise SnapshotError(f"Cannot read the snapshot {given}: it is not a file.")
        return file.read_bytes()
    except OSError as error:
        raise SnapshotError(f"Cannot read the snapshot {given}: {error.strerror}.") from None
