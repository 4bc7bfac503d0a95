"""The ``fleetsim`` command."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

from ..errors import FleetError, FleetWarning
from . import inspect, listing

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Warnings and errors go to standard error, with no traceback."""
    parser = argparse.ArgumentParser(prog="fleetsim", description="A simulator for large fleets of robots.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (inspect, listing):
        command.add_command(commands.add_parser)
    arguments = parser.parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", FleetWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"fleetsim: warning: {message}", file=sys.stderr)
            output: str = arguments.run(arguments)
        # A name may have letters that the terminal lacks.
        encoding = sys.stdout.encoding or "utf-8"
        print(output.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except FleetError as error:
        print(f"fleetsim: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
