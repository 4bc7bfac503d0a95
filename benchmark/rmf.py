"""Run Open-RMF's airport terminal with all its robots driving, without and with the node, and print how fast it is."""

import argparse
import sys
from pathlib import Path
from statistics import median

from .airport import DURATION, TIMESTEP, Files, add_worlds_option
from .rounds import Runs, run_case, spread

ROUNDS = 3
# The module of each case, and the real-time factor that it should reach.
CASES = {"without the node": ("benchmark.rmf_core", 200), "with the node": ("benchmark.rmf_node", 50)}
# The heading, key and format of each figure that shows the work done.
_COLUMNS = [
    ("in motion", "moving_share", ".1%"),
    ("idlest robot", "least_moving_share", ".1%"),
    ("metres", "distance_m", ".0f"),
    ("commands", "commands", ".0f"),
    ("doors opened", "doors_opened", ".0f"),
    ("states received", "received_share", ".1%"),
]


def print_runs(runs: Runs) -> None:
    print(f"{'case':<18}{'real-time factor':<20}{'aim':<13}" + "  ".join(f"{title:>6}" for title, _, _ in _COLUMNS))
    for case, results in runs.items():
        factors, aim = [result["real_time_factor"] for result in results], CASES[case][1]
        verdict = f"{aim}: {'met' if median(factors) >= aim else 'MISSED'}"
        cells = [
            f"{median(result[key] for result in results):>{len(title)}{form}}"
            for title, key, form in _COLUMNS
            if key in results[0]
        ]
        print(f"{case:<18}{spread(factors, '.0f'):<20}{verdict:<13}" + "  ".join(cells))


def run(worlds: Path, rounds: int = ROUNDS, duration: float = DURATION) -> None:
    if not (world := Files(worlds).world).exists():
        print(f"The airport terminal is skipped: there is no {world}. --rmf-worlds names the folder of the worlds.")
        return
    runs: Runs = {case: [] for case in CASES}
    for number in range(rounds):
        print(f"Airport round {number + 1} of {rounds}", file=sys.stderr)
        for case, (module, _) in CASES.items():
            arguments = [module, "--rmf-worlds", str(worlds), "--duration", str(duration)]
            runs[case].append(run_case(sys.executable, arguments))
    robots = runs["with the node"][0]["robots"]
    print(f"\nThe airport terminal with {robots} robots, {duration:g} s in steps of {TIMESTEP} s: ", end="")
    print(f"median (least to most) of {rounds} rounds\n")
    print_runs(runs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.rmf", description=__doc__)
    add_worlds_option(parser)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--duration", type=float, default=DURATION, help="seconds of simulation time to measure")
    options = parser.parse_args()
    if options.rounds < 1 or not options.duration >= TIMESTEP:
        parser.error(f"It takes at least one round, and a duration of at least {TIMESTEP} s.")
    run(options.rmf_worlds, options.rounds, options.duration)


if __name__ == "__main__":
    main()
