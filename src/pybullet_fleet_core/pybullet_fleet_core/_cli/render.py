"""``fleetsim render``: a picture or an animation from above."""

import argparse
from collections.abc import Callable
from contextlib import nullcontext

from .common import add_resource_paths
from .saved import seconds, without_user_code


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Draw a picture or an animation from above."
    parser = add_parser("render", help=summary, description=summary)
    about = "a recording, a snapshot, a scenario or a world; all but a recording are simulated up to the time"
    parser.add_argument("source", metavar="SOURCE", help=about)
    parser.add_argument("file", metavar="OUT", help="a .png, or for an animation a .gif, a .webp or an .mp4")
    group = parser.add_argument_group("when, in seconds or as h:mm:ss of simulation time")
    about = "a picture's time or an animation's start; unless given the start, but a recording's end for a picture"
    group.add_argument("--at", type=seconds, metavar="T", help=about)
    group.add_argument("--until", type=seconds, metavar="T", help="an animation's end")
    about = "times real time; unless given, 1, or as fast as makes it last 20 s"
    group.add_argument("--speed", type=float, metavar="X", help=about)
    group.add_argument("--fps", type=float, metavar="N", help="its frames for each second, 10 unless given")
    group = parser.add_argument_group("where")
    group.add_argument("--level", metavar="NAME", help="one level, in place of a panel for each")
    about = "two opposite corners, in metres"
    group.add_argument("--region", type=float, nargs=4, metavar=("X0", "Y0", "X1", "Y1"), help=about)
    group.add_argument("--follow", metavar="ROBOT", help="keep it in the middle, with 20 m across")
    parser.add_argument("--size", type=_size, default=1200, metavar="W[xH]", help="in pixels, 1200 wide unless given")
    parser.add_argument("--robots", type=int, metavar="N", help="the number of robots in a scenario")
    add_resource_paths(parser)
    parser.set_defaults(run=_run)


def _size(text: str) -> int | tuple[int, int]:
    width, cross, height = text.lower().partition("x")
    try:
        return (int(width), int(height)) if cross else int(width)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a width, or WIDTHxHEIGHT, got {text!r}") from None


def _run(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from ..viewer import render

    keys = ("at", "until", "speed", "fps", "level", "region", "follow", "size", "robots")
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    # rich 13 prints an empty line on leaving even a bar that is disabled.
    with without_user_code("Simulation.from_snapshot and viewer.render"), nullcontext() if bar.disable else bar:
        task = bar.add_task("Drawing", total=None)
        render(
            arguments.source,
            arguments.file,
            **{key: getattr(arguments, key) for key in keys},
            resource_paths=arguments.resource_path,
            progress=lambda done, frames: bar.update(task, completed=done, total=frames),
        )
    return 0
