"""``fleetsim map``: an occupancy map in map_server's format."""

import argparse
import json
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from .._reports.words import printable
from .common import add_json, add_resource_paths, show
from .outputs import checked_files


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Write a level's occupancy map for Nav2's map_server."
    parser = add_parser("map", help=summary, description=summary)
    parser.add_argument("source", metavar="WORLD", help="a world, or else a scenario, a snapshot or a recording")
    about = "a .yaml, with a .pgm beside it; unless given, WORLD_map.yaml or WORLD_LEVEL_map.yaml in this folder"
    parser.add_argument("file", metavar="OUT", nargs="?", help=about)
    parser.add_argument("--level", metavar="NAME", help="the lowest unless given")
    parser.add_argument("--resolution", type=float, default=0.05, metavar="M", help="of a cell, 0.05 unless given")
    about = "what is between these, in metres above the level, is an obstacle; 0.05 and 1 unless given"
    parser.add_argument("--heights", type=float, nargs=2, default=(0.05, 1.0), metavar=("LOW", "HIGH"), help=about)
    about = "two opposite corners, in metres"
    parser.add_argument("--region", type=float, nargs=4, metavar=("X0", "Y0", "X1", "Y1"), help=about)
    parser.add_argument("--movable", action="store_true", help="also map loose objects, and not only scenery")
    parser.add_argument("--robots", type=int, metavar="N", help="the number of robots in a scenario")
    add_resource_paths(parser)
    add_json(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from .._mapping.map_files import files_of
    from .._mapping.occupancy import FREE, OCCUPIED, UNKNOWN, map_of
    from .._viewing.sources import open_source

    file = arguments.file
    if file is None:
        words = filter(None, [Path(arguments.source).stem, arguments.level, "map.yaml"])
        file = re.sub(r"[^\w.-]", "_", "_".join(words))
    image = files_of(file)[1]
    checked_files({"The map": file, "Its image": str(image)}, arguments.source, "the world")
    with ExitStack() as stack:
        source = open_source(arguments.source, arguments.robots, arguments.resource_path, stack)
        state = source.at(source.start, gather=False).state
    made = map_of(state, arguments.level, arguments.resolution, arguments.heights, arguments.region, arguments.movable)
    made.save(file)

    (height, width), levels = made.cells.shape, list(state.site.levels)
    counts = {"occupied": OCCUPIED, "free": FREE, "unknown": UNKNOWN}
    counts = {name: int((made.cells == value).sum()) for name, value in counts.items()}
    if arguments.json:
        facts = {"file": file, "level": made.level, "levels": levels, "width": width, "height": height}
        show(json.dumps({**facts, "resolution": made.resolution, "origin": made.origin, **counts}, indent=2))
        return 0
    shares = ", ".join(f"{count / made.cells.size:.1%} {name}" for name, count in counts.items())
    show(printable(f"Wrote {file} and {image.name}: {width} by {height} cells of {made.resolution:g} m, {shares}."))
    if others := [name for name in levels if name != made.level]:
        show(printable(f"This is the level {made.level}. --level chooses another: {', '.join(others)}."))
    return 0
