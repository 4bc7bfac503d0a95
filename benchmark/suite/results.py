"""The JSON file of a run: for each experiment its machine, and each figure of each case in each round."""

import json
import os
import platform
import re
import shlex
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import numpy as np

from ..builds import output_of
from ..rounds import BenchmarkError

_FORMAT = 1
Values = list[float]
"""One for each round. Empty for a case that was not run."""


def _said(*command: str) -> str:
    with suppress(OSError, BenchmarkError):
        return output_of(command).partition("\n")[0]
    return "unknown"


def machine() -> dict[str, str | int]:
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": processor[1] if processor else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": platform.freedesktop_os_release().get("PRETTY_NAME", "Linux"),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "compiler": _said(*shlex.split(os.environ.get("CXX") or "c++"), "--version"),
    }


@dataclass
class Measured:
    """One experiment."""

    rounds: int
    date: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%d}")
    commit: str = field(default_factory=lambda: _said("git", "describe", "--always", "--dirty"))
    machine: dict[str, str | int] = field(default_factory=machine)
    commands: dict[str, str] = field(default_factory=dict)
    figures: dict[str, dict[str, Values]] = field(default_factory=dict)
    """By case, and then by the figure's name."""
    not_run: dict[str, str] = field(default_factory=dict)
    """The reason, by case."""

    def of(self, case: str, figure: str = "step_ms") -> Values:
        return self.figures.get(case, {}).get(figure, [])

    def middle(self, case: str, figure: str = "step_ms") -> float | None:
        return median(values) if (values := self.of(case, figure)) else None

    def ratio(self, top: str, bottom: str, figure: str = "step_ms") -> Values:
        return over(self.of(top, figure), self.of(bottom, figure))


def over(tops: Values, bottoms: Values) -> Values:
    """Within each round, so that the machine's drift cancels."""
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=False) if bottom]


def load(path: Path) -> dict[str, Measured]:
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        if document["format"] != _FORMAT:
            raise ValueError(f"its format is {document['format']}")
        return {name: Measured(**each) for name, each in document["experiments"].items()}
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise BenchmarkError(f"{path} cannot be read as the suite's results: {error!r}") from None


def save(path: Path, experiments: dict[str, Measured]) -> None:
    text = json.dumps(
        {"format": _FORMAT, "experiments": {name: asdict(m) for name, m in experiments.items()}}, indent=1
    )
    # A line for each figure.
    text = re.sub(r"\[([-+.\de,\s]*)\]", lambda match: f"[{' '.join(match[1].split())}]", text)
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text + "\n", encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise BenchmarkError(f"Cannot write {path}: {error.strerror}.") from None
