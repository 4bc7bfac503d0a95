"""``fleetsim inspect``: what the loader saw in a file."""

import argparse
import json
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from .._models import load_world
from .._models.description import World
from .._models.limits import MAX_VALUE
from .._models.report import describe


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Show what the loader sees in a world or a model."
    parser = add_parser("inspect", help=summary, description=summary)
    parser.add_argument("file", metavar="FILE", help="an SDF or URDF file, a model folder, or a built-in name")
    parser.add_argument(
        "--resource-path", action="append", default=[], metavar="DIR", help="a folder to find models and meshes in"
    )
    parser.add_argument(
        "--joint",
        action="append",
        default=[],
        type=_joint_position,
        metavar="MODEL::JOINT=VALUE",
        help="a joint position in radians or metres; other joints are at zero",
    )
    parser.add_argument("--strict", action="store_true", help="fail if an included model is not found")
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else on standard output")
    parser.set_defaults(run=_run)


def _joint_position(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not name or not abs(value) <= MAX_VALUE:
        raise argparse.ArgumentTypeError(f"expected MODEL::JOINT=VALUE, within {MAX_VALUE:g} of zero, got {text!r}")
    return name, value


def _run(arguments: argparse.Namespace) -> str:
    world = load_world(arguments.file, arguments.resource_path, arguments.strict)
    report = describe(world, dict(arguments.joint))
    return json.dumps(report, indent=2, allow_nan=False) if arguments.json else _summary(world, report)


def _summary(world: World, report: dict[str, Any]) -> str:
    rows = [("MODEL", "KIND", "POSITION (m)", "SIZE (m)", "LINKS", "JOINTS", "SHAPES")]
    robots = set(report["robots"])
    for placement in world.placements:
        model, box = placement.model, report["aabb"].get(placement.name)
        kind = placement.device or ("static" if placement.static else "movable")
        shapes = Counter(shape.kind for link in model.links for shape in link.shapes)
        rows.append(
            (
                placement.name,
                f"robot ({model.drive.kind})" if model.drive and placement.name in robots else kind,
                " ".join(f"{value:.2f}" for value in placement.pose.position),
                " x ".join(f"{high - low:.2f}" for low, high in zip(*box, strict=True)) if box else "-",
                str(len(model.links)),
                str(len(model.joints)),
                ", ".join(f"{count} {name}" for name, count in shapes.most_common()) or "none",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    counts = [
        f"{key}: {len(report[key])}" for key in ("robots", "doors", "lifts", "dispensers", "ingestors", "missing")
    ]
    return "\n".join([*table, "", ", ".join([f"models: {len(world.placements)}", *counts])])
