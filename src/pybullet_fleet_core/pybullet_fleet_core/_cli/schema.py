"""``fleetsim schema``: the JSON schema of scenario files."""

import argparse
import json
from collections.abc import Callable

from .._models.builtin import DATA
from .._models.schemas import load_schema
from .common import show


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command."""
    summary = "Print the JSON schema of scenario files, for an editor to check and complete them with."
    add_parser("schema", help=summary, description=summary).set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    show(json.dumps(load_schema(DATA / "scenario.schema.json"), indent=2))
    return 0
