"""Robots of the world that no fleet has. They never move, and routes do not avoid them."""

import warnings

import numpy as np

from .._facade.simulation import Simulation
from ..errors import FleetWarning
from ..geometry import Floats
from .loads import extent
from .roster import Group
from .source import Source
from .worlds import World, links


def warn_of_bystanders(source: Source, sim: Simulation, world: World, groups: list[Group]) -> None:
    """Name those that stand on a fleet's lanes, where they would stop it for good."""
    state, members = sim._engine.state, {row for group in groups for row in group.rows.tolist()}
    others = [robot._row for robot in sim.robots if robot._row not in members]
    for group in groups if others and world.graphs else ():
        number = group.spec["graph"]
        ends = np.array(world.points[number])[np.array(links(world.graphs[number]), dtype=np.int64).reshape(-1, 2)]
        radius = max(extent(state.model_of(row)).radius for row in group.rows.tolist())
        names = [
            repr(state.names[row])
            for row in others
            if _distance(state.table.position[row], ends) < radius + extent(state.model_of(row)).radius
        ]
        if names:
            message = (
                f"robots of the world that are in no fleet stand on this fleet's lanes, and will not make way: "
                f"{', '.join(names)}. List them under 'robots' in a fleet."
            )
            warnings.warn(str(source.error(group.keys, message)), FleetWarning, stacklevel=4)


def _distance(point: Floats, ends: Floats) -> float:
    """To the nearest of the segments `ends`, of shape (n, 2, 3)."""
    offsets, spans = point - ends[:, 0], ends[:, 1] - ends[:, 0]
    along = np.clip((offsets * spans).sum(axis=1) / np.maximum(np.square(spans).sum(axis=1), 1e-12), 0, 1)
    return float(np.linalg.norm(offsets - along[:, None] * spans, axis=1).min(initial=np.inf))
