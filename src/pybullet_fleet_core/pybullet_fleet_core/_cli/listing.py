"""``fleetsim list``: the models, worlds and scenarios that are known by name."""

import argparse
import json
from collections.abc import Callable
from typing import Any

from .._models.builtin import DATA
from .._models.resources import Finder
from .._models.yaml_files import read_yaml
from .common import add_json, add_resource_paths, show, table


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "List the models, worlds and scenarios that are known by name."
    parser = add_parser("list", help=summary, description=summary)
    add_resource_paths(parser)
    add_json(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    records = [
        {
            **{key: getattr(entry, key) for key in ("name", "kind", "source", "licence")},
            "installed": entry.path is not None,
            "path": entry.path and str(entry.path),
            "hint": None if entry.path else entry.hint,
        }
        for entry in Finder(arguments.resource_path, trusted=True).catalog()
    ]
    ours = {"kind": "scenario", "source": "built in", "licence": "Apache-2.0", "installed": True, "hint": None}
    scenarios = [
        {"name": path.stem, **ours, "path": str(path), "description": read_yaml(path).data.get("description", "")}
        for path in sorted((DATA / "scenarios").glob("*.yaml"))
    ]
    show(json.dumps(records + scenarios, indent=2) if arguments.json else _text(records, scenarios))
    return 0


def _text(records: list[dict[str, Any]], scenarios: list[dict[str, Any]]) -> str:
    rows = [
        (each["name"], each["kind"], "yes" if each["installed"] else "no", each["licence"], each["source"])
        for each in records
    ]
    hints = dict.fromkeys(f"{each['source']}: {each['hint']}" for each in records if not each["installed"])
    parts = [
        table(("NAME", "KIND", "INSTALLED", "LICENCE", "FROM"), rows),
        "\n".join(hints),
        table(("SCENARIO", "ABOUT"), [(each["name"], " ".join(each["description"].split())) for each in scenarios]),
    ]
    return "\n\n".join(filter(None, parts))
