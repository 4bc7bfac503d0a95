"""``fleetsim replay``: what a recording holds, and the ways to look at it."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .._backends import BACKENDS
from .._facade import checks
from .._recording.file_kinds import kind_of
from ..errors import InvalidValueError, UnsupportedError
from .common import add_json, complain, show
from .outputs import add_view, checked_files, viewing
from .saved import seconds

if TYPE_CHECKING:
    from ..recording import Recording

_NODE = "pybullet_fleet_ros"


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Say what a recording holds and where things went wrong, check it, or play it back."
    epilog = "A time T is in seconds, m:ss or h:mm:ss. `fleetsim run FILE` goes on with a recorded scenario."
    parser = add_parser("replay", help=summary, description=summary, epilog=epilog)
    parser.add_argument("file", metavar="FILE", help="a recording")
    parser.add_argument("--at", type=seconds, metavar="T", help="the moment to go to, or to start at")
    parser.add_argument("--until", type=seconds, metavar="T", help="the moment to end at")
    group = parser.add_argument_group("one of").add_mutually_exclusive_group()
    about = "simulate it all again, and name the first tick and object that differ"
    group.add_argument("--verify", action="store_true", help=about)
    group.add_argument("--events", action="store_true", help="list what happened")
    group.add_argument("--commands", action="store_true", help="list the commands from outside")
    group.add_argument("--save-snapshot", metavar="FILE", help="write the exact state at --at, or at the end")
    group.add_argument("--repair", metavar="COPY", help="write a finished copy of one that was broken off")
    add_view(group)
    group.add_argument("--ros", action="store_true", help="play it onto the topics of the ROS 2 node")
    about = "with --ros, recorded seconds per second; 1 by default, and 0 is as fast as it can"
    parser.add_argument("--speed", type=float, metavar="X", help=about)
    parser.add_argument("--backend", choices=BACKENDS, help="to simulate on; the recording's own unless given")
    about = "the native backend's threads, on which no result depends; the island workers are the recording's"
    parser.add_argument("--threads", type=int, default=1, metavar="T", help=about)
    add_json(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from ..recording import Recording
    from .replay_report import examine
    from .replay_words import print_entries, print_report

    files = _checked(arguments)
    with Recording(arguments.file) as recording:
        for flag, time in (("--at", arguments.at), ("--until", arguments.until)):
            # The margin is for a time that was copied from the summary, which has milliseconds.
            if time is not None and not recording.start - 5e-4 <= time <= recording.end + 5e-4:
                span = f"{recording.start:.10g} to {recording.end:.10g} s"
                raise InvalidValueError(f"{flag} is {time:.10g} s, and the recording runs from {span}.")
        start, end = (
            time and min(max(time, recording.start), recording.end) for time in (arguments.at, arguments.until)
        )
        if arguments.ros:
            _become_node(arguments.file, start, end, arguments.speed)
        if arguments.events or arguments.commands:
            if recording.damage:
                complain("warning", recording.damage)
            print_entries((recording.events if arguments.events else recording.commands)(start, end), arguments.json)
            return 0
        # Whatever a library prints must not spoil the JSON.
        with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            if arguments.view is not None and (status := _view(recording, start, end, arguments)):
                return status
            if "--repair" not in files:
                report = examine(recording, start, end, arguments)
            else:
                recording.save(files["--repair"])
                with Recording(files["--repair"]) as copy:
                    report = examine(copy, None, None, arguments)
    for error in report.errors:
        complain("error", error)
    if arguments.json:
        show(json.dumps(report.to_dict(), indent=2))
    else:
        print_report(arguments.repair or arguments.file, report)
    return 1 if report.errors else 0


def _checked(arguments: argparse.Namespace) -> dict[str, Path]:
    """The files to write, once the options are known to fit together."""
    if kind_of(arguments.file) == "snapshot":
        raise InvalidValueError(f"{arguments.file} is a snapshot, not a recording. `fleetsim run` goes on from one.")
    if (arguments.verify or arguments.repair is not None) and (arguments.at, arguments.until) != (None, None):
        raise InvalidValueError("--verify and --repair take the whole recording, so neither --at nor --until.")
    if None not in (arguments.at, arguments.until) and arguments.until < arguments.at:
        raise InvalidValueError("--until is before --at.")
    if arguments.ros and arguments.json:
        raise InvalidValueError("--ros runs the node, which prints no JSON.")
    if arguments.speed is not None:
        checks.number("--speed", arguments.speed, low=0)
        if not arguments.ros:
            raise InvalidValueError("--speed goes with --ros. The viewer has its own.")
    checks.whole("--threads", arguments.threads, 1, 256)
    wanted = {"--save-snapshot": arguments.save_snapshot, "--repair": arguments.repair, "--view": arguments.view}
    return checked_files(wanted, arguments.file, "the recording")


def _view(recording: "Recording", start: float | None, end: float | None, arguments: argparse.Namespace) -> int:
    """Returns the exit status of a signal that cut it short, or 0."""
    from .progress import step_until, stop_request

    sim = recording.playback(start)

    def done() -> bool:
        reached = end is not None and recording.time_of(sim) > end - sim.timestep / 2
        return reached or recording.is_over(sim) or viewer.closed or bool(stop.status)

    with stop_request() as stop, viewing(sim, arguments.view) as viewer:
        step_until(sim.step, done, lambda: recording.time_of(sim), Path(arguments.file).name, end or recording.end)
    return stop.status


def _become_node(file: str, start: float | None, end: float | None, speed: float | None) -> NoReturn:
    if missing := [name for name in ("rclpy", _NODE) if find_spec(name) is None]:
        raise UnsupportedError(
            f"--ros needs ROS 2 and the node, and there is no {' or '.join(missing)} here. "
            "Source a workspace that has them, or run this under tools/with-ros."
        )
    parameters = {
        "replay": file,
        "replay_start": start or 0.0,
        # For the node, 0 is the recording's end.
        "replay_end": 0.0 if end is None else max(end, 1e-9),
        "real_time_factor": 1.0 if speed is None else speed,
    }
    values = [f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in parameters.items()]
    os.execv(sys.executable, [sys.executable, "-m", _NODE, "--ros-args", *(w for v in values for w in ("-p", v))])
