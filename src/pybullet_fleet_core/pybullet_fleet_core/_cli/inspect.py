"""``fleetsim inspect``: what the loader saw in a file."""

import argparse
import json
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._models import load_world
from .._models.description import World
from .._models.limits import MAX_VALUE
from .._models.report import describe, with_joints
from .._recording.file_kinds import kind_of
from ..errors import InvalidValueError
from .common import add_json, add_resource_paths, show, table


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Show what the loader sees in a world or a model."
    parser = add_parser("inspect", help=summary, description=summary)
    parser.add_argument(
        "file", metavar="FILE", help="an SDF or URDF file, a model folder, or a name from `fleetsim list`"
    )
    add_resource_paths(parser)
    parser.add_argument(
        "--joint",
        action="append",
        default=[],
        type=_joint_position,
        metavar="MODEL::JOINT=VALUE",
        help="a joint position in radians or metres; other joints are at zero, or as the world was saved",
    )
    parser.add_argument("--strict", action="store_true", help="fail if an included model is not found")
    add_json(parser)
    parser.add_argument("--png", type=Path, metavar="OUT", help="also draw each level from above into this file")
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


def _run(arguments: argparse.Namespace) -> int:
    if kind := kind_of(arguments.file):
        raise InvalidValueError(f"{arguments.file} is a {kind}, not a world or a model. `fleetsim render` draws one.")
    world = load_world(arguments.file, arguments.resource_path, arguments.strict)
    world = with_joints(world, dict(arguments.joint))
    if arguments.png:
        # Only drawing needs SciPy and Matplotlib.
        from .plan_view import draw

        draw(world, Path(arguments.file).name, arguments.png)
    report = describe(world)
    show(json.dumps(report, indent=2, allow_nan=False) if arguments.json else _summary(world, report))
    return 0


def _summary(world: World, report: dict[str, Any]) -> str:
    rows = []
    for placement in world.placements:
        model, box = placement.model, report["aabb"].get(placement.name)
        shapes = Counter(shape.kind for link in model.links for shape in link.shapes)
        rows.append(
            (
                placement.name,
                f"robot ({model.drive.kind})" if model.drive and placement.kind == "robot" else placement.kind,
                " ".join(f"{value:.2f}" for value in placement.pose.position),
                " x ".join(f"{high - low:.2f}" for low, high in zip(*box, strict=True)) if box else "-",
                str(len(model.links)),
                str(len(model.joints)),
                ", ".join(f"{count} {name}" for name, count in shapes.most_common()) or "none",
            )
        )
    heads = ("MODEL", "KIND", "POSITION (m)", "SIZE (m)", "LINKS", "JOINTS", "SHAPES")
    counts = [
        f"{key}: {len(report[key])}" for key in ("robots", "doors", "lifts", "dispensers", "ingestors", "missing")
    ]
    totals = ", ".join([f"models: {len(world.placements)}", *counts])
    return "\n".join([table(heads, rows), "", *_profiles(world), totals])


def _profiles(world: World) -> list[str]:
    if not world.profiles:
        return []
    heads = ("PHYSICS PROFILE", "STEP (s)", "REAL-TIME FACTOR", "ITERATIONS", "ISLAND THREADS", "GRAVITY (m/s^2)")
    rows = [
        (
            each.name + " (default)" * (each is world.profiles[0]),
            *(f"{n:g}" for n in (each.step_size, each.real_time_factor, each.solver_iterations, each.island_threads)),
            " ".join(f"{value:g}" for value in each.gravity),
        )
        for each in world.profiles
    ]
    warnings = [f"{name}: {warning}" for name, found in world.profile_warnings.items() for warning in found]
    return [table(heads, rows), *warnings, ""]
