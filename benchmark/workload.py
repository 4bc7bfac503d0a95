"""The grid workload, in NumPy alone so that the peer's environment can import it too."""

import math

import numpy as np
from numpy.typing import NDArray

TIMESTEP = 0.1
MAX_SPEED = 2.0
MAX_ACCEL = 1.0
WARM_UP_STEPS = 10
TIMED_STEPS = 100


def grid_workload(robots: int, seed: int = 0) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]:
    """Where all cubes start on a 1 m square grid, which of them drive, and their goals 25 to 40 m away."""
    row, column = np.divmod(np.arange(robots), math.ceil(math.sqrt(robots)))
    starts = np.column_stack([column, row, np.full(robots, 0.1)]).astype(np.float64)
    movers = np.arange(0, robots, 2, dtype=np.int64)
    random = np.random.default_rng(seed)
    angle, distance = random.uniform(0, 2 * np.pi, len(movers)), random.uniform(25, 40, len(movers))
    offsets = np.column_stack([np.cos(angle), np.sin(angle), np.zeros(len(movers))]) * distance[:, None]
    return starts, movers, starts[movers] + offsets
