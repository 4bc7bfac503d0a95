"""The files that a command writes, and its viewer."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .._facade import checks
from .._facade.simulation import Simulation
from .._reports.files import writable
from .._reports.words import printable
from ..errors import InvalidValueError
from .common import show

if TYPE_CHECKING:
    from ..viewer import Viewer

WINDOW = True
"""The value of ``--view`` without a file."""


def add_view(parser: argparse._ActionsContainer) -> None:
    about = "show it in Rerun, or write FILE.rrd for that; without a screen there is always a file"
    parser.add_argument("--view", nargs="?", const=WINDOW, type=_view_file, metavar="FILE", help=about)


def _view_file(text: str) -> str:
    # In `fleetsim replay --view run.mcap`, argparse would only say that the recording is missing.
    if not text.endswith(".rrd"):
        raise argparse.ArgumentTypeError(f"its file must end in .rrd. If {text!r} is the input, put it before --view")
    return text


def checked_files(wanted: Mapping[str, object], source: str, what: str) -> dict[str, Path]:
    """The file of each flag that names one, checked before any time is spent. `source` is the command's input."""
    files: dict[str, Path] = {}
    taken = {Path(os.path.realpath(checks.path_text(what, source))): what}
    for flag, given in wanted.items():
        if isinstance(given, str):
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


@contextmanager
def viewing(sim: Simulation, view: str | bool) -> Iterator["Viewer"]:
    """Follow `sim` as ``--view`` asks."""
    from ..viewer import Viewer

    with Viewer(sim, file=view if isinstance(view, str) else None) as viewer:
        if view is WINDOW and viewer.path is not None:
            show(f"fleetsim: there is no screen, so the view goes to {printable(str(viewer.path))}.", sys.stderr)
        yield viewer
        whole = not viewer.closed
    if whole and viewer.path is not None:
        show(f"fleetsim: open the view with: rerun {printable(shlex.quote(str(viewer.path)))}", sys.stderr)
