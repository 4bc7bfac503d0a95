"""What the demo prints."""

import shutil
import sys
from collections import Counter
from collections.abc import Callable

from .dispatch import Dispatch

_BAR = 8
"""Short, so that all but the last figure fit in 80 columns."""


class StatusLine:
    """One line that is rewritten on a terminal. Elsewhere a line is added now and then."""

    def __init__(self) -> None:
        self._live = sys.stdout.isatty()
        self._next = 0.0

    def show(self, describe: Callable[[], str], elapsed: float) -> None:
        if elapsed < self._next:
            return
        self._next = elapsed + (0.2 if self._live else 5.0)
        line = f"{elapsed:2.0f} s {describe()}"
        if self._live:
            print(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", end="", flush=True)
        else:
            print(line, flush=True)

    def clear(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", flush=True)


def bar(done: float, whole: float) -> str:
    return f"[{'#' * min(int(_BAR * done / whole), _BAR):.<{_BAR}}]"


def progress(dispatch: Dispatch) -> str:
    return (
        f"{bar(dispatch.succeeded, dispatch.planned)} {dispatch.succeeded}/{dispatch.planned} goals, "
        f"{dispatch.driving} driving, {dispatch.blocked} waiting, {len(dispatch.failures)} failed, "
        f"{dispatch.figures.get('collisions', 0)} collisions, "
        f"{float(dispatch.figures.get('real_time_factor', 0)):.1f}x real time"
    )


def summary(dispatch: Dispatch, elapsed: float, ending: str) -> str:
    unfinished = dispatch.planned - dispatch.succeeded - len(dispatch.failures)
    lines = [
        ending,
        f"  robots      {dispatch.robots}",
        f"  goals       {dispatch.succeeded} of {dispatch.planned} succeeded, "
        f"{len(dispatch.failures)} failed, {unfinished} unfinished",
        f"  collisions  {dispatch.figures['collisions']}",
        f"  time        {dispatch.simulated:.1f} s simulated in {elapsed:.1f} s",
    ]
    if missing := int(dispatch.figures["missing_count"]):
        lines.append(f"  missing     {missing} of the world's models, which nothing could collide with")
    examples = dict(dispatch.failures)
    for code, count in Counter(code for code, _ in dispatch.failures).items():
        lines.append(f"  {count} x {code.name}, such as: {examples[code]}")
    return "\n".join(lines)
