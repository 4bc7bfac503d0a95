"""A run's results for a person at a terminal."""

import io
import sys
from typing import TextIO

from rich.console import Console
from rich.text import Text

from .._reports import summary
from .._reports.results import Results
from .._reports.words import figure, printable
from .common import show


def print_summary(results: Results) -> None:
    """The figures, and last, where the eye rests, whatever went wrong."""
    rows = {
        "Orders": summary.order_counts(results),
        "Throughput": f"{figure(results.orders_per_hour)} orders per hour, "
        f"{figure(results.orders_per_robot_hour)} per robot",
        "Latency": summary.latency(results),
        "Robots' time": ", ".join(f"{state} {share:.1%}" for state, share in summary.time_shares(results).items()),
        "Distance": f"{results.distance_m:,.0f} m",
        "Collisions": f"{results.collisions:,}",
        "Deadlocks": f"{results.deadlocks:,}",
        "Missing models": f"{len(results.missing):,}",
        "Speed": summary.speed(results),
        "State hash": results.state_hash,
    }
    lines = [Text.assemble((printable(results.scenario), "bold"), f": {summary.setting(results)}"), Text()]
    lines += [Text.assemble((f"{name:<16}", "cyan"), value) for name, value in rows.items()]
    alarms = _alarms(results)
    _print([*lines, Text(), *alarms] if alarms else lines, sys.stdout)


def print_alarms(results: Results) -> None:
    """Only what went wrong, on standard error."""
    if alarms := _alarms(results):
        _print(alarms, sys.stderr)


def _alarms(results: Results) -> list[Text]:
    return [Text(printable(alarm), "bold red") for alarm in summary.alarms(results)]


def _print(lines: list[Text], stream: TextIO) -> None:
    # rich is given `Text` alone, in which it looks for neither markup nor emoji codes.
    text = io.StringIO()
    Console(file=text, force_terminal=Console(file=stream).is_terminal, soft_wrap=True).print(*lines, sep="\n")
    show(text.getvalue().rstrip("\n"), stream)
