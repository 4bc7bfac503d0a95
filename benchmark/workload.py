"""The grid workload, in NumPy alone so that the peer's environment can import it too."""

import math

import numpy as np
from numpy.typing import NDArray

TIMESTEP = 0.1
MAX_SPEED = 2.0
MAX_ACCEL = 1.0
WARM_UP_STEPS = 10
TIMED_STEPS = 100
SPACINGS = {"grid": 1.0, "packed": 0.08, "huge": 1.0, "far": 2000.0}
"""Metres between neighbours in each layout. All but the first are there to break grids. Packed cubes overlap."""
_BOX = '<robot name="huge"><link name="a"><collision><geometry><box size="{}"/></geometry></collision></link></robot>'


def grid_workload(
    robots: int, seed: int = 0, *, moving: float = 0.5, spacing: float = 1.0
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]:
    """Where all cubes start on a square grid, which of them drive, and their goals 25 to 40 m away.

    The `moving` share is spread evenly over the fleet.
    """
    row, column = np.divmod(np.arange(robots), math.ceil(math.sqrt(robots)))
    starts = np.column_stack([column * spacing, row * spacing, np.full(robots, 0.1)]).astype(np.float64)
    movers = np.flatnonzero(np.diff(np.ceil(np.arange(robots + 1) * moving)))
    random = np.random.default_rng(seed)
    angle, distance = random.uniform(0, 2 * np.pi, len(movers)), random.uniform(25, 40, len(movers))
    offsets = np.column_stack([np.cos(angle), np.sin(angle), np.zeros(len(movers))]) * distance[:, None]
    return starts, movers, starts[movers] + offsets


def huge_bodies(side: float) -> list[tuple[str, tuple[float, float, float], bool]]:
    """For a field that is `side` metres across: the URDF and the place of each huge body, and whether it drives.

    Two slabs each cover a sixteenth of the field, and two beams of 10 km lie across it.
    """
    slab, beam = f"{side / 4} {side / 4} 0.4", "10000 0.3 0.4"
    bodies = [(slab, 0.25, 0.25, True), (slab, 0.75, 0.75, False), (beam, 0.5, 0.5, True), (beam, 0.5, 0.95, False)]
    return [(_BOX.format(size), (x * side, y * side, 0.2), drives) for size, x, y, drives in bodies]
