"""A sweep for a person at a terminal: its progress, its table and what went wrong."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from .._reports.words import counted, figure, printable
from .._sweeps.report import CONFIDENCE, Report, Row
from .._sweeps.varying import ROBOTS, spelt
from .common import show, table

_MOST_ALARMS = 10
_HEADS = ("runs", "orders per hour", "per robot", "latency (s)", "waiting", "idle")
_TOTALS = {"collisions": "collisions", "deadlocks": "deadlocks", "orders_failed": "failed orders"}


def say(text: str) -> None:
    show(printable(text), sys.stderr)


@contextmanager
def counter(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, if standard error is a terminal. Gives a function to call with how many of how many are done."""
    progress = Progress(
        *(TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()),
        console=Console(stderr=True),
        refresh_per_second=4,
        # Runs end minutes apart, and rich looks back half a minute.
        speed_estimate_period=24 * 3600,
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    # rich 13 prints an empty line on leaving even a bar that is disabled.
    with nullcontext() if progress.disable else progress:
        task = progress.add_task(title, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def print_table(report: Report) -> None:
    varied = [name for name in report.varied if name != ROBOTS]
    rows = [
        [
            *(spelt(row["values"][name]) for name in varied),
            *(str(row[ROBOTS]), str(row["runs"])),
            *(_mean(row, name) for name in ("orders_per_hour", "orders_per_robot_hour", "latency_mean_s")),
            *(_shown(row[f"{state}_share"], ".0%") for state in ("waiting", "idle")),
            *(_shown(row[name], ",") for name in _TOTALS),
        ]
        for row in report.summary
    ]
    several = any(row["runs"] > 1 for row in report.summary)
    about = f"means, ± their {CONFIDENCE:.0%} confidence intervals" if several else "one seed, so no intervals"
    heads = [*map(printable, varied), ROBOTS, *_HEADS, *_TOTALS.values()]
    show(f"{printable(report.name)}: {about}\n\n{table(heads, rows)}")


def _shown(value: Any, form: str) -> str:
    return "-" if value is None else format(value, form)


def _mean(row: Row, name: str) -> str:
    if row[name] is None:
        return "-"
    high = row[f"{name}_high"]
    return figure(row[name]) + ("" if high is None else f" ± {figure(high - row[name])}")


def print_troubles(report: Report, folder: Path) -> None:
    """On standard error, and last, where the eye rests."""
    runs = list(zip(report.cases, report.runs, strict=True))
    if report.count("done"):
        say(f"The results are in {folder}.")
    alarms = [f"{case}: {alarm}" for case, run in runs for alarm in run["alarms"]]
    for alarm in alarms[:_MOST_ALARMS]:
        say(alarm)
    if len(alarms) > _MOST_ALARMS:
        say(f"--json has {counted(len(alarms) - _MOST_ALARMS, 'more alarm')}.")
    if failed := report.count("failed"):
        say(f"{counted(failed, 'run').upper()} FAILED, which the means leave out:")
        for case, run in runs:
            if run["status"] == "failed":
                say(f"  {case}: {run['error']}")
    if left := report.count("not run"):
        say(f"INCOMPLETE: {counted(left, 'run')} of {len(runs):,} to go. The same command goes on from here.")
