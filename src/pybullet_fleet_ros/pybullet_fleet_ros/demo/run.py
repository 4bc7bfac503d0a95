"""The demo from start to end."""

import sys
import tempfile
import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from pybullet_fleet_core import FleetError

from ..harness.client import Client, NodeExitedError
from ..harness.domain import private_domain
from ..harness.process import Process, node_command
from ..signals import StopSignal
from .dispatch import Dispatch
from .display import StatusLine, progress, summary
from .plan import Plan
from .rviz import rviz_command
from .scouting import plan_shuttles
from .warehouse import WORLD, plan_warehouse
from .watching import watch

_TURN = 0.05
"""Wall seconds between two looks at the results."""


def run(options: Namespace, stop: StopSignal) -> int:
    """The exit status: 0 if the scenario ran to its end without a fault, or if every goal succeeded."""
    try:
        with ExitStack() as cleanup:
            complete = (_run_scenario if options.scenario else _run_goals)(options, cleanup, stop)
    except (FleetError, NodeExitedError, TimeoutError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 128 + stop.received if stop.received else int(not complete)


def _run_scenario(options: Namespace, cleanup: ExitStack, stop: StopSignal) -> bool:
    if options.report and not options.report.lower().endswith(".html"):
        raise FleetError(f"--report must end in .html, got {options.report}.")
    report = Path(options.report or Path(tempfile.mkdtemp(prefix="fleet_demo_"), "report.html")).absolute()
    print(f"The node runs the scenario {options.scenario}, and this client watches it over ROS 2.", flush=True)
    parameters = {
        "scenario": options.scenario,
        "robots": options.robots or 0,
        "duration": options.duration or 0.0,
        "results_files": [report],
        "pose_rate": 2.0,
    }
    client = _start(options, parameters, cleanup, stop)
    return not stop.received and watch(client, str(report), options.time_limit, stop)


def _run_goals(options: Namespace, cleanup: ExitStack, stop: StopSignal) -> bool:
    stop.interrupts = True
    plan = _plan(options)
    stop.interrupts = False
    print(plan.description, flush=True)
    # A Python client takes longer to read the feedback of 100 goals than the node takes to drive them.
    client = _start(options, {"world": options.world or WORLD, "feedback_rate": 2.0}, cleanup, stop)
    return not stop.received and _drive(client, plan, options.time_limit, stop)


def _plan(options: Namespace) -> Plan:
    if options.world in (None, WORLD):
        return plan_warehouse(options.robots, options.goals)
    plan = plan_shuttles(options.world, options.resource_path, options.robots, options.goals)
    if not plan.routes:
        raise FleetError(f"{options.world} loads, but the demo found no free stretch in it for a robot to drive.")
    return plan


def _start(options: Namespace, parameters: dict[str, object], cleanup: ExitStack, stop: StopSignal) -> Client:
    # Not the user's own domain, where a second /clock and /tf could reach a real robot.
    domain = cleanup.enter_context(private_domain())
    parameters = {
        **parameters,
        "real_time_factor": options.real_time_factor,
        "start_paused": True,
        "diagnostics_rate": 4.0,
        **({"resource_paths": options.resource_path} if options.resource_path else {}),
    }
    node = cleanup.enter_context(Process(node_command(parameters), domain))
    client = cleanup.enter_context(Client(domain, node))
    client.connect(give_up=lambda: bool(stop.received))
    print(node.output, end="")
    print(f"To look in from another terminal: ROS_DOMAIN_ID={domain} ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST")
    if not options.no_rviz:
        rviz = rviz_command()
        if isinstance(rviz, str):
            print(f"RViz is not opened: {rviz}.")
        else:
            cleanup.enter_context(Process(rviz, domain))
    return client


def _drive(client: Client, plan: Plan, time_limit: float, stop: StopSignal) -> bool:
    dispatch, status = Dispatch(client, plan), StatusLine()
    dispatch.start()
    start = time.monotonic()
    try:
        while dispatch.driving and not stop.received and (elapsed := time.monotonic() - start) < time_limit:
            if client.server.status is not None:
                raise NodeExitedError(f"The node ended with status {client.server.status}:\n{client.server.output}")
            status.show(lambda: progress(dispatch), elapsed)
            while time.monotonic() - start < elapsed + _TURN:
                client.spin(_TURN)
            dispatch.advance()
    finally:
        status.clear()
    elapsed = time.monotonic() - start
    dispatch.halt()
    ending = "Interrupted." if stop.received else "Stopped at the time limit." if dispatch.driving else "Finished."
    print(summary(dispatch, elapsed, ending), flush=True)
    return dispatch.succeeded == dispatch.planned
