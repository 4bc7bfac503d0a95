"""The built-in warehouse in the middle of its work: the whole loop, dispatch and routing included."""

import argparse
import json
import sys
from dataclasses import astuple
from time import perf_counter

from pybullet_fleet_core.scenario import Run, Scenario

# All robots set out at once. Ten minutes on they are spread over every stage of an order, and queues have formed.
WARM_UP_S = 600.0
TIMED_S = 300.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--warm-up", type=float, default=WARM_UP_S, help="simulated seconds before the timing")
    parser.add_argument("--duration", type=float, default=TIMED_S, help="simulated seconds to time")
    parser.add_argument("--collision-response", default="stop")
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args()
    if not (options.warm_up >= 0 and options.duration >= 2):
        parser.error("The warm-up cannot be negative, and the duration is at least 2 s.")

    sim = Scenario.load(
        "warehouse",
        robots=options.robots,
        duration=options.warm_up + options.duration,
        seed=options.seed,
        collision_response=options.collision_response,
    ).build()
    run = Run.of(sim)
    assert run is not None
    sim.step(round(options.warm_up / sim.timestep))
    before, steps = run.results(), round(options.duration / sim.timestep)
    sim.profile(reset=True)
    began = perf_counter()
    for _ in range(steps):
        sim.step()
    step_ms = (perf_counter() - began) * 1000 / steps
    after = run.results()

    robot_seconds = sum(astuple(after.time_s)) - sum(astuple(before.time_s))
    figures = {
        "step_ms": step_ms,
        "orders_per_robot_hour": (after.tasks_done - before.tasks_done) * 3600 / options.duration / after.robots,
        "driving_share": (after.time_s.driving - before.time_s.driving) / robot_seconds,
        "idle_share": (after.time_s.idle - before.time_s.idle) / robot_seconds,
        "collisions": after.collisions,
        "deadlocks": after.deadlocks,
    }
    print(json.dumps(figures))
    if options.profile:
        print(sim.profile(), file=sys.stderr)


if __name__ == "__main__":
    main()
