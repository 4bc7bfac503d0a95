"""The `Viewer` class."""

import atexit
import importlib
import warnings
from pathlib import Path
from typing import Self

import numpy as np

from .._facade import checks
from .._facade.simulation import Simulation
from ..errors import FleetWarning, InvalidValueError, UnsupportedError
from .census import time_of

_OLDEST_RERUN = (0, 47)


def _require_rerun() -> None:
    hint = "pip install 'rerun-sdk>={}.{}'".format(*_OLDEST_RERUN)
    try:
        version = getattr(importlib.import_module("rerun"), "__version_info__", ())
    except ImportError as error:
        raise UnsupportedError(f"The viewer needs Rerun ({error}): {hint}.") from None
    if version[:2] < _OLDEST_RERUN:
        raise UnsupportedError(f"The viewer needs a newer Rerun than the one that is installed: {hint}.")


class Viewer:
    """Shows a simulation or a playback in Rerun, from now until `close` or the end of a ``with`` block.

    It changes nothing in the simulation. If its window is closed or its file cannot be written any more, it gives one
    `FleetWarning` and closes, and the run goes on.

    Args:
        file: An .rrd file to write, in place of opening a window. If there is no screen either, a new file in the
            current folder is written. `path` names it.
        rate: Frames for each second of simulation time, and at most one for each step.
    """

    def __init__(self, sim: Simulation, *, file: checks.PathLike | None = None, rate: float = 10.0) -> None:
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        self._period = round(1e9 / checks.number("rate", rate))
        _require_rerun()
        from .feed import Feed

        self._engine, self._feed, self._closed = sim._engine, Feed(sim._engine, file), False
        self._offset = 0
        self._time = self._due = self._clock()
        self._contacts = self._engine.state.contacts
        self._unsubscribe = sim.on_step(self._after_step)
        atexit.register(self.close)
        try:
            self._send()
        except BaseException:
            self._end("")
            raise

    @property
    def path(self) -> Path | None:
        """The file that is written, or None for a window."""
        return self._feed.outlet.path

    @property
    def closed(self) -> bool:
        return self._closed

    def _clock(self) -> int:
        return time_of(self._engine) + self._offset

    def _after_step(self, sim: Simulation) -> None:
        if self._closed:
            return
        if (now := self._clock()) <= self._time:
            # A snapshot was restored, and the timeline goes on from where it was.
            self._offset += self._time + round(sim.timestep * 1e9) - now
        self._time, contacts = self._clock(), self._engine.state.contacts
        if len(contacts):
            self._contacts = np.union1d(self._contacts, contacts) if len(self._contacts) else contacts
        if self._time >= self._due:
            self._send()

    def _send(self) -> None:
        self._due = (self._time // self._period + 1) * self._period - 1000
        if self._due <= self._time:
            self._due += self._period
        if not self._feed.outlet.is_behind:
            self._feed.send(self._time, self._contacts)
            self._contacts = self._contacts[:0]
        if trouble := self._feed.outlet.push():
            self._end(f"{trouble} The run goes on without it.")

    def _end(self, trouble: str) -> None:
        self._closed = True
        self._unsubscribe()
        atexit.unregister(self.close)
        at_close = self._feed.close()
        if trouble or at_close:
            warnings.warn(trouble or at_close, FleetWarning, stacklevel=3)

    def close(self) -> None:
        """Send the last frame and finish the file. A window stays open. Calling this again does nothing."""
        if not self._closed:
            try:
                contacts = np.union1d(self._contacts, self._engine.state.contacts)
                self._feed.send(self._time, contacts, last=True)
            finally:
                self._end("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
