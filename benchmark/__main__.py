"""Run the grid workload on each of our configurations and on pybullet-fleet, then the larger workloads."""

import argparse
import sys
from statistics import median

from . import recording, rmf, work
from .airport import add_worlds_option
from .rounds import Runs, run_case, spread

CASES = {
    "peer": ["benchmark.peer"],
    "native": ["benchmark.core"],
    "native, differential": ["benchmark.core", "--drive", "differential"],
    "native, stop": ["benchmark.core", "--collision-response", "stop"],
    "diff_robot, stop": [
        *("benchmark.core", "--collision-response", "stop"),
        *("--model", "diff_robot", "--drive", "differential", "--spread", "3"),
    ],
    "numpy": ["benchmark.core", "--backend", "numpy"],
    "numpy, differential": ["benchmark.core", "--backend", "numpy", "--drive", "differential"],
    "node": ["benchmark.node"],
}
# What is compared, the figure, its numerator and its denominator, and the bounds that it should keep at 1,000 robots.
RATIOS: list[tuple[str, str, str, str, float | None, float | None]] = [
    ("step, native: times faster than the peer", "step_ms", "peer", "native", 100, None),
    ("step, numpy: times faster than the peer", "step_ms", "peer", "numpy", 5, None),
    ("spawn: times faster than the peer", "spawn_ms", "peer", "native", 10, None),
    ("differential over omnidirectional, native", "step_ms", "native, differential", "native", None, 1.5),
    ("differential over omnidirectional, numpy", "step_ms", "numpy, differential", "numpy", None, 1.5),
    ("node with poses and TF: times faster", "step_ms", "peer", "node", 10, None),
    ("step with the protective stop: times faster", "step_ms", "peer", "native, stop", None, None),
]
LEAST_RECEIVED = 0.99


def print_cases(runs: Runs) -> None:
    print(f"{'case':<22}{'ms per step':<30}{'spawn ms':>9}{'metres':>9}{'collisions':>12}")
    for case, results in runs.items():
        line = f"{case:<22}{spread([result['step_ms'] for result in results], '.3f'):<30}"
        for key, width, digits in (("spawn_ms", 9, 1), ("distance_m", 9, 0), ("collisions", 12, 0)):
            values = [result[key] for result in results if key in result]
            line += f"{median(values):>{width}.{digits}f}" if values else " " * width
        print(line)


def print_ratios(runs: Runs, judge: bool) -> None:
    for title, key, top, bottom, least, most in RATIOS:
        ratios = [above[key] / below[key] for above, below in zip(runs[top], runs[bottom], strict=True)]
        verdict = ""
        if judge and least is not None:
            verdict = f"at least {least:g}: {'met' if median(ratios) >= least else 'MISSED'}"
        elif judge and most is not None:
            verdict = f"at most {most:g}: {'met' if median(ratios) <= most else 'MISSED'}"
        print(f"{title:<46}{spread(ratios, '.2f' if most else '.1f'):<26}{verdict}")
    received = min(result["received_share"] for result in runs["node"])
    verdict = f"at least {LEAST_RECEIVED:.0%}: {'met' if received >= LEAST_RECEIVED else 'MISSED'}" if judge else ""
    print(f"{'received by the subscriber, worst round':<46}{received:<26.1%}{verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark", description=__doc__)
    parser.add_argument("--peer-python", required=True, help="the Python of an environment with pybullet-fleet")
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=7)
    add_worlds_option(parser)
    options = parser.parse_args()

    runs: Runs = {case: [] for case in CASES}
    for number in range(options.rounds):
        print(f"Round {number + 1} of {options.rounds}", file=sys.stderr)
        for case, arguments in CASES.items():
            python = options.peer_python if case == "peer" else sys.executable
            runs[case].append(run_case(python, [*arguments, "--robots", str(options.robots)]))
    print(f"\nThe grid workload with {options.robots} robots: median (least to most) of {options.rounds} rounds\n")
    print_cases(runs)
    print()
    print_ratios(runs, judge=options.robots == 1000)
    print()
    work.run(options.peer_python, options.robots, min(options.rounds, work.ROUNDS))
    print()
    recording.run(options.peer_python, options.robots, min(options.rounds, recording.ROUNDS))
    print()
    rmf.run(options.rmf_worlds, min(options.rounds, rmf.ROUNDS))


if __name__ == "__main__":
    main()
