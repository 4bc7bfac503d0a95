"""``fleetsim serve``: a simulation behind the gRPC service, without ROS."""

import argparse
import json
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from .._backends import BACKENDS
from .._facade import checks
from .._facade.handles import SimObject
from .._facade.simulation import Simulation
from .._rpc import ADDRESS, STATE_RATE, require_grpc
from ..errors import FleetError, InvalidValueError, RecordingError
from .common import add_json, add_resource_paths, complain, show
from .outputs import checked_files

_OF_A_WORLD, _OF_A_SCENARIO = ("nav_graph", "timestep", "physics"), ("robots", "duration")


def add_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Declare the command and its options."""
    summary = "Serve a simulation over gRPC."
    epilog = "Without --world or --scenario it starts empty. Ctrl-C or SIGTERM ends it."
    # Otherwise `--token SECRET` would pass for --token-file, and be shown in the error.
    parser = add_parser("serve", help=summary, description=summary, epilog=epilog, allow_abbrev=False)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--world", metavar="FILE", help="an SDF or URDF file, or a name from `fleetsim list`")
    source.add_argument("--scenario", metavar="FILE", help="a YAML file, or a name from `fleetsim list`")
    about = "seconds of simulation time per wall second; 1 by default, and 0 is as fast as it can"
    parser.add_argument("--real-time-factor", type=float, default=1.0, metavar="F", help=about)
    parser.add_argument("--start-paused", action="store_true", help="wait for a Resume or a Step")
    parser.add_argument("--record", metavar="FILE", help="write an MCAP recording, for `fleetsim replay`")
    parser.add_argument("--seed", type=int, metavar="K")
    parser.add_argument("--collision-response", choices=("stop", "report"))
    parser.add_argument("--backend", choices=BACKENDS, default="native")
    parser.add_argument("--threads", type=int, default=1, metavar="T")
    add_resource_paths(parser)
    add_json(parser)
    group = parser.add_argument_group("with a world")
    group.add_argument("--nav-graph", action="append", metavar="FILE", help="one of Open-RMF's navigation graphs")
    group.add_argument("--timestep", type=float, metavar="S", help="0.1 by default")
    group.add_argument("--physics", metavar="ENGINE", help="to let robots be spawned as dynamic")
    group = parser.add_argument_group("with a scenario, in place of its own values")
    group.add_argument("--robots", type=int, metavar="N")
    group.add_argument("--duration", type=float, metavar="S", help="it pauses after these simulated seconds")
    group = parser.add_argument_group("the service")
    about = f"{ADDRESS} by default; port 0 is any free one; beyond loopback it needs TLS and a token"
    group.add_argument("--address", default=ADDRESS, metavar="HOST:PORT", help=about)
    group.add_argument("--tls-cert", metavar="FILE", help="the certificate chain, as PEM")
    group.add_argument("--tls-key", metavar="FILE", help="its key")
    group.add_argument("--token-file", metavar="FILE", help="the token that calls must bring; else $FLEETSIM_TOKEN")
    group.add_argument("--snapshot-dir", metavar="DIR", help="where requests save and restore snapshots")
    about = f"the most states per wall second on the streams; {STATE_RATE:g} by default, and 0 is after every step"
    group.add_argument("--state-rate", type=float, default=STATE_RATE, metavar="HZ", help=about)
    parser.set_defaults(run=_serve)


def _simulation(arguments: argparse.Namespace) -> Simulation:
    from .._rpc.loading import add_graphs
    from ..scenario import Scenario

    def given(*keys: str) -> dict[str, Any]:
        return {key: getattr(arguments, key) for key in keys if getattr(arguments, key) is not None}

    for key in given(*(_OF_A_SCENARIO if arguments.scenario is None else _OF_A_WORLD)):
        what = "a scenario" if arguments.scenario is None else "a world: a scenario's file decides that"
        raise InvalidValueError(f"--{key.replace('_', '-')} goes with {what}.")
    options = given("seed", "collision_response", "timestep", "physics", *_OF_A_SCENARIO)
    if arguments.scenario is not None:
        scenario = Scenario.load(arguments.scenario, resource_paths=arguments.resource_path, **options)
        return scenario.build(arguments.backend, arguments.threads)
    sim = Simulation(backend=arguments.backend, threads=arguments.threads, **options)
    if arguments.world is not None:
        SimObject.from_sdf(arguments.world, sim, arguments.resource_path)
    add_graphs(sim, arguments.nav_graph or ())
    return sim


def _serve(arguments: argparse.Namespace) -> int:
    require_grpc()
    from .._rpc.server import Server
    from .progress import stop_request

    factor, status = checks.number("--real-time-factor", arguments.real_time_factor, 0), 0
    checked_files({"--record": arguments.record}, arguments.scenario or arguments.world or "", "the input")
    sim = _simulation(arguments)
    options = {
        key: getattr(arguments, key) for key in ("snapshot_dir", "state_rate", "tls_cert", "tls_key", "token_file")
    }
    with stop_request() as stop, ExitStack() as stack:
        stack.callback(lambda: None if sim.physics is None else sim.physics.close())
        server = stack.enter_context(Server(sim, arguments.address, resource_paths=arguments.resource_path, **options))
        if arguments.record is not None:
            from ..recording import Recorder

            stack.enter_context(Recorder(sim, arguments.record))
        server.paused = arguments.start_paused
        show(json.dumps({"address": server.address}) if arguments.json else f"Serving gRPC on {server.address}")
        while not stop.status:
            try:
                server.run(lambda: stop.status, factor)
            except FleetError as error:
                # The step is whole. Without a recording the run can go on, but not with its dynamic bodies frozen.
                status, server.paused = 1, server.paused or not isinstance(error, RecordingError)
                complain("error", error if isinstance(error, RecordingError) else f"Paused at {sim.time:g} s. {error}")
    return status
