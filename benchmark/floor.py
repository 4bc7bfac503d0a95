"""The floor of the grid workload: a bare C++ loop and grid, built with the kernel's flags. It prints one line of JSON.

`overlaps` adds up the pairs of cubes that overlap after each step, and is the same with and without the grid.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .workload import MAX_ACCEL, MAX_SPEED, TIMED_STEPS, TIMESTEP, WARM_UP_STEPS, grid_workload

_FLAGS = ["-std=c++17", "-O3", "-DNDEBUG", "-ffp-contract=off", "-fno-math-errno"]
"""As in the core's CMakeLists.txt."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.floor", description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=TIMED_STEPS, help="how many steps to time")
    parser.add_argument("--brute-force", action="store_true", help="test all pairs, and use no grid")
    options = parser.parse_args()
    if options.robots < 1 or options.steps < 1:
        parser.error("It takes at least one robot and one step.")

    starts, movers, goals = grid_workload(options.robots)
    settings = len(starts), len(movers), TIMESTEP, MAX_SPEED, MAX_ACCEL, WARM_UP_STEPS, options.steps
    numbers = [*settings, options.brute_force], starts[:, :2].ravel(), np.column_stack([movers, goals[:, :2]]).ravel()
    with TemporaryDirectory() as folder:
        source, program = Path(__file__).with_suffix(".cpp"), Path(folder, "floor")
        try:
            subprocess.run([*shlex.split(os.environ.get("CXX") or "c++"), *_FLAGS, source, "-o", program], check=True)
            subprocess.run([program], input=np.concatenate(numbers, dtype=np.float64).tobytes(), check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"The floor could not be built or run. It needs a C++ compiler, which CXX can name. {error}")


if __name__ == "__main__":
    main()
