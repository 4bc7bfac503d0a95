"""Steps of many small worlds under velocity commands. It prints one line of JSON."""

import argparse
import json
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any

import numpy as np

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_core.geometry import Floats

Stepper = Callable[[Floats], int]
"""Steps all worlds by commands of the shape (worlds, robots, 4), and returns how many robots touched something."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmark.learning", description=__doc__)
    parser.add_argument("--worlds", type=int, default=1024)
    parser.add_argument("--robots", type=int, default=4, help="in each world")
    parser.add_argument("--steps", type=int, default=50, help="how many steps to time")
    parser.add_argument(
        "--engine",
        choices=("jax", "env", "native"),
        default="jax",
        help="World.step under jit and vmap; the Gymnasium vector environment; or a loop over native Simulations",
    )
    options = parser.parse_args()
    if min(options.worlds, options.robots, options.steps) < 1:
        parser.error("It takes at least one world, one robot and one step.")
    return options


def room(robots: int) -> Simulation:
    """Differential cubes 1 m apart, with walls 1 m beyond the outermost."""
    sim, side = Simulation(collision_response="report"), float(np.ceil(robots**0.5)) + 1
    for x, y in ((0, 0.5), (1, 0.5), (0.5, 0), (0.5, 1)):
        sim.add_object(
            "box", Pose.from_xyz(x * side, y * side, 0.5), size=(0.1, side, 1) if y == 0.5 else (side, 0.1, 1)
        )
    sim.spawn_grid("cube", robots, origin=Pose.from_xyz(1, 1, 0.05), drive="differential")
    return sim


def _native(worlds: int, robots: int) -> Stepper:
    sims = [room(robots) for _ in range(worlds)]
    fleets, names = [sim.group() for sim in sims], {robot.name for robot in sims[0].robots}

    def step(commands: Floats) -> int:
        touching = 0
        for sim, fleet, velocities in zip(sims, fleets, commands, strict=True):
            fleet.set_velocities(velocities)
            sim.step()
            touching += len(names.intersection(name for pair in sim.collisions for name in pair))
        return touching

    return step


def _jax(worlds: int, robots: int) -> Stepper:
    import jax

    from pybullet_fleet_core.learning import World

    world = World(room(robots))
    advance = jax.jit(jax.vmap(world.step))
    states: Any = jax.tree.map(lambda array: array[None].repeat(worlds, axis=0), world.start)

    def step(commands: Floats) -> int:
        nonlocal states
        states, contacts = advance(states, commands)
        if np.asarray(contacts.overflow).any():
            raise SystemExit("A neighbour list was full, so the count of contacts would be wrong.")
        return int(np.count_nonzero(np.asarray(contacts.collided)))

    return step


def _env(worlds: int, robots: int) -> Stepper:
    import gymnasium

    from pybullet_fleet_core.learning import World

    far = float(np.ceil(robots**0.5)) + 1
    envs = gymnasium.make_vec("FleetNavigation-v0", worlds, world=World(room(robots)), area=(0, 0, far, far))
    envs.reset(seed=0)
    return lambda commands: int(envs.step(commands[..., [0, 1, 3]])[4]["collided"].sum())


def measure(options: argparse.Namespace) -> dict[str, float]:
    """`start_s` is the set-up and the first step, which for JAX is nearly all compiling."""
    commands = np.random.default_rng(0).uniform((0.2, 0, 0, -1), (1, 0, 0, 1), (options.worlds, options.robots, 4))
    began = perf_counter()
    step = {"jax": _jax, "env": _env, "native": _native}[options.engine](options.worlds, options.robots)
    step(commands)
    wall, cpu = perf_counter(), process_time()
    touching = sum(step(commands) for _ in range(options.steps))
    seconds, cpu_seconds, steps = perf_counter() - wall, process_time() - cpu, options.worlds * options.steps
    return {
        "start_s": wall - began,
        "step_ms": seconds * 1000 / options.steps,
        "world_steps_per_s": steps / seconds,
        "world_steps_per_cpu_s": steps / cpu_seconds,
        "touching": touching,
    }


if __name__ == "__main__":
    print(json.dumps(measure(parse())))
