"""The ``fleetsim`` command."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from ..errors import FleetError, FleetWarning
from . import inspect, listing, mapping, render, replay, run, schema, serve, sweep
from .common import complain

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Warnings and errors go to standard error, with no traceback."""
    parser = argparse.ArgumentParser(prog="fleetsim", description="A simulator for large fleets of robots.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (run, sweep, serve, replay, render, mapping, inspect, listing, schema):
        command.add_command(commands.add_parser)
    for name in ("stdout", "stderr"):
        # Python leaves a stream that the caller has closed as None.
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115 - it stays open, as the real one would.
    arguments = parser.parse_args(argv)
    for folder in getattr(arguments, "resource_path", ()):
        if folder and not os.path.isdir(os.path.expanduser(folder)):  # noqa: PTH111, PTH112 - `Path` can raise.
            complain("warning", f"--resource-path: there is no folder {folder}.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", FleetWarning)
            warnings.showwarning = lambda message, *_, **__: complain("warning", message)
            status: int = arguments.run(arguments)
    except FleetError as error:
        complain("error", error)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        return 141
    except KeyboardInterrupt:
        return 130
    return status
