"""Dynamics: workers, the cost over bare PyBullet, the collision methods, arms, and a kinematic fleet beside it."""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .rounds import run_case, run_together

ROUNDS = 3
YARD_ROBOTS, WORKER_GAIN, MOST_OVER_BARE = 40, 1.5, 1.2
ARMS, TIMES_FASTER = (1, 10, 50), 20
SAME_WORK = 0.15
"""A ratio counts only if the robots of both runs have gone as far, to within this share."""

Result = dict[str, float]


def best(results: Iterable[Result]) -> Result:
    return min(results, key=lambda result: result["step_ms"])


def print_ratio(title: str, ratio: float, verdict: str = "") -> None:
    print(f"{title:<58}{ratio:>7.2f}   {verdict}".rstrip())


def judged(target: str, met: bool, *work: float) -> str:
    if min(work) <= (1 - SAME_WORK) * max(work):
        return "VOID: the runs did not do the same work"
    return f"{target}: {'met' if met else 'MISSED'}"


def yard(robots: int, steps: int, rounds: int) -> None:
    case = ["benchmark.yard", "--robots", str(robots), "--steps", str(steps)]
    runs: dict[str, list[Result]] = {}
    with tempfile.TemporaryDirectory() as folder:
        scene = str(Path(folder, "scene.json"))
        for number in range(rounds):
            print(f"Yard round {number + 1} of {rounds}", file=sys.stderr)
            results = {
                "one worker": run_case(sys.executable, [*case, "--scene", scene]),
                "two workers": run_case(sys.executable, [*case, "--workers", "2"]),
                "the slower of two runs at once": max(run_together(case, 2), key=lambda result: result["step_ms"]),
                "bare PyBullet": run_case(sys.executable, ["benchmark.yard_bare", scene]),
            }
            for method in () if number else ("closest_points", "contact_points"):
                results[f"one worker, {method}"] = run_case(sys.executable, [*case, "--collision-method", method])
            for name, result in results.items():
                runs.setdefault(name, []).append(result)
    print(f"\nphysics_yard with {robots} robots: the best of {rounds} rounds, and one for the other methods\n")
    print(f"{'case':<34}{'ms per step':>12}{'metres':>9}{'collisions':>12}")
    for name, each in runs.items():
        result = best(each)
        collisions = result.get("collisions", "")
        print(f"{name:<34}{result['step_ms']:>12.2f}{result['distance_m']:>9.1f}{collisions:>12}".rstrip())
    print()
    one, two, together, bare, *_ = map(best, runs.values())
    gain, cost, judge = one["step_ms"] / two["step_ms"], one["step_ms"] / bare["step_ms"], robots == YARD_ROBOTS
    verdict = judged(f"at least {WORKER_GAIN}", gain >= WORKER_GAIN, one["distance_m"], two["distance_m"])
    print_ratio("two workers: times faster than one", gain, verdict * judge)
    print_ratio("two independent processes: times the work of one", 2 * one["step_ms"] / together["step_ms"])
    verdict = judged(f"at most {MOST_OVER_BARE}", cost <= MOST_OVER_BARE, one["distance_m"], bare["distance_m"])
    print_ratio("one worker over bare PyBullet", cost, verdict * judge)
    for name in list(runs)[4:]:
        print_ratio(f"{name} over hybrid, first round", runs[name][0]["step_ms"] / runs["one worker"][0]["step_ms"])


def arms(peer_python: str, counts: Iterable[int], rounds: int) -> None:
    print(f"\nArms with four moving joints, in ms per step. For {ARMS[-1]} kinematic ones, the best of {rounds}\n")
    print(f"{'arms':>4}{'kinematic':>11}{'dynamic':>10}{'peer':>10}{'times faster than the peer':>29}")
    for count in counts:
        size, ours, peers = ["--arms", str(count)], [], []
        for _ in range(rounds if count == ARMS[-1] else 1):
            ours.append(run_case(sys.executable, ["benchmark.arms", *size, "--swings", "100"]))
            peers.append(run_case(peer_python, ["benchmark.arms_peer", *size]))
        own, peer = best(ours), best(peers)
        dynamic = run_case(sys.executable, ["benchmark.arms", *size, "--dynamic", "--swings", "1"])
        ratio = peer["step_ms"] / own["step_ms"]
        verdict = judged(
            f"at least {TIMES_FASTER}", ratio >= TIMES_FASTER, own["radians_a_step"], peer["radians_a_step"]
        )
        line = f"{count:>4}{own['step_ms']:>11.3f}{dynamic['step_ms']:>10.2f}{peer['step_ms']:>10.3f}{ratio:>29.1f}"
        print(f"{line}   {verdict}" if count == ARMS[-1] else line)
        commands = f"{own['command_ms']:.2f} ms, and {peer['command_ms']:.2f} ms in the peer"
    print(f"New targets for all arms of the last row, which are not part of a step, take {commands}.")


def mixed(robots: int, dynamic: int) -> None:
    cases = {
        f"{robots} kinematic, without physics": ["benchmark.core", "--robots", str(robots)],
        f"{robots} kinematic, with physics": ["benchmark.mixed", "--robots", str(robots), "--dynamic", "0"],
        f"{robots} kinematic and {dynamic} dynamic": ["benchmark.mixed", f"--robots={robots}", f"--dynamic={dynamic}"],
        f"1 kinematic and {dynamic} dynamic": ["benchmark.mixed", "--robots", "1", "--dynamic", str(dynamic)],
    }
    print("\nThe grid workload beside dynamic robots, in ms per step\n")
    for name, arguments in cases.items():
        print(f"{name:<40}{run_case(sys.executable, arguments)['step_ms']:>8.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.physics", description=__doc__)
    parser.add_argument("--peer-python", help="the Python of an environment with pybullet-fleet, for the arms")
    parser.add_argument("--robots", type=int, default=YARD_ROBOTS, help="in the yard")
    parser.add_argument("--steps", type=int, default=40, help="timed in the yard")
    parser.add_argument("--arms", type=int, nargs="+", default=ARMS)
    parser.add_argument("--kinematic", type=int, default=1000, help="robots in the grid workload")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("It takes at least one round.")
    yard(options.robots, options.steps, options.rounds)
    if options.peer_python:
        arms(options.peer_python, options.arms, options.rounds)
    mixed(options.kinematic, 4)


if __name__ == "__main__":
    main()
