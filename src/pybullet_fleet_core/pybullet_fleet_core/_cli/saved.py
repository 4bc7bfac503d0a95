"""Recordings and snapshot files as the input of a command."""

import argparse
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._facade.services import CodeNeededError
from .._facade.simulation import Simulation
from .._recording.file_kinds import kind_of, read_snapshot_file
from ..errors import InvalidValueError
from .common import complain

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
            return Simulation.from_snapshot(read_snapshot_file(given), backend=backend, threads=threads)
    from ..recording import Recording

    with Recording(given) as recording, without_user_code("Recording.simulation"):
        if recording.damage:
            complain("warning", f"{given}: {recording.damage}")
        return recording.simulation(time, backend=backend, threads=threads)
