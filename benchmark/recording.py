"""The same stretch of the warehouse's work with and without a recorder; then snapshots of it, and seeks in its file."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.recording import Recorder, Recording
from pybullet_fleet_core.scenario import Scenario

from .warehouse import TIMED_S, WARM_UP_S

_TURN_S = 5.0
_REPEATS = 7
# Halfway between two deltas, so that a seek has its average number of steps to simulate.
_SEEK_S = 15.0


def milliseconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return (perf_counter() - began) * 1000


def step(sim: Simulation, count: int) -> None:
    for _ in range(count):
        sim.step()


def steps(plain: Simulation, path: Path, minutes: int) -> dict[str, float]:
    """The two take turns, so that the machine's drift hits both. Starting and closing the recording count."""
    recorded, turn = plain.fork(), round(_TURN_S / plain.timestep)
    plain.step()
    recorded.step()
    turns, began = round(minutes * 60 / _TURN_S), perf_counter()
    recorder = Recorder(recorded, path, rate=10.0)
    with_ms, without_ms = (perf_counter() - began) * 1000, 0.0
    for _ in range(turns):
        without_ms += milliseconds(partial(step, plain, turn))
        with_ms += milliseconds(partial(step, recorded, turn))
    with_ms += milliseconds(recorder.close)
    with Recording(path) as recording:
        if len({plain.state_hash(), recorded.state_hash(), recording.simulation().state_hash()}) != 1:
            sys.exit("The plain run, the recorded run and the recording do not end in the same state.")
    return {
        "step_ms": without_ms / (turns * turn),
        "recorded_step_ms": with_ms / (turns * turn),
        "mb_per_minute": path.stat().st_size / 1e6 / minutes,
    }


def snapshots(sim: Simulation) -> dict[str, float]:
    """Each is of another tick, and each restore goes back by a second."""
    taking, restoring, following, sizes = [], [], [], []
    for _ in range(_REPEATS):
        began = perf_counter()
        data = sim.snapshot()
        taking.append((perf_counter() - began) * 1000)
        sizes.append(len(data) / 1e6)
        sim.step(10)
        restoring.append(milliseconds(partial(sim.restore, data)))
        following.append(milliseconds(sim.step))
    columns = {"snapshot_ms": taking, "restore_ms": restoring, "next_step_ms": following, "snapshot_mb": sizes}
    return {key: median(values) for key, values in columns.items()}


def seeks(path: Path, minutes: int) -> dict[str, float]:
    """From opening the file to an exact simulation, at the same second of the first minute and of the last."""

    def seek(offset: float) -> None:
        with Recording(path) as recording:
            recording.simulation(recording.start + offset)

    offsets = {"early_seek_ms": _SEEK_S, "late_seek_ms": _SEEK_S + 60 * (minutes - 1)}
    rounds = [{key: milliseconds(partial(seek, offset)) for key, offset in offsets.items()} for _ in range(3)]
    return {key: median(each[key] for each in rounds) for key in offsets}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--warm-up", type=float, default=WARM_UP_S, help="simulated seconds before the timing")
    parser.add_argument("--minutes", type=int, default=round(TIMED_S / 60), help="simulated minutes to record")
    options = parser.parse_args()
    if not (options.warm_up >= 0 and options.minutes >= 1):
        parser.error("The warm-up cannot be negative, and it records at least a minute.")

    duration = options.warm_up + 60 * (options.minutes + 1)
    sim = Scenario.load("warehouse", robots=options.robots, duration=duration, seed=options.seed).build()
    sim.step(round(options.warm_up / sim.timestep))
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.mcap")
        print(json.dumps(steps(sim, path, options.minutes) | snapshots(sim) | seeks(path, options.minutes)))


if __name__ == "__main__":
    main()
