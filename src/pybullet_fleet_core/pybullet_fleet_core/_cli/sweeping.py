"""A sweep from its options to its files and its exit status."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from .._facade import checks
from .._recording.file_kinds import kind_of
from .._reports.words import counted, figure
from .._sweeps import connecting, plot
from .._sweeps.folder import PLOT, RUNS, SUMMARY, Folder, opened
from .._sweeps.planning import Case, Request, Sweep, plan
from .._sweeps.report import Report
from .._sweeps.scheduling import answers, check_nodes
from .._sweeps.working import Answer
from ..errors import FleetError, InvalidValueError, UnsupportedError
from .common import complain, show
from .progress import Stop, stop_request
from .sweep_words import counter, print_table, print_troubles, say


def sweep_to_end(arguments: argparse.Namespace) -> int:
    request = _request(arguments)
    out = f"{Path(request.scenario).stem}.sweep" if arguments.out is None else arguments.out
    failures: dict[str, Answer] = {}
    with ExitStack() as stack:
        # Whatever a library prints must not spoil the JSON or the table.
        stack.enter_context(redirect_stdout(sys.stderr))
        with counter("Checking") as reach:
            sweep = plan(request, stack.enter_context(tempfile.TemporaryFile()), reach)
        folder = stack.enter_context(opened(checks.file("--out", out)))
        stop, sound = stack.enter_context(stop_request()), True
        folder.clear_reports()
        try:
            if cases := _left_to_do(sweep, folder):
                _carry_out(sweep, cases, folder, failures, arguments, stop)
        except FleetError as error:
            complain("error", error)
            sound = False
        report = Report(sweep, folder.kept | failures)
        sound &= _write(report, folder)
    if arguments.json:
        show(report.to_json())
    elif report.count("not run") < len(report.runs):
        print_table(report)
    print_troubles(report, folder.path)
    if not sound:
        return 1
    return stop.status if report.count("not run") else int(bool(failures))


def _request(arguments: argparse.Namespace) -> Request:
    if kind := kind_of(arguments.scenario):
        raise InvalidValueError(f"A sweep takes a scenario's file, and {arguments.scenario} is a {kind}.")
    if arguments.jobs is not None:
        checks.whole("--jobs", arguments.jobs, 1, 100_000)
    if arguments.address not in (None, "auto"):
        connecting.host_and_port(arguments.address)
    if arguments.out == "":
        raise InvalidValueError("--out takes a folder, and its name is empty.")
    keys = ("scenario", "vary", "seeds", "seed", "robots", "duration", "backend")
    return Request(**{key: getattr(arguments, key) for key in keys}, resource_paths=arguments.resource_path)


def _left_to_do(sweep: Sweep, folder: Folder) -> list[Case]:
    cases = {case.key: case for case in sweep.cases}
    left = [case for key, case in cases.items() if key not in folder.kept]
    if done := len(cases) - len(left):
        say(f"{folder.path} has {done:,} of the {counted(len(cases), 'run')} already.")
    if others := len(folder.kept) - done:
        say(f"Not used: {counted(others, 'run')} in {folder.path} of another scenario, world, value, seed or build.")
    return left


def _carry_out(
    sweep: Sweep,
    cases: list[Case],
    folder: Folder,
    failures: dict[str, Answer],
    arguments: argparse.Namespace,
    stop: Stop,
) -> None:
    def stopped() -> bool:
        return bool(stop.status)

    address, jobs, ended = arguments.address, arguments.jobs, 0
    with connecting.local(jobs, len(cases)) if address is None else connecting.cluster(address) as ray:
        if address is not None:
            check_nodes(ray, cases, stopped)
        cores = counted(int(ray.cluster_resources().get("CPU", 0)), "core")
        say(f"{counted(len(cases), 'run')} to do, on {cores} {'here' if address is None else f'at {address}'}.")
        with counter("Running") as reach:
            reach(0, len(cases))
            for case, answer in answers(ray, sweep, cases, jobs, stopped):
                if "lost" in answer:
                    say(f"{case}: its worker was lost, so it runs again. {answer['lost']}")
                    continue
                ended += 1
                if "error" in answer:
                    failures[case.key] = answer
                    say(f"[{ended}/{len(cases)}] {case}: failed. {answer['error']}")
                else:
                    folder.keep(case, answer)
                    if not sys.stderr.isatty():
                        rate = figure(answer["figures"]["orders_per_hour"])
                        say(f"[{ended}/{len(cases)}] {case}: {rate} orders per hour")
                reach(ended, len(cases))


def _write(report: Report, folder: Folder) -> bool:
    """Each file gets its try. Returns whether all that can be made were written."""
    makers: dict[str, Callable[[], bytes]] = {
        RUNS: lambda: report.to_csv(report.runs).encode(),
        SUMMARY: lambda: report.to_csv(report.summary).encode(),
    }
    if report.count("done"):
        makers[PLOT] = lambda: plot.png(report)
    written = True
    for name, make in makers.items():
        try:
            folder.write(name, make())
        except UnsupportedError as error:
            complain("warning", f"{error} The same command then draws it, with no new run.")
        except FleetError as error:
            complain("error", error)
            written = False
    return written
