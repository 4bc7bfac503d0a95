"""The grid workload in the node's own unthrottled loop, with all poses and TF going to another process.

By default they go after each step, which is at 10 Hz of simulated time.
"""

import argparse
import json
import sys
import time

import numpy as np
import rclpy
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from pybullet_fleet_core import MoveAction, Pose
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process
from pybullet_fleet_ros.node import FleetNode

from .subscriber import READY
from .workload import MAX_ACCEL, MAX_SPEED, TIMED_STEPS, TIMESTEP, WARM_UP_STEPS, grid_workload

_PARAMETERS = {"timestep": TIMESTEP, "real_time_factor": 0.0, "start_paused": True}
_PATIENCE = 60.0
"""Wall seconds to wait for the subscriber."""


def measure(fleet: FleetNode, domain: int, robots: int, steps: int) -> dict[str, float]:
    sim, pacer = fleet.sim, fleet.context.pacer
    starts, movers, goals = grid_workload(robots)
    cubes = sim.spawn("cube", starts, drive="omni", max_speed=MAX_SPEED, max_accel=MAX_ACCEL)
    for mover, goal in zip(movers, goals, strict=True):
        cubes[mover].add_action(MoveAction([Pose(goal)], use_final_heading=False))

    stamps = [str(tick * round(TIMESTEP * 1e9)) for tick in (WARM_UP_STEPS, WARM_UP_STEPS + steps)]
    with Process([sys.executable, "-m", "benchmark.subscriber", *stamps], domain) as subscriber:
        deadline = time.monotonic() + _PATIENCE
        fleet.run(until=lambda: READY in subscriber.output or time.monotonic() > deadline)
        if READY not in subscriber.output:
            sys.exit(f"The subscriber did not connect:\n{subscriber.output}")

        pacer.paused = False
        fleet.run(until=lambda: sim.tick == WARM_UP_STEPS)
        sim.profile(reset=True)
        start, cpu_start = time.monotonic(), time.process_time()
        fleet.run(until=lambda: sim.tick == WARM_UP_STEPS + steps)
        end, cpu_seconds = time.monotonic(), time.process_time() - cpu_start
        core_seconds = sum(sim.profile().seconds.values())
        pacer.paused = True

        fleet.run(until=lambda: subscriber.status is not None or time.monotonic() > end + _PATIENCE)
        subscriber.stop()
        report = json.loads(next(line for line in subscriber.output.splitlines() if line.startswith("{")))
    return {
        "step_ms": (end - start) * 1000 / steps,
        "real_time_factor": steps * TIMESTEP / (end - start),
        "cpu_ms": cpu_seconds * 1000 / steps,
        "received_hz": report["received"] / (end - start),
        "received_share": report["received"] / steps,
        # Up to the arrival of the last message. Far above step_ms, it means that the queues hid a slow subscriber.
        "delivered_ms": (report["latest"] - start) * 1000 / steps,
        "core_ms": core_seconds * 1000 / steps,
        "distance_m": float(np.linalg.norm(sim.group(cubes).positions - starts, axis=1).sum()),
        "collisions": sim.collision_count,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=TIMED_STEPS, help="how many steps to time")
    parser.add_argument("--collision-response", default="report")
    parser.add_argument(
        "--tf-rate", type=float, default=0.0, help="the most TF and pose messages per second of wall time"
    )
    options = parser.parse_args()
    rates = dict.fromkeys(("tf_rate", "pose_rate"), options.tf_rate)
    parameters = {**_PARAMETERS, **rates, "collision_response": options.collision_response}

    with private_domain() as domain:
        rclpy.init(
            args=["--ros-args", "--log-level", "warn"], domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        fleet = FleetNode(parameter_overrides=[Parameter(name, value=value) for name, value in parameters.items()])
        try:
            print(json.dumps(measure(fleet, domain, options.robots, options.steps)))
        finally:
            fleet.close()
            rclpy.shutdown()


if __name__ == "__main__":
    main()
