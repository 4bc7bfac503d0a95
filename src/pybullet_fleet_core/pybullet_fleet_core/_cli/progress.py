"""Long work under a progress bar, until its end, Ctrl-C or SIGTERM."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from .._reports.words import printable, span

_REDRAW_S = 0.1
_USUAL: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


@dataclass
class Stop:
    status: int = 0
    """The exit status for the signal that has come, as a shell gives it, or 0."""


def step_until(
    step: Callable[[], object], done: Callable[[], bool], time: Callable[[], float], title: str, end: float
) -> float:
    """Returns the wall seconds that the steps took. Drawing the bar, which shows `time` of `end`, is not in that."""
    wall = 0.0
    with bar(title, time(), end) as reach:
        while not done():
            began = now = perf_counter()
            while not done() and now < began + _REDRAW_S:
                step()
                now = perf_counter()
            wall += now - began
            reach(time())
    return wall


@contextmanager
def bar(title: str, start: float, end: float) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each simulated time that is reached."""
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[reached]}"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        # A thread that draws would take the interpreter from the loop that is being timed.
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    )
    due = 0.0

    def reach(time: float) -> None:
        nonlocal due
        if (now := perf_counter()) >= due:
            due = now + _REDRAW_S / 2
            progress.update(task, completed=time - start, reached=f"{span(time)} of {span(end)}", refresh=True)

    # rich 13 prints an empty line on leaving even a bar that is disabled.
    with nullcontext() if progress.disable else progress:
        task = progress.add_task(printable(title)[:30], total=end - start, reached="")
        yield reach


@contextmanager
def stop_request() -> Iterator[Stop]:
    """The first signal is only noted, so that the step under way ends whole. A second Ctrl-C interrupts as usual."""
    stop = Stop()
    on_main = threading.current_thread() is threading.main_thread()
    ours = [number for number, usual in _USUAL.items() if on_main and signal.getsignal(number) is usual]

    def request(number: int, _: object) -> None:
        # `timeout` sends its one SIGTERM to the command and then to its group, so only Ctrl-C can insist.
        if number == signal.SIGINT:
            signal.signal(number, _USUAL[signal.SIGINT])
        stop.status = stop.status or 128 + number

    for number in ours:
        signal.signal(number, request)
    try:
        yield stop
    finally:
        for number in ours:
            signal.signal(number, _USUAL[number])
