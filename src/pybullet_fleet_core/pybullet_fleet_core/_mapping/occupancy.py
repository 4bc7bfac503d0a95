"""The `OccupancyMap` class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._facade import checks
from .._facade.simulation import Simulation
from .._state.state import State
from .._state.table import FARTHEST, NO_DRIVE, Flags
from ..errors import InvalidValueError, UnknownNameError
from ..geometry import Floats
from . import raster
from .map_files import write_map
from .section import SUNK, Section, section_of

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
_MOST_CELLS = 100_000_000
_MARGIN = 1.0
"""Metres around all that is mapped."""
_FLOOR_REACH = 15.0
"""A floor is mapped up to this far beyond the rest, since some are a kilometre wide."""
_SOLID_SHARE = 0.95
_LEAST_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """One level from above, as Nav2 takes it. Make one with `of`.

    Attributes:
        cells: Shape (rows, columns), with rows along y and columns along x, as in ``nav_msgs/OccupancyGrid``: 0 where
            it is free, 100 where it is occupied, and -1 where there is no floor.
        resolution: The side of a cell in metres.
        origin: The corner of cell (0, 0) that has the least x and y, and the level's elevation.
        level: Its name, or None in a world without levels.
    """

    cells: NDArray[np.int8]
    resolution: float
    origin: tuple[float, float, float]
    level: str | None

    @classmethod
    def of(
        cls,
        sim: Simulation,
        level: str | None = None,
        *,
        resolution: float = 0.05,
        heights: ArrayLike = (0.05, 1.0),
        region: ArrayLike | None = None,
        movable: bool = False,
    ) -> OccupancyMap:
        """The map of a simulation's scenery. It has no robots and no doors, and lifts stand at the level.

        Args:
            level: By default the lowest, or the height zero where there are none.
            heights: What is between these two, in metres above the level, is an obstacle.
            region: Two opposite corners as x, y, x, y. By default all that is on the level.
            movable: Also map the loose objects that nothing carries, where they are now.
        """
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        return map_of(sim._engine.state, level, resolution, heights, region, movable)

    def save(self, path: checks.PathLike) -> None:
        """Write map_server's two files: `path`, which ends in ``.yaml``, and a ``.pgm`` of the same name."""
        write_map(path, self.cells, self.resolution, self.origin)


def map_of(
    state: State, level: str | None, resolution: float, heights: ArrayLike, region: ArrayLike | None, movable: bool
) -> OccupancyMap:
    resolution = checks.number("resolution", resolution)
    level, elevation = _level(state.site.levels, level)
    low, high = checks.array("heights", heights, (2,)).tolist()
    if low > high:
        raise InvalidValueError(f"heights must be the lower one and then the upper one, got {low:g} and {high:g}.")
    # A hair above it, so that a floor whose top is just there is none.
    band = elevation + low + 1e-5, elevation + max(high, low + 2e-5)
    section = section_of(state, elevation, *band, movable=checks.flag("movable", movable))
    visited = _visited(state, elevation)
    corners = _extent(section, visited) if region is None else checks.array("region", region, (4,)).reshape(2, 2)
    first = np.floor(corners.min(axis=0) / resolution + 1e-6)
    columns, rows = (np.ceil(corners.max(axis=0) / resolution - 1e-6) - first).tolist()
    if not columns * rows:
        raise InvalidValueError(f"region must have a width and a height, got {checks.brief(region)}.")
    if columns * rows > _MOST_CELLS:
        raise InvalidValueError(
            f"The map would have {columns:,.0f} by {rows:,.0f} cells, and the most is {_MOST_CELLS:,} in all. "
            "Choose a coarser resolution or a smaller region."
        )

    def in_cells(points: Floats) -> Floats:
        scaled: Floats = points[..., :2] / resolution - first
        return scaled

    shape = int(rows), int(columns)
    cells = np.full(shape, FREE, dtype=np.int8)
    if _floor_has_edges(section, visited):
        cells[~raster.touched(in_cells(section.floors), shape)] = UNKNOWN
    surfaces = raster.touched(in_cells(section.obstacles), shape)
    covered = raster.winding(in_cells(section.covers), shape) > 0
    cells[surfaces | _insides(surfaces, covered, in_cells(visited))] = OCCUPIED
    x, y = np.round(first * resolution, 9).tolist()
    return OccupancyMap(cells, resolution, (x, y, elevation), level)


def _level(levels: dict[str, float], name: str | None) -> tuple[str | None, float]:
    if name is None:
        return min(levels.items(), key=lambda level: level[1], default=(None, 0.0))
    if checks.text("level", name) not in levels:
        raise UnknownNameError.among("level", name, levels)
    return name, levels[name]


def _visited(state: State, elevation: float) -> Floats:
    """Where the level has robots and the nodes of lanes."""
    table = state.table
    points = np.concatenate([table.position[table.drive != NO_DRIVE], state.traffic.network.points])
    on_level: Floats = points[(points[:, 2] >= elevation - SUNK) & (points[:, 2] < elevation + 1.0)]
    return on_level


def _extent(section: Section, visited: Floats) -> Floats:
    used = np.concatenate([section.obstacles.reshape(-1, 3), visited])[:, :2]
    floors = section.floors.reshape(-1, 3)[:, :2]
    if not len(used) and not len(floors):
        raise InvalidValueError("There is nothing to map at these heights. Give a region to get an empty map.")
    if len(used):
        floors = floors.clip(used.min(axis=0) - _FLOOR_REACH, used.max(axis=0) + _FLOOR_REACH)
    points = np.concatenate([used, floors]).clip(-FARTHEST, FARTHEST)
    return np.array([points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN])


def _floor_has_edges(section: Section, visited: Floats) -> bool:
    """Some worlds have no floor. A few mats or a cabin in one do not make all the rest unknown."""
    used = np.concatenate([section.obstacles.reshape(-1, 3), visited])[:, :2]
    x, y = section.floors[..., 0], section.floors[..., 1]
    area = np.abs((x * np.roll(y, -1, axis=1) - y * np.roll(x, -1, axis=1)).sum(axis=1)).sum() / 2
    return not section.endless_floor and bool(area > (_LEAST_FLOOR * np.ptp(used, axis=0).prod() if len(used) else 0))


def _insides(surfaces: Flags, covered: Flags, visited: Floats) -> Flags:
    """The areas between the surfaces that are within solids.

    Whole areas are judged, since real meshes have holes and faces with one side, which mislead for single cells.
    """
    from scipy.ndimage import label

    areas, count = label(~surfaces)
    sizes = np.bincount(areas.ravel(), minlength=count + 1)
    solid = np.bincount(areas[covered], minlength=count + 1) >= _SOLID_SHARE * sizes
    column, row = np.floor(visited[((visited >= 0) & (visited < areas.shape[::-1])).all(axis=1)]).astype(np.int64).T
    solid[areas[row, column]] = False
    inside: Flags = solid[areas]
    return inside
