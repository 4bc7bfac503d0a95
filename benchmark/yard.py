"""The built-in physics_yard: the whole loop, with dynamic robots that push boxes."""

import argparse
import json
import math
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from pybullet_fleet_core import Agent, Simulation
from pybullet_fleet_core.scenario import Scenario

from .rounds import await_start

WARM_UP_STEPS = 10


def describe(sim: Simulation) -> dict[str, Any]:
    """The scene as it starts, for `benchmark.yard_bare`."""
    assert sim.physics is not None
    boxes = [
        {"pose": [box.pose.position, box.pose.orientation], "size": box.shapes[0].size}
        | ({"mass": box.mass, "friction": box.friction} if box.dynamic else {"mass": 0.0, "friction": 1.0})
        for box in sim.objects
        if not isinstance(box, Agent)
    ]
    profile = sim.physics.profile
    return {
        "timestep": sim.timestep,
        "substeps": math.ceil(sim.timestep / profile.step_size - 1e-9),
        "solver_iterations": profile.solver_iterations,
        "boxes": boxes,
        "warm_up": WARM_UP_STEPS,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=40)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--steps", type=int, default=40, help=f"to time, after {WARM_UP_STEPS} of warm-up")
    parser.add_argument("--collision-method", default="hybrid")
    parser.add_argument("--scene", type=Path, help="write the scene and where the robots went into this file")
    parser.add_argument("--await-start", action="store_true", help="after the warm-up, wait until standard input ends")
    parser.add_argument("--profile", action="store_true", help="print the stage timers on standard error")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("It takes at least one step.")

    sim = Scenario.load("physics_yard", robots=options.robots, island_threads=options.workers).build()
    assert sim.physics is not None
    sim.physics.collision_method = options.collision_method
    scene, robots, seconds = describe(sim), sim.group(sim.robots), 0.0
    track = [np.hstack([robots.positions, robots.orientations])]
    for step in range(WARM_UP_STEPS + options.steps):
        if step == WARM_UP_STEPS:
            if options.await_start:
                await_start()
            sim.profile(reset=True)
            seconds = 0.0
        began = perf_counter()
        sim.step()
        seconds += perf_counter() - began
        track.append(np.hstack([robots.positions, robots.orientations]))
    distance = np.linalg.norm(np.diff(track[WARM_UP_STEPS:], axis=0)[..., :2], axis=2).sum()
    figures = {"step_ms": seconds * 1000 / options.steps, "distance_m": distance, "collisions": sim.collision_count}
    print(json.dumps(figures))
    if options.scene:
        options.scene.write_text(json.dumps(scene | {"track": np.array(track).tolist()}))
    if options.profile:
        print(sim.profile(), file=sys.stderr)


if __name__ == "__main__":
    main()
