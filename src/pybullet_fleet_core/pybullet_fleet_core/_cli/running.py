"""Stepping a scenario to its end, with what records and shows it."""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from time import perf_counter

from .._facade.simulation import Simulation
from .._reports.results import Results
from ..errors import FleetError, RecordingError
from ..scenario import Run
from .common import complain
from .outputs import viewing
from .progress import step_until, stop_request


def run_to_end(sim: Simulation, arguments: argparse.Namespace) -> tuple[Results, int]:
    """The results, with the wall time of these steps and of recording them, and the exit status."""
    run, first, failed = Run(sim), sim.tick, False

    def lose_recording(error: RecordingError) -> None:
        nonlocal failed
        failed = True
        complain("error", error)

    def step() -> None:
        nonlocal failed
        try:
            sim.step()
        except RecordingError as error:
            lose_recording(error)
        except FleetError as error:
            # The step is whole, but after a physics worker's death the run would not be the one that was asked for.
            failed, stop.status = True, 1
            complain("error", f"The run ends at {sim.time:g} s. {error}")

    with stop_request() as stop, ExitStack() as stack:
        if sim.physics is not None:
            stack.callback(sim.physics.close)
        if arguments.view is not None:
            stack.enter_context(viewing(sim, arguments.view))
        recorder = None
        if arguments.record is not None:
            from ..recording import Recorder

            rate = {} if arguments.record_rate is None else {"rate": arguments.record_rate}
            recorder = stack.enter_context(Recorder(sim, arguments.record, **rate))
        wall = step_until(step, lambda: run.done or bool(stop.status), lambda: sim.time, run.name, run.duration)
        if recorder is not None:
            began = perf_counter()
            try:
                recorder.close()
            except RecordingError as error:
                lose_recording(error)
            wall += perf_counter() - began
    results = run.results()
    if steps := sim.tick - first:
        results = replace(results, step_ms=wall * 1000 / steps, real_time_factor=steps * sim.timestep / wall)
    return results, 1 if failed else 0 if results.complete else stop.status
