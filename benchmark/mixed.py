"""The grid workload with a few dynamic robots beside it, which drive in circles."""

import argparse
import sys
from time import perf_counter

from pybullet_fleet_core import MoveAction, Pose, Simulation

from .timing import report, time_steps
from .workload import MAX_ACCEL, MAX_SPEED, TIMESTEP, grid_workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=1000, help="kinematic ones")
    parser.add_argument("--dynamic", type=int, default=4)
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args()

    sim = Simulation(TIMESTEP, physics="pybullet", collision_response="report")
    starts, movers, goals = grid_workload(options.robots)
    began = perf_counter()
    cubes = sim.spawn("cube", list(map(Pose, starts)), drive="omni", max_speed=MAX_SPEED, max_accel=MAX_ACCEL)
    # Farther than any cube gets, so that the dynamic robots do the same work whatever the number of those.
    places = [Pose.from_xyz(-30, 4 * index) for index in range(options.dynamic)]
    for robot in sim.spawn("physics_robot", places, dynamic=True):
        robot.set_velocity((0.5, 0, 0), 0.5, timeout=None)
    spawn_ms = (perf_counter() - began) * 1000
    for mover, goal in zip(movers, goals, strict=True):
        cubes[mover].add_action(MoveAction([Pose(goal)], use_final_heading=False))
    step_ms = time_steps(sim.step)
    report(spawn_ms, step_ms, starts, sim.group(cubes).positions, sim.collision_count)
    if options.profile:
        print(sim.profile(), file=sys.stderr)


if __name__ == "__main__":
    main()
