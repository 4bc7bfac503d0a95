"""Running a case in a process of its own, and summing up its rounds."""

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


def spread(values: list[float], form: str) -> str:
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
