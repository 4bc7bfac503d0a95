"""The grid workload on the core, without ROS. It prints one line of JSON."""

import argparse
import json
import sys
from time import perf_counter, process_time

import numpy as np

from pybullet_fleet_core import MoveAction, Pose, Simulation

from .timing import resident_bytes
from .workload import (
    MAX_ACCEL,
    MAX_SPEED,
    SPACINGS,
    TIMED_STEPS,
    TIMESTEP,
    WARM_UP_STEPS,
    grid_workload,
    huge_bodies,
)


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmark.core", description=__doc__)
    parser.add_argument("--robots", type=int, default=1000)
    parser.add_argument("--backend", default="native")
    parser.add_argument("--model", default="cube")
    parser.add_argument("--spread", type=float, default=1.0, help="multiplies all distances, for a larger model")
    parser.add_argument("--drive", default="omni")
    parser.add_argument("--collision-response", default="report")
    parser.add_argument("--collision-mode", default="3d")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--moving", type=float, default=0.5, help="the share of the robots that drive")
    parser.add_argument(
        "--layout",
        choices=SPACINGS,
        default="grid",
        help="1 m apart; packed at 0.08 m; 1 m apart among four huge bodies; or 2 km apart",
    )
    parser.add_argument("--steps", type=int, default=TIMED_STEPS, help="how many steps to time")
    parser.add_argument("--hash", action="store_true", help="add the state hash to the result")
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args(arguments)
    if options.robots < 1 or options.steps < 1 or not 0 <= options.moving <= 1:
        parser.error("It takes at least one robot and one step, and a moving share from 0 to 1.")
    return options


def _add_huge_bodies(sim: Simulation, side: float) -> None:
    for model, (x, y, z), drives in huge_bodies(side):
        (body,) = sim.spawn(model, [Pose.from_xyz(x, y, z)], drive="omni", max_speed=MAX_SPEED, max_accel=MAX_ACCEL)
        if drives:
            body.add_action(MoveAction([Pose.from_xyz(x, y + 30, z)], use_final_heading=False))


def measure(options: argparse.Namespace) -> dict[str, object]:
    """Times are in milliseconds. `step_cpu_ms` adds up all threads, and suffers less from other work than `step_ms`."""
    starts, movers, goals = grid_workload(options.robots, moving=options.moving, spacing=SPACINGS[options.layout])
    starts, goals = (points * (options.spread, options.spread, 1) for points in (starts, goals))
    sim = Simulation(TIMESTEP, options.backend, collision_response=options.collision_response, threads=options.threads)

    empty, began = resident_bytes(), perf_counter()
    robots = sim.spawn(
        options.model,
        list(map(Pose, starts)),
        drive=options.drive,
        collision_mode=options.collision_mode,
        max_speed=MAX_SPEED,
        max_accel=MAX_ACCEL,
    )
    spawned = perf_counter()
    moves = [
        robots[mover].add_action(MoveAction([Pose(goal)], use_final_heading=False))
        for mover, goal in zip(movers, goals, strict=True)
    ]
    commanded = perf_counter()
    if options.layout == "huge":
        _add_huge_bodies(sim, float(starts.max()) + 1)
    sim.step()
    started = perf_counter()
    sim.step(WARM_UP_STEPS - 1)

    sim.profile(reset=True)
    wall, cpu = perf_counter(), process_time()
    for _ in range(options.steps):
        sim.step()
    step_ms = (perf_counter() - wall) * 1000 / options.steps
    step_cpu_ms = (process_time() - cpu) * 1000 / options.steps
    grown, profile = resident_bytes() - empty, sim.profile()
    if options.profile:
        print(profile, file=sys.stderr)
    return {
        "spawn_ms": (spawned - began) * 1000,
        "command_ms": (commanded - spawned) * 1000,
        "first_step_ms": (started - commanded) * 1000,
        "step_ms": step_ms,
        "step_cpu_ms": step_cpu_ms,
        "real_time_factor": TIMESTEP * 1000 / step_ms,
        **{
            f"stage_{stage}_ms": seconds * 1000 / options.steps for stage, seconds in profile.seconds.items() if seconds
        },
        "bytes_per_robot": grown / options.robots,
        "open_moves": sum(not move.done for move in moves),
        "distance_m": float(np.linalg.norm(sim.group(robots).positions - starts, axis=1).sum()),
        "collisions": sim.collision_count,
        **({"state_hash": sim.state_hash()} if options.hash else {}),
    }


if __name__ == "__main__":
    print(json.dumps(measure(parse())))
