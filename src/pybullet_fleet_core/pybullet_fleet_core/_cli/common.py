"""Options and output that the commands share."""

import argparse
from collections.abc import Sequence


def add_resource_paths(parser: argparse.ArgumentParser) -> None:
    about = "a folder to find models, meshes and worlds in"
    parser.add_argument("--resource-path", action="append", default=[], metavar="DIR", help=about)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else on standard output")


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (heads, *rows))
