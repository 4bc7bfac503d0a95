"""Reading and setting every robot's pose: through handles, through a group, and in bare PyBullet."""

import argparse
import json
from collections.abc import Callable
from statistics import median
from time import perf_counter

import numpy as np

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_core.geometry import Floats

from .workload import grid_workload

_Calls = tuple[Callable[[], object], Callable[[], object], Callable[[], Floats]]
"""Read all, write all, and give the positions."""
_REPEATS = 9


def _ours(starts: Floats, targets: Floats, *, batch: bool) -> _Calls:
    sim = Simulation()
    robots = sim.spawn("cube", starts)
    group, poses = sim.group(robots), list(map(Pose, targets))
    # From here on, a teleport also moves the collision geometry.
    sim.step()
    if batch:
        return lambda: (group.positions, group.orientations), lambda: group.set_poses(targets), lambda: group.positions

    def write() -> None:
        for robot, pose in zip(robots, poses, strict=True):
            robot.set_pose(pose)

    return lambda: [robot.pose for robot in robots], write, lambda: group.positions


def _pybullet(starts: Floats, targets: Floats) -> _Calls:
    import pybullet

    pybullet.connect(pybullet.DIRECT)
    cube, places = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=[0.05] * 3), targets.tolist()
    bodies = [pybullet.createMultiBody(0, cube, basePosition=start) for start in starts.tolist()]

    def read() -> list[tuple[tuple[float, ...], ...]]:
        return [pybullet.getBasePositionAndOrientation(body) for body in bodies]

    def write() -> None:
        for body, place in zip(bodies, places, strict=True):
            pybullet.resetBasePositionAndOrientation(body, place, (0, 0, 0, 1))

    return read, write, lambda: np.array([position for position, _ in read()])


def _milliseconds(call: Callable[[], object]) -> float:
    began = perf_counter()
    call()
    return (perf_counter() - began) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.access", description=__doc__)
    parser.add_argument("way", choices=("handles", "group", "pybullet"))
    parser.add_argument("--robots", type=int, default=1000)
    options = parser.parse_args()
    starts = grid_workload(options.robots)[0]
    targets = np.add(starts, (0.5, 0.25, 0))
    read, write, positions = (
        _pybullet(starts, targets)
        if options.way == "pybullet"
        else _ours(starts, targets, batch=options.way == "group")
    )
    calls = {"read_ms": read, "write_ms": write}
    figures = {name: median(_milliseconds(call) for _ in range(_REPEATS)) for name, call in calls.items()}
    np.testing.assert_allclose(positions(), targets)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
