"""``fleetsim sweep``: a scenario over many values and seeds."""

import argparse
from collections.abc import Callable

from .._backends import BACKENDS
from .common import add_json, add_resource_paths
from .saved import seconds


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Run a scenario over many values and seeds, on this machine or a Ray cluster."
    epilog = "The same command goes on with a sweep that was interrupted."
    parser = add_parser("sweep", help=summary, description=summary, epilog=epilog)
    parser.add_argument("scenario", metavar="SCENARIO", help="a YAML file, or a name from `fleetsim list`")
    about = "robots=50,100 or a key of the file, as orders.0.unload_time=4,8; several give every combination"
    parser.add_argument("--vary", action="append", default=[], metavar="KEY=A,B", help=about)
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="runs of each combination; 1 by default")
    group = parser.add_argument_group("in place of the scenario's own values")
    group.add_argument("--robots", type=int, metavar="N", help="the number of robots")
    group.add_argument("--duration", type=seconds, metavar="S", help="simulated seconds, or h:mm:ss")
    group.add_argument("--seed", type=int, metavar="K", help="the first seed")
    parser.add_argument("--backend", choices=BACKENDS, default="native", help="native unless given")
    add_resource_paths(parser)
    parser.add_argument("--address", metavar="HOST:PORT", help="of a Ray cluster; also ray://HOST:PORT or auto")
    parser.add_argument("--jobs", type=int, metavar="N", help="the most runs at once; by default one for each core")
    parser.add_argument("--out", metavar="DIR", help="the folder for the results; by default the scenario's NAME.sweep")
    add_json(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    # The other commands start without rich, jsonschema and SciPy.
    from .sweeping import sweep_to_end

    return sweep_to_end(arguments)
