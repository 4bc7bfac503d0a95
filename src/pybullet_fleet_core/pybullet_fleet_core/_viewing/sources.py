"""What can be drawn, and getting it to the time that is asked for."""

import math
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from .._facade import checks
from .._facade.handles import SimObject
from .._facade.simulation import Simulation
from .._recording.file_kinds import kind_of, read_snapshot_file
from .._recording.recording import Recording
from .._scenarios.running import Scenario
from .._scenarios.source import BUILT_IN
from .._state.snapshot import read_snapshot
from .._state.state import State
from .._state.table import Ints
from .._systems.routes import Routes, RouteSampler
from ..errors import FleetWarning, InvalidValueError
from .census import routes_of, time_of

Drawable: TypeAlias = checks.PathLike | Simulation | Scenario | Recording

SLACK = 1e-6
"""In seconds."""
_SEEK = 15.0
"""Over more seconds than this, seeking in a recording is quicker than playing it."""


class Moment(NamedTuple):
    state: State
    time: float
    routes: Routes
    contacts: Ints
    """The pairs that have touched since the moment before."""


class Simulated:
    """A state, and a way to a simulation of it that is ours to step. That is taken only if a later time is wanted."""

    def __init__(self, first: Moment, own: Callable[[], Simulation], end: float | None = None) -> None:
        self._first, self._own, self._sampler = first, own, RouteSampler()
        self._sim: Simulation | None = None
        self.start = self.still = first.time
        self.end, self.latest = end, math.inf
        """Where an animation ends unless told, and where it must."""

    def at(self, time: float, *, gather: bool) -> Moment:
        """The last step at or before `time`. With `gather`, it has the contacts of all steps on the way."""
        timestep = self._first.state.settings.timestep
        if time + SLACK < self.start + timestep:
            return self._first
        sim = self._sim = self._sim or self._own()
        return _stepped(sim, int((time + SLACK) / timestep) - sim.tick, self._sampler, gather=gather)


class Recorded:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._time = recording, -math.inf
        self._sim: Simulation | None = None
        self.start, self.latest = recording.start, recording.end
        self.end = self.still = recording.end

    def at(self, time: float, *, gather: bool) -> Moment:
        """The last frame at or before `time`. With `gather`, it has the contacts of the frames on the way."""
        if self._sim is None or time - self._time > _SEEK:
            self._sim, self._time = self._recording.playback(time), time
        steps = int((time - self._time + SLACK) / self._sim.timestep)
        self._time += steps * self._sim.timestep
        return _stepped(self._sim, steps, RouteSampler(), gather=gather)


def _stepped(sim: Simulation, steps: int, sampler: RouteSampler, *, gather: bool) -> Moment:
    engine = sim._engine
    contacts = engine.state.contacts[:0]
    for _ in range(steps):
        sim.step()
        if gather and len(engine.state.contacts):
            contacts = np.union1d(contacts, engine.state.contacts)
    contacts = np.union1d(contacts, engine.state.contacts)
    return Moment(engine.state, time_of(engine) / 1e9, routes_of(engine, sampler), contacts)


def _now(sim: Simulation) -> Moment:
    return _stepped(sim, 0, RouteSampler(), gather=False)


def _from_snapshot(data: bytes) -> Simulated:
    # Unlike a simulation, the state needs none of the user's code.
    state = read_snapshot(data).state
    first = Moment(state, state.tick * state.settings.timestep, RouteSampler().sample(state), state.contacts)
    return Simulated(first, lambda: Simulation.from_snapshot(data))


def _kind_of(source: checks.PathLike) -> str:
    built_in = os.fspath(source) in [each.stem for each in BUILT_IN.glob("*.yaml")]
    if built_in or Path(source).suffix.lower() in (".yaml", ".yml"):
        return "scenario"
    return kind_of(os.fspath(source)) or "world"


def open_source(
    source: Drawable, robots: int | None, resource_paths: Sequence[checks.PathLike], stack: ExitStack
) -> Simulated | Recorded:
    """What has to be closed is left on `stack`."""
    kind = _kind_of(source) if isinstance(source, str | os.PathLike) else ""
    if robots is not None and kind != "scenario":
        raise InvalidValueError("The number of robots can be set only for a scenario's file or name.")
    if isinstance(source, str | os.PathLike):
        if kind == "snapshot":
            return _from_snapshot(read_snapshot_file(os.fspath(source)))
        if kind == "recording":
            recording = stack.enter_context(Recording(source))
            if recording.damage:
                warnings.warn(f"{os.fspath(source)}: {recording.damage}", FleetWarning, stacklevel=3)
            return Recorded(recording)
        if kind == "world":
            world = Simulation()
            SimObject.from_sdf(source, world, resource_paths=resource_paths)
            return Simulated(_now(world), lambda: world)
        source = Scenario.load(source, robots=robots, resource_paths=resource_paths)
    if isinstance(source, Scenario):
        sim = source.build()
        return Simulated(_now(sim), lambda: sim, source.duration)
    if isinstance(source, Simulation):
        return Simulated(_now(source), source.fork)
    if isinstance(source, Recording):
        return Recorded(source)
    raise InvalidValueError(f"Expected a path, a Simulation, a Scenario or a Recording, got {checks.brief(source)}.")
