"""Running a case in a process of its own, and summing up its rounds."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

Runs = dict[str, list[dict[str, float]]]


def run_case(python: str, arguments: list[str]) -> dict[str, float]:
    """One fresh process. The result is its last line that is JSON, since PyBullet prints lines of its own."""
    command = [python, "-m", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)
    lines = [line for line in done.stdout.splitlines() if line.startswith("{")]
    if done.returncode or not lines:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    result: dict[str, float] = json.loads(lines[-1])
    return result


def await_start() -> None:
    """In a case that `run_together` runs: wait until all the others are ready too."""
    print("ready", flush=True)
    sys.stdin.read()


def run_together(arguments: list[str], count: int) -> list[dict[str, float]]:
    """So many fresh processes, whose timed parts begin at the same moment."""
    command = [sys.executable, "-m", *arguments, "--await-start"]
    pipe, root = subprocess.PIPE, Path(__file__).parents[1]
    cases = [subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True) for _ in range(count)]
    for case in cases:
        assert case.stdout is not None
        case.stdout.readline()
    for case in cases:
        assert case.stdin is not None
        case.stdin.close()
    lines = [case.stdout.read() for case in cases if case.stdout is not None]
    if {case.wait() for case in cases} != {0}:
        sys.exit(f"{' '.join(command)} failed.")
    return [json.loads(line) for line in lines]


def options_beside_peer(name: str, about: str | None, case: str, rounds: int) -> tuple[str, int, int, list[str]]:
    """From the command line: the peer's Python, the robots, the rounds, and the options that go to `case`."""
    epilog = f"Other options go to benchmark.{case}."
    parser = argparse.ArgumentParser(prog=f"python -m benchmark.{name}", description=about, epilog=epilog)
    parser.add_argument("--peer-python", required=True, help="the Python of an environment with pybullet-fleet")
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=rounds)
    options, others = parser.parse_known_args()
    if options.rounds < 1:
        parser.error("It takes at least one round.")
    return options.peer_python, options.robots, options.rounds, others


def spread(values: list[float], form: str) -> str:
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
