"""Timing the grid workload in the same way for every simulator."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from .workload import TIMED_STEPS, WARM_UP_STEPS


def time_steps(step: Callable[[], object]) -> float:
    """Milliseconds for each of the timed calls of `step`, after the warm-up."""
    for _ in range(WARM_UP_STEPS):
        step()
    start = perf_counter()
    for _ in range(TIMED_STEPS):
        step()
    return (perf_counter() - start) * 1000 / TIMED_STEPS


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def report(spawn_ms: float, step_ms: float, starts: ArrayLike, ends: ArrayLike, collisions: int) -> None:
    """Print the result, with the distance and the collisions that show that the work was done."""
    distance = float(np.linalg.norm(np.subtract(ends, starts), axis=1).sum())
    print(json.dumps({"spawn_ms": spawn_ms, "step_ms": step_ms, "distance_m": distance, "collisions": collisions}))
