"""What a sweep found: each run, and the means of each combination with their confidence intervals."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from scipy.special import stdtrit

from .._reports.data import csv_table
from .._reports.results import STATES
from .planning import Case, Sweep
from .varying import ROBOTS, spelt
from .working import Answer

CONFIDENCE = 0.95
Row = dict[str, Any]


def interval(values: Sequence[float]) -> tuple[float | None, float | None, float | None]:
    """The mean, and the ends of its interval by Student's t. One value has no interval."""
    if len(values) < 2:
        return next(iter(values), None), None, None
    mean, error = statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values))
    half = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * error
    return mean, mean - half, mean + half


class Report:
    """`runs` and `summary` are in the order of the combinations, whatever the order in which the runs ended."""

    def __init__(self, sweep: Sweep, answers: Mapping[str, Answer]) -> None:
        self.name, self.varied = sweep.name, sweep.varied
        self.cases = sorted(sweep.cases, key=lambda case: (case.point, case.seed))
        self.runs = [_run(case, answers.get(case.key, {})) for case in self.cases]
        points = defaultdict(list)
        for case, run in zip(self.cases, self.runs, strict=True):
            points[case.point].append(run)
        self.summary = [_summed(runs) for runs in points.values()]

    def count(self, status: str) -> int:
        return sum(run["status"] == status for run in self.runs)

    def to_json(self) -> str:
        head = {"scenario": self.name, "varied": self.varied, "complete": self.count("done") == len(self.runs)}
        content = {**head, "confidence": CONFIDENCE, "summary": self.summary, "runs": self.runs}
        return json.dumps(content, indent=2, allow_nan=False)

    def to_csv(self, rows: Sequence[Row]) -> str:
        """Of `runs` or of `summary`."""
        varied = [name for name in self.varied if name != ROBOTS]
        heads = list(dict.fromkeys(key for row in rows for key in row if key not in ("values", "alarms")))
        cells = ([*(_cell(row["values"][name]) for name in varied), *map(row.get, heads)] for row in rows)
        return csv_table([*varied, *heads], cells)


def _cell(value: Any) -> Any:
    return value if type(value) in (int, float) else spelt(value)


def _run(case: Case, answer: Answer) -> Row:
    status = "done" if "figures" in answer else "failed" if "error" in answer else "not run"
    row = {"values": case.values, ROBOTS: case.robots, "seed": case.seed, "status": status}
    return {**row, "error": answer.get("error"), **answer.get("figures", {}), "alarms": answer.get("alarms", [])}


def _summed(runs: list[Row]) -> Row:
    done = [run for run in runs if run["status"] == "done"]
    row = {"values": runs[0]["values"], ROBOTS: runs[0][ROBOTS], "runs": len(done)}
    row["runs_failed"] = sum(run["status"] == "failed" for run in runs)
    for name in ("orders_per_hour", "orders_per_robot_hour", "latency_mean_s"):
        found = interval([run[name] for run in done if run[name] is not None])
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), found, strict=True))
    seconds = {state: math.fsum(run[f"{state}_s"] for run in done) for state in STATES}
    total = sum(seconds.values())
    row |= {f"{state}_share": each / total if total else None for state, each in seconds.items()}
    for name in ("collisions", "deadlocks", "orders_failed"):
        row[name] = sum(run[name] for run in done) if done else None
    return row
