"""``fleetsim run``: a scenario from start to end, without ROS."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path

from .._backends import BACKENDS
from .._reports.files import writable
from .._reports.results import Results
from ..errors import FleetError, InvalidValueError
from .common import add_json, add_resource_paths, complain, show

_INTERRUPTED = 130
_FILES: dict[str, tuple[str, Callable[[Results, Path], str]]] = {
    "--json-file": ("write the results as JSON", Results.to_json),
    "--csv": ("write the results as one row of CSV", Results.to_csv),
    "--per-robot-csv": ("write a row of CSV for each robot", partial(Results.to_csv, per_robot=True)),
    "--html": ("write a report with plots and a map of where robots wait", Results.to_html),
}


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Run a scenario and report its results."
    parser = add_parser("run", help=summary, description=summary, epilog="Ctrl-C gives the results so far.")
    parser.add_argument("scenario", metavar="SCENARIO", help="a YAML file, or a name from `fleetsim list`")
    group = parser.add_argument_group("in place of the scenario's own values")
    group.add_argument("--robots", type=int, metavar="N", help="the number of robots")
    group.add_argument("--duration", type=float, metavar="S", help="simulated seconds")
    group.add_argument("--seed", type=int, metavar="K", help="the seed of the orders")
    about = "whether robots brake for obstacles, or only the traffic rules keep them apart"
    group.add_argument("--collision-response", choices=("stop", "report"), help=about)
    parser.add_argument("--backend", choices=BACKENDS, default="native", help="native unless given")
    parser.add_argument("--threads", type=int, default=1, metavar="T", help="the results do not depend on it")
    add_resource_paths(parser)
    add_json(parser)
    group = parser.add_argument_group("files")
    for flag, (about, _) in _FILES.items():
        group.add_argument(flag, dest=flag, metavar="FILE", help=about)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    # The other commands start without rich, jsonschema and py_trees.
    from ..scenario import Scenario
    from .progress import run_to_end
    from .summary import print_alarms, print_summary

    files = _files(arguments)
    # Whatever a library prints must not spoil the JSON.
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        overrides = {key: getattr(arguments, key) for key in ("robots", "duration", "seed", "collision_response")}
        scenario = Scenario.load(arguments.scenario, **overrides, resource_paths=arguments.resource_path)
        results = run_to_end(scenario, arguments.backend, arguments.threads)
    status = 0 if results.complete else _INTERRUPTED
    # The files come first and each gets its try, so that neither a closed pipe nor a full disk loses a long run.
    for flag, file in files.items():
        try:
            _FILES[flag][1](results, file)
        except FleetError as error:
            complain("error", error)
            status = 1
    if arguments.json:
        print_alarms(results)
        show(results.to_json().rstrip())
    else:
        print_summary(results)
    return status


def _files(arguments: argparse.Namespace) -> dict[str, Path]:
    """The file of each flag that is given, checked before any time is spent."""
    files: dict[str, Path] = {}
    taken = {Path(os.path.realpath(arguments.scenario)): "the scenario"}
    for flag in _FILES:
        if (given := getattr(arguments, flag)) is not None:
            if given == "-":
                raise InvalidValueError(f"{flag} takes a file, and '-' is none. --json prints to standard output.")
            files[flag] = file = writable(given)
            if file in taken or _is_printed_to(file):
                raise InvalidValueError(
                    f"{flag} would overwrite {taken.get(file, 'what this command prints')}: {given}."
                )
            taken[file] = f"the file of {flag}"
    return files


def _is_printed_to(file: Path) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False
