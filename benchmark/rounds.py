"""Running a case in a process of its own."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
Result = dict[str, float]


class BenchmarkError(Exception):
    """A case or a build has failed."""


def _result(command: Sequence[str], status: int, output: str, errors: str) -> Result:
    """The last line that is JSON, since PyBullet prints lines of its own."""
    lines = [line for line in output.splitlines() if line.startswith("{")]
    if status or not lines:
        raise BenchmarkError(f"{' '.join(command)} ended with status {status}:\n{errors[-3000:]}")
    return {key: value for key, value in json.loads(lines[-1]).items() if isinstance(value, int | float)}


def run_case(python: str, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> Result:
    command = [python, "-m", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    return _result(command, done.returncode, done.stdout, done.stderr)


def await_start() -> None:
    """In a case that `run_together` runs: wait until all the others are ready too."""
    print("ready", flush=True)
    sys.stdin.read()


def run_together(python: str, arguments: Sequence[str], count: int) -> list[Result]:
    """So many fresh processes, whose timed parts begin at the same moment."""
    command, pipe = [python, "-m", *arguments, "--await-start"], subprocess.PIPE
    cases = [subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) for _ in range(count)]
    for case in cases:
        assert case.stdout is not None
        case.stdout.readline()
    for case in cases:
        assert case.stdin is not None
        case.stdin.close()
    outputs = [case.stdout.read() for case in cases if case.stdout is not None]
    return [_result(command, case.wait(), output, "") for case, output in zip(cases, outputs, strict=True)]
