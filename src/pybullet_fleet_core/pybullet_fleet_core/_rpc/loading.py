"""Building a world or a scenario: for ``fleetsim serve``, and for a request, which may read only certain folders."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._facade import checks
from .._facade.handles import SimObject
from .._facade.lane_graph import LaneGraph
from .._facade.simulation import Simulation
from .._models.resources import absolute, confined, is_fenced_off
from .._scenarios.running import Scenario
from .._scenarios.source import BUILT_IN
from ..errors import InvalidValueError, ModelError, UnknownNameError
from . import limits
from .schema import given


def add_graphs(sim: Simulation, files: Sequence[checks.PathLike]) -> None:
    graphs = [LaneGraph.from_file(file) for file in files]
    for graph, robots in zip(graphs, sim.traffic.robots_beside(graphs), strict=True):
        sim.traffic.add_graph(graph, robots)


def build(request: Any, like: Simulation, folders: Sequence[Path]) -> bytes:
    """The snapshot of what a ``LoadRequest`` asks for. Of `like`, which may be stepping, it reads only settings."""
    with confined(folders):
        if request.HasField("scenario"):
            return _scenario(request, folders)
        if request.HasField("world"):
            return _world(request, like, folders)
    raise InvalidValueError("A load needs a world or a scenario.")


def _scenario(request: Any, folders: Sequence[Path]) -> bytes:
    source, built_in = request.scenario, sorted(path.stem for path in BUILT_IN.glob("*.yaml"))
    if source.HasField("robots"):
        checks.whole("robots", source.robots, 1, limits.BATCH)
    file = source.file if source.file in built_in else _file(source.file, folders)
    if file is None:
        raise UnknownNameError(f"{_absent(source.file)} The built-in scenarios are {', '.join(built_in)}.")
    options = given(source, "robots", "duration") | given(request, "seed")
    response = request.collision_response or None
    return Scenario.load(file, collision_response=response, resource_paths=folders, **options)._start


def _world(request: Any, like: Simulation, folders: Sequence[Path]) -> bytes:
    source, settings = request.world, like._engine.state.settings
    limits.check_batch("nav_graphs", source.nav_graphs, 0)
    sim = Simulation(
        source.timestep if source.HasField("timestep") else settings.timestep,
        like.backend,
        like._engine.state.physics.engine or None,
        request.collision_response or settings.collision_response,
        seed=request.seed,
        collision_margin=settings.collision_margin,
        collision_frequency=None
        if settings.collision_interval == 1
        else 1 / (settings.collision_interval * settings.timestep),
        blocked_timeout=settings.blocked_timeout if settings.blocked_timeout < math.inf else None,
    )
    if source.file:
        file = None if "://" in source.file else _file(source.file, folders)
        if file is None and "://" not in source.file and set(source.file) & set("./\\~"):
            raise UnknownNameError(_absent(source.file))
        SimObject.from_sdf(file or source.file, sim, folders)
    graphs = []
    for name in source.nav_graphs:
        if (file := _file(name, folders)) is None:
            raise UnknownNameError(_absent(name))
        graphs.append(file)
    add_graphs(sim, graphs)
    return sim.snapshot()


def _file(name: str, folders: Sequence[Path]) -> Path | None:
    """Permission comes first, so that an answer never tells whether a forbidden file exists."""
    paths = [absolute(folder / checks.label("file", name)) for folder in folders]
    allowed = [path for path in paths if not is_fenced_off(path)]
    if paths and not allowed:
        raise ModelError(f"{checks.brief(name)} is outside the resource paths, so a request cannot load it.")
    return next(filter(os.path.isfile, allowed), None)


def _absent(name: str) -> str:
    return f"There is no file {checks.brief(name)} in the server's resource paths."
