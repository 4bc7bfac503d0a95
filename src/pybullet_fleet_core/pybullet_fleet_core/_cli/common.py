"""Options and output that the commands share."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from .._reports.words import printable
from ..errors import InvalidValueError


def add_resource_paths(parser: argparse.ArgumentParser) -> None:
    about = "a folder to find models, meshes and worlds in"
    parser.add_argument("--resource-path", action="append", default=[], metavar="DIR", help=about)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else on standard output")


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (heads, *rows))


def show(text: str, stream: TextIO | None = None) -> None:
    """Print to standard output, or to `stream`."""
    stream = stream or sys.stdout
    # A name may have letters that the terminal lacks.
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        # Python would complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        if stream is not sys.stderr:
            raise InvalidValueError(f"Cannot write to standard output: {error.strerror}.") from None


def complain(kind: str, message: object) -> None:
    """One line on standard error. It may quote a user's file, which must not steer the terminal."""
    show(f"fleetsim: {kind}: {printable(' '.join(str(message).splitlines()))}", sys.stderr)
