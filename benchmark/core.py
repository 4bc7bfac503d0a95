"""The grid workload on the core, without ROS."""

import argparse
import sys
from time import perf_counter

from pybullet_fleet_core import MoveAction, Pose, Simulation

from .timing import report, time_steps
from .workload import MAX_ACCEL, MAX_SPEED, TIMESTEP, grid_workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--backend", default="native")
    parser.add_argument("--model", default="cube")
    parser.add_argument("--spread", type=float, default=1.0, help="metres between robots, for a larger model")
    parser.add_argument("--drive", default="omni")
    parser.add_argument("--collision-response", default="report")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args()

    starts, movers, goals = grid_workload(options.robots)
    starts, goals = (points * (options.spread, options.spread, 1) for points in (starts, goals))
    sim = Simulation(TIMESTEP, options.backend, collision_response=options.collision_response, threads=options.threads)
    began = perf_counter()
    poses = list(map(Pose, starts))
    robots = sim.spawn(options.model, poses, drive=options.drive, max_speed=MAX_SPEED, max_accel=MAX_ACCEL)
    spawn_ms = (perf_counter() - began) * 1000
    for mover, goal in zip(movers, goals, strict=True):
        robots[mover].add_action(MoveAction([Pose(goal)], use_final_heading=False))
    step_ms = time_steps(sim.step)
    report(spawn_ms, step_ms, starts, sim.group(robots).positions, sim.collision_count)
    if options.profile:
        print(sim.profile(), file=sys.stderr)


if __name__ == "__main__":
    main()
