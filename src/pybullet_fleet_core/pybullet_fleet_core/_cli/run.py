"""``fleetsim run``: a scenario from start to end, without ROS."""

import argparse
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from .._backends import BACKENDS
from .._facade import checks
from .._facade.simulation import Simulation
from .._recording.file_kinds import kind_of
from .._reports import timers
from .._reports.files import saved
from .._reports.results import Results
from .._state.physics import ENGINES
from ..errors import FleetError, InvalidValueError
from .common import add_json, add_resource_paths, complain, show
from .outputs import add_view, checked_files
from .saved import resumed, seconds

_OVERRIDES = ("robots", "seed", "collision_response", "physics", "physics_profile")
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
    about = "a YAML file, a name from `fleetsim list`, or a recording or snapshot of a scenario to go on from"
    parser.add_argument("scenario", metavar="SCENARIO", help=about)
    about = "go on from this time of a recording, in seconds or h:mm:ss, and not from its end"
    parser.add_argument("--at", type=seconds, metavar="T", help=about)
    group = parser.add_argument_group("in place of the scenario's own values")
    group.add_argument("--robots", type=int, metavar="N", help="the number of robots")
    group.add_argument("--duration", type=_duration, metavar="S", help="simulated seconds, or h:mm:ss")
    group.add_argument("--seed", type=int, metavar="K", help="the seed of the orders")
    about = "whether robots brake for obstacles, or only the traffic rules keep them apart"
    group.add_argument("--collision-response", choices=("stop", "report"), help=about)
    group.add_argument("--physics", choices=ENGINES, help="the engine of its dynamic bodies")
    group.add_argument("--physics-profile", metavar="NAME", help="one of the <physics> elements of its world")
    parser.add_argument("--backend", choices=BACKENDS, help="native unless given; a run goes on with its own")
    about = (
        "the native backend's threads, on which no result depends; with PyBullet also the island workers, "
        "in place of the profile's, which can change where dynamic bodies end up"
    )
    parser.add_argument("--threads", type=int, metavar="T", help=about)
    add_resource_paths(parser)
    add_json(parser)
    add_view(parser)
    parser.add_argument("--physics-window", action="store_true", help="open PyBullet's own window")
    group = parser.add_argument_group("files")
    group.add_argument("--record", metavar="FILE", help="write an MCAP recording, for `fleetsim replay`")
    group.add_argument("--record-rate", type=float, metavar="HZ", help="its frames per simulated second; 10 by default")
    about = "write the time of each stage of a step and of each physics worker, as JSON or, to FILE.csv, as CSV"
    group.add_argument("--profile", metavar="FILE", help=about)
    for flag, (about, _) in _FILES.items():
        group.add_argument(flag, dest=flag, metavar="FILE", help=about)
    parser.set_defaults(run=_run)


def _duration(text: str) -> float:
    """A number that is out of range gets the scenario's own refusal."""
    try:
        return float(text)
    except ValueError:
        return seconds(text)


def _run(arguments: argparse.Namespace) -> int:
    # The other commands start without rich, jsonschema and py_trees.
    from .running import run_to_end
    from .summary import print_alarms, print_summary

    kind = kind_of(arguments.scenario)
    wanted = {flag: getattr(arguments, flag) for flag in _FILES} | {
        "--record": arguments.record,
        "--profile": arguments.profile,
        "--view": arguments.view,
    }
    files = checked_files(wanted, arguments.scenario, f"the {kind or 'scenario'}")
    if arguments.record_rate is not None:
        checks.number("--record-rate", arguments.record_rate)
        if arguments.record is None:
            raise InvalidValueError("--record-rate goes with --record.")
    # Whatever a library prints must not spoil the JSON.
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        sim = _going_on(arguments, kind) if kind else _new(arguments)
        _set_up_physics(sim, arguments)
        results, status = run_to_end(sim, arguments)
    writers: dict[str, Callable[[Path], str]] = {flag: partial(write, results) for flag, (_, write) in _FILES.items()}
    writers["--profile"] = partial(_write_profile, sim)
    # The files come first and each gets its try, so that neither a closed pipe nor a full disk loses a long run.
    for flag in filter(files.__contains__, writers):
        try:
            writers[flag](files[flag])
        except FleetError as error:
            complain("error", error)
            status = 1
    if arguments.json:
        print_alarms(results)
        show(results.to_json().rstrip())
    else:
        print_summary(results)
    return status


def _write_profile(sim: Simulation, file: Path) -> str:
    return saved((timers.as_csv if file.suffix.lower() == ".csv" else timers.as_json)(sim.profile()), file)


def _set_up_physics(sim: Simulation, arguments: argparse.Namespace) -> None:
    if sim.physics is None:
        if arguments.physics_window:
            raise InvalidValueError(f"--physics-window goes with physics, and {arguments.scenario} has none.")
        return
    if arguments.threads is not None and sim.physics.engine == "pybullet":
        sim.physics.use_profile(island_threads=arguments.threads)
    if arguments.physics_window:
        sim.physics.show_window()


def _threads(arguments: argparse.Namespace) -> int:
    return 1 if arguments.threads is None else int(arguments.threads)


def _new(arguments: argparse.Namespace) -> Simulation:
    from ..scenario import Scenario

    if arguments.at is not None:
        raise InvalidValueError(f"--at goes with a recording, and {arguments.scenario} is none.")
    overrides = {key: getattr(arguments, key) for key in (*_OVERRIDES, "duration")}
    scenario = Scenario.load(arguments.scenario, **overrides, resource_paths=arguments.resource_path)
    return scenario.build(backend=arguments.backend or "native", threads=_threads(arguments))


def _going_on(arguments: argparse.Namespace, kind: str) -> Simulation:
    from ..scenario import Run

    for key in _OVERRIDES:
        if getattr(arguments, key) is not None:
            raise InvalidValueError(
                f"--{key.replace('_', '-')} cannot change a run that has begun, as the {kind}'s has."
            )
    sim = resumed(arguments.scenario, arguments.at, arguments.backend, _threads(arguments))
    if (run := Run.of(sim)) is None:
        raise InvalidValueError(
            f"The {kind} holds no scenario, so it has no end to run to. "
            "Go on with it from Python, or with the node's parameter resume."
        )
    if arguments.duration is not None:
        steps = sim._engine.state.ticks(checks.number("--duration", arguments.duration))
        if steps < sim.tick:
            raise InvalidValueError(f"--duration counts from the run's start, and it is at {sim.time:g} s already.")
        run._end_at(steps)
    return sim
