"""Mounting lidars, and reading them."""

import numpy as np

from .._backends.scene import Scene
from .._models.lidar import Lidar
from .._state.lidars import lidars_of
from .._state.state import State
from .._state.table import Ints
from .._systems import lidar as scanning
from ..errors import DuplicateNameError, InvalidValueError, UnknownNameError, UnsupportedError
from ..geometry import Floats
from . import checks
from .engine import Engine


def add_lidar(state: State, row: int, lidar: Lidar) -> None:
    if type(lidar) is not Lidar:
        raise InvalidValueError(f"lidar must be a sensors.Lidar, got {checks.brief(lidar)}.")
    links = [link.name for link in state.model_of(row).links]
    if lidar.link is not None and lidar.link not in links:
        raise UnknownNameError.among("link", lidar.link, links)
    if any(other.name == lidar.name for other in lidars_of(state, row)):
        raise DuplicateNameError(f"{state.names[row]!r} has a lidar called {lidar.name!r} already.")
    state.lidars[row] = (*state.lidars.get(row, ()), lidar)
    # A recording's frames do not hold lidars, and this has it write a delta.
    state.roster_version += 1


def _find(state: State, row: int, name: str | None) -> Lidar:
    lidars = lidars_of(state, row)
    if not lidars:
        raise UnsupportedError(f"{state.names[row]!r} has no lidar. Give it one with add_lidar.")
    for lidar in lidars:
        if name is None or lidar.name == name:
            return lidar
    raise UnknownNameError.among(f"lidar on {state.names[row]!r}", name, [lidar.name for lidar in lidars])


def _scene(engine: Engine) -> Scene:
    """The step's own scene where that shows the state as it is, and else another: only a step may refresh its own.

    A playback moves joints without telling it, and for dynamic bodies it has the joints of their guides.
    """
    state, own = engine.state, engine.backend.scene
    if not (own.stale or engine.player is not None or state.physics.bodies):
        engine.scanned = None
        return own
    key = own, state.roster_version, state.static_version, state.joints.data[:, 0].tobytes()
    if engine.scanned is None or engine.scanned[0] != key:
        scene = Scene(state, engine.backend.pose_kits)
        scene.refresh()
        engine.scanned = key, scene
    return engine.scanned[1]


def scan(engine: Engine, rows: Ints, name: str | None) -> Floats:
    """Shape (rows, beams)."""
    state, alike = engine.state, dict[tuple[int, Lidar], list[int]]()
    name = None if name is None else checks.text("A lidar's name", name)
    for index, (row, model) in enumerate(zip(rows.tolist(), state.table.model[rows].tolist(), strict=True)):
        alike.setdefault((model, _find(state, row, name)), []).append(index)
    counts = sorted({lidar.beams for _, lidar in alike})
    if len(counts) > 1:
        raise InvalidValueError(f"These lidars have {counts[0]} and {counts[-1]} beams. Make a group for each kind.")
    scene, ranges = _scene(engine), np.empty((len(rows), max(counts, default=0)))
    for (_, lidar), members in alike.items():
        ranges[members] = scanning.scan(engine.backend, scene, rows[members], lidar)
    return ranges
