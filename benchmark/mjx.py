"""Many small worlds, in each of which a dynamic robot pushes a box: all at once in MJX, or one by one in PyBullet.

It prints one line of JSON. A world-step is 0.1 s of one world, in 24 substeps.
"""

import argparse
import json
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any

import numpy as np

from pybullet_fleet_core import Agent, Pose, Simulation
from pybullet_fleet_core.physics import World

BOX_AT = 0.46
Stepper = tuple[Callable[[], object], Callable[[], Any], dict[str, object]]
"""What steps all worlds once, what gives the x of each one's box, and the figures of the set-up."""


def scene(engine: str) -> tuple[Simulation, Agent]:
    sim = Simulation(0.1, physics=engine, collision_response="report")
    (robot,) = sim.spawn("physics_robot", [Pose()], dynamic=True, max_accel=100.0)
    sim.add_object("box", Pose.from_xyz(BOX_AT, 0, 0.15), size=0.3, dynamic=True, mass=3, name="box").friction = 0.4
    return sim, robot


def batched(speeds: list[float]) -> Stepper:
    import jax

    world, velocities = World(scene("mjx")[0]), jax.numpy.array([[[speed, 0.0, 0.0, 0.0]] for speed in speeds])
    states = jax.tree.map(lambda array: array[None].repeat(len(speeds), axis=0), world.start)
    began = perf_counter()
    compiled = jax.jit(jax.vmap(world.step)).lower(states, velocities).compile()

    def step() -> None:
        nonlocal states
        states, contacts = compiled(states, velocities)
        if np.any(jax.device_get(contacts.overflow)):
            raise SystemExit("A world had too little room for its contacts.")

    def boxes() -> Any:
        return np.array(states.position[:, world.names.index("box"), 0])

    return step, boxes, {"compile_s": perf_counter() - began, "on_gpu": int(jax.default_backend() == "gpu")}


def one_by_one(engine: str, speeds: list[float]) -> Stepper:
    sims, began = [], perf_counter()
    for speed in speeds:
        sim, robot = scene(engine)
        robot.set_velocity((speed, 0, 0), timeout=None)
        sims.append(sim)
    # A copy takes the first step, which is the one that compiles or imports.
    sims[0].fork().step()
    figures: dict[str, object] = {"compile_s": perf_counter() - began if engine == "mjx" else 0.0}

    def step() -> None:
        for sim in sims:
            sim.step()

    return step, lambda: [sim["box"].pose.position[0] for sim in sims], figures


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmark.mjx", description=__doc__)
    about = "one World under jax.vmap; or a Simulation for each world, with that physics"
    parser.add_argument("--engine", choices=("worlds", "mjx", "pybullet"), default="worlds", help=about)
    parser.add_argument("--worlds", type=int, default=64)
    parser.add_argument("--steps", type=int, default=10, help="how many steps to time, after one that is not")
    options = parser.parse_args(arguments)
    if options.worlds < 1 or options.steps < 1:
        parser.error("It takes at least one world and one step.")
    return options


def measure(options: argparse.Namespace) -> dict[str, object]:
    """`pushed_m`, the mean over the worlds, shows that each engine has done the same work."""
    speeds = (0.3 + 0.5 * (np.arange(options.worlds) + 0.5) / options.worlds).tolist()
    step, boxes, figures = batched(speeds) if options.engine == "worlds" else one_by_one(options.engine, speeds)
    step()
    wall, cpu, count = perf_counter(), process_time(), options.worlds * options.steps
    for _ in range(options.steps):
        step()
    wall, cpu = perf_counter() - wall, process_time() - cpu
    return {
        "world_steps_per_s": count / wall,
        "world_steps_per_cpu_s": count / cpu,
        **figures,
        "pushed_m": float(np.mean(boxes())) - BOX_AT,
    }


if __name__ == "__main__":
    print(json.dumps(measure(parse())))
