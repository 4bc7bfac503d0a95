"""The airport workload in the node's own unthrottled loop, commanded over ROS from another process."""

import argparse
import json
import sys
import time

import rclpy
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process
from pybullet_fleet_ros.node import FleetNode

from .airport import DURATION, TIMESTEP, WARM_UP_STEPS, Files, Odometer, add_worlds_option
from .subscriber import READY

_PATIENCE = 60.0
"""Wall seconds to wait for the other process."""


def measure(fleet: FleetNode, domain: int, files: Files, steps: int) -> dict[str, float]:
    sim = fleet.sim
    with Process([sys.executable, "-m", "benchmark.rmf_fleet", "--rmf-worlds", str(files.root)], domain) as other:
        deadline = time.monotonic() + _PATIENCE
        fleet.run(until=lambda: READY in other.output or other.status is not None or time.monotonic() > deadline)
        if READY not in other.output:
            sys.exit(f"The fleet's process did not connect:\n{other.output}")

        fleet.context.pacer.paused = False
        fleet.run(until=lambda: sim.tick == WARM_UP_STEPS)
        sim.profile(reset=True)
        odometer = Odometer(sim)
        start = time.monotonic()
        fleet.run(until=lambda: sim.tick == WARM_UP_STEPS + steps)
        seconds = time.monotonic() - start
        if other.stop() != 0:
            sys.exit(f"The fleet's process failed:\n{other.output}")
        report = json.loads(next(line for line in other.output.splitlines() if line.startswith("{")))
    return {
        "real_time_factor": steps * TIMESTEP / seconds,
        "core_share": sum(sim.profile().seconds.values()) / seconds,
        **odometer.figures(),
        **report,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_worlds_option(parser)
    parser.add_argument("--duration", type=float, default=DURATION, help="seconds of simulation time to measure")
    options = parser.parse_args()

    files = Files(options.rmf_worlds)
    parameters = {
        "world": str(files.world),
        "resource_paths": files.resource_paths,
        "timestep": TIMESTEP,
        "real_time_factor": 0.0,
        "start_paused": True,
    }
    with private_domain() as domain:
        rclpy.init(
            args=["--ros-args", "--log-level", "warn"], domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        fleet = FleetNode(parameter_overrides=[Parameter(name, value=value) for name, value in parameters.items()])
        try:
            print(json.dumps(measure(fleet, domain, files, round(options.duration / TIMESTEP))))
        finally:
            fleet.close()
            rclpy.shutdown()


if __name__ == "__main__":
    main()
