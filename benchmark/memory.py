"""Whether memory stays flat: its size at the end of a long run, over that after the first quarter."""

import argparse
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pybullet_fleet_core import MoveAction, PickAction, Pose, Simulation, WaitAction
from pybullet_fleet_core.recording import Recorder
from pybullet_fleet_core.scenario import Run, Scenario

from .timing import resident_bytes

FLAT = 1.05
_PAIRS = 50
"""Of a robot and its tote, in one batch."""


def measure(title: str, sim: Simulation, quarter: Callable[[], object]) -> None:
    """Resident memory has the kernel's too. Python's blocks and the snapshot show a leak that is too small for it."""
    readings = []
    for _ in range(4):
        quarter()
        snapshot = len(sim.snapshot())
        gc.collect()
        readings.append((resident_bytes() / 2**20, sys.getallocatedblocks() / 1000, snapshot / 1024))
    print(f"\n{title}: after each quarter, and the last over the first\n")
    for name, values in zip(
        ("resident MiB", "1,000 Python blocks", "snapshot KiB"), np.transpose(readings), strict=True
    ):
        ratio = values[-1] / values[0]
        verdict = f"at most {FLAT}: {'met' if ratio <= FLAT else 'MISSED'}" if name.startswith("resident") else ""
        print(f"{name:<22}{''.join(f'{value:>10.1f}' for value in values)}{ratio:>10.3f}  {verdict}".rstrip())


def spawns(count: int) -> None:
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

    measure(f"{4 * batches * _PAIRS:,} robots and as many totes, spawned and removed", sim, quarter)


def shift(hours: float, robots: int) -> None:
    sim = Scenario.load("warehouse", robots=robots, duration=hours * 3600).build()
    run, done = Run.of(sim), [0]

    def quarter() -> None:
        assert run is not None
        sim.step(round(hours * 900 / sim.timestep))
        done.append(run.results().tasks_done)

    measure(f"The warehouse with {robots} robots for {hours:g} simulated hours", sim, quarter)
    print(f"{'orders done':<22}{''.join(f'{count:>10}' for count in np.diff(done))}")


def recording(hours: float, robots: int) -> None:
    sim, sizes = Scenario.load("warehouse", robots=robots, duration=hours * 3600).build(), []
    with TemporaryDirectory() as folder, Recorder(sim, Path(folder, "run.mcap")) as recorder:

        def quarter() -> None:
            sim.step(round(hours * 900 / sim.timestep))
            sizes.append(recorder.path.stat().st_size / 2**20)

        measure(f"The warehouse with {robots} robots, recorded for {hours:g} simulated hours", sim, quarter)
    print(f"{'recording MiB':<22}{''.join(f'{size:>10.1f}' for size in sizes)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.memory", description=__doc__)
    parser.add_argument("--spawns", type=int, default=100_000, help="robots to spawn and remove")
    parser.add_argument("--hours", type=float, help="instead, run the warehouse this long: 24 takes minutes")
    parser.add_argument("--record", action="store_true", help="record the warehouse, by default for 2 hours")
    parser.add_argument("--robots", type=int, default=50, help="in the warehouse")
    options = parser.parse_args()
    if options.record:
        recording(2 if options.hours is None else options.hours, options.robots)
    elif options.hours is None:
        spawns(options.spawns)
    else:
        shift(options.hours, options.robots)


if __name__ == "__main__":
    main()
