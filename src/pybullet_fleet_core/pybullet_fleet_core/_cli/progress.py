"""Stepping a scenario under a progress bar, until its end or Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from time import perf_counter

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from .._reports.results import Results
from .._reports.words import printable, span
from ..scenario import Run, Scenario

_REDRAW_S = 0.1


def run_to_end(scenario: Scenario, backend: str, threads: int) -> Results:
    """The results, with the loop's wall time. Building the simulation and drawing the bar are not in that."""
    sim = scenario.build(backend=backend, threads=threads)
    run = Run.of(sim)
    assert run is not None
    wall, bar = 0.0, _bar()
    # rich 13 prints an empty line on leaving even a bar that is disabled.
    with _stop_request() as stop, nullcontext() if bar.disable else bar:
        task = bar.add_task(printable(scenario.name)[:30], total=scenario.duration, reached="")
        while not (run.done or stop.is_set()):
            began = now = perf_counter()
            while not (run.done or stop.is_set()) and now < began + _REDRAW_S:
                sim.step()
                now = perf_counter()
            wall += now - began
            bar.update(task, completed=sim.time, reached=f"{span(sim.time)} of {span(scenario.duration)}", refresh=True)
    if not sim.tick:
        return run.results()
    return replace(run.results(), step_ms=wall * 1000 / sim.tick, real_time_factor=sim.time / wall)


def _bar() -> Progress:
    return Progress(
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


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the step under way ends whole. A second one interrupts as usual."""
    stop = threading.Event()
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield stop
        return

    def request(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop.set()

    signal.signal(signal.SIGINT, request)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
