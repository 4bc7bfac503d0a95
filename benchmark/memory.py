"""Whether memory stays flat: its size at the end of a long run, over that after the first quarter."""

import argparse
import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pybullet_fleet_core import MoveAction, PickAction, Pose, Simulation, WaitAction
from pybullet_fleet_core.recording import Recorder
from pybullet_fleet_core.scenario import Run, Scenario

from .rounds import Result
from .timing import resident_bytes

_PAIRS = 50
"""Of a robot and its tote, in one batch."""


def measure(sim: Simulation, quarter: Callable[[], object]) -> Result:
    """Resident memory has the kernel's too. Python's blocks and the snapshot show a leak that is too small for it."""
    readings = []
    for _ in range(4):
        quarter()
        snapshot = len(sim.snapshot())
        gc.collect()
        readings.append({"mib": resident_bytes() / 2**20, "blocks": sys.getallocatedblocks(), "snapshot": snapshot})
    ends = {"first": readings[0], "last": readings[-1]}
    return {f"{end}_{name}": value for end, reading in ends.items() for name, value in reading.items()}


def spawns(count: int) -> Result:
    """Each robot is removed while it drives with a tote on its deck, and has another action queued."""
    sim, batches = Simulation(), max(1, round(count / _PAIRS / 4))
    starts = np.column_stack([np.zeros(_PAIRS), 2.0 * np.arange(_PAIRS), np.zeros(_PAIRS)])

    def quarter() -> None:
        for _ in range(batches):
            robots, totes = sim.spawn("omni_robot", starts), sim.add_objects("tote", np.add(starts, (0.7, 0, 0)))
            picks = [robot.add_action(PickAction(tote)) for robot, tote in zip(robots, totes, strict=True)]
            for robot, y in zip(robots, starts[:, 1].tolist(), strict=True):
                robot.add_action(MoveAction([Pose.from_xyz(9, y, 0)]))
                robot.add_action(WaitAction(60))
            sim.step(3)
            if any(pick.status.name != "SUCCEEDED" for pick in picks):
                sys.exit(f"A robot did not pick its tote up: {picks[0]}")
            sim.group([*robots, *totes]).remove()

    return measure(sim, quarter)


def shift(hours: float, robots: int) -> Result:
    sim = Scenario.load("warehouse", robots=robots, duration=hours * 3600).build()
    run, done = Run.of(sim), [0]

    def quarter() -> None:
        assert run is not None
        sim.step(round(hours * 900 / sim.timestep))
        done.append(run.results().tasks_done)

    return measure(sim, quarter) | {"first_orders": done[1], "last_orders": done[-1] - done[-2]}


def recording(hours: float, robots: int) -> Result:
    sim, sizes = Scenario.load("warehouse", robots=robots, duration=hours * 3600).build(), []
    with TemporaryDirectory() as folder, Recorder(sim, Path(folder, "run.mcap")) as recorder:

        def quarter() -> None:
            sim.step(round(hours * 900 / sim.timestep))
            sizes.append(recorder.path.stat().st_size / 2**20)

        return measure(sim, quarter) | {"recording_mib": sizes[-1]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.memory", description=__doc__)
    parser.add_argument("--spawns", type=int, default=100_000, help="robots to spawn and remove")
    parser.add_argument("--hours", type=float, help="instead, run the warehouse this long: 24 takes minutes")
    parser.add_argument("--record", action="store_true", help="record the warehouse, by default for 2 hours")
    parser.add_argument("--robots", type=int, default=50, help="in the warehouse")
    options = parser.parse_args()
    if options.record:
        figures = recording(2 if options.hours is None else options.hours, options.robots)
    elif options.hours is None:
        figures = spawns(options.spawns)
    else:
        figures = shift(options.hours, options.robots)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
