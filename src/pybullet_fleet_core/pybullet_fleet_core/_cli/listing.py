"""``fleetsim list``: the models and worlds that are known by name."""

import argparse
import json
from collections.abc import Callable

from .._models.resources import Finder
from .common import add_json, add_resource_paths, table


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "List the models and worlds that are known by name."
    parser = add_parser("list", help=summary, description=summary)
    add_resource_paths(parser)
    add_json(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> str:
    entries = Finder(arguments.resource_path, trusted=True).catalog()
    if arguments.json:
        records = [
            {
                **{key: getattr(entry, key) for key in ("name", "kind", "source", "licence")},
                "installed": entry.path is not None,
                "path": entry.path and str(entry.path),
                "hint": None if entry.path else entry.hint,
            }
            for entry in entries
        ]
        return json.dumps(records, indent=2)
    rows = [(entry.name, entry.kind, "yes" if entry.path else "no", entry.licence, entry.source) for entry in entries]
    hints = dict.fromkeys(f"{entry.source}: {entry.hint}" for entry in entries if entry.path is None)
    return "\n".join([table(("NAME", "KIND", "INSTALLED", "LICENCE", "FROM"), rows), *[""] * bool(hints), *hints])
