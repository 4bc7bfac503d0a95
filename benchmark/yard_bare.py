"""A run of benchmark.yard again, in PyBullet alone: the same bodies, substeps and iterations, along the same tracks.

Once in a fleet step it sets the wheels' speeds, and reads all poses and the contacts. PyBullet's own defaults hold for
the rest, so no body sleeps, but the boxes are of its cheaper kind.
"""

import argparse
import json
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pybullet as bullet

MODEL = Path(__file__).parents[1] / "src/pybullet_fleet_core/pybullet_fleet_core/data/models/physics_robot/model.urdf"
WHEELS, WHEEL_RADIUS, HALF_TRACK, EFFORT = (0, 1), 0.1, 0.15, 4.0
CENTRE_BEHIND_AXLE = 0.05
_GAIN = 0.5
"""The share of its lag that a robot makes up in a step."""


def build(scene: dict[str, Any]) -> tuple[list[int], list[int]]:
    """Returns the robots, and the boxes that can move."""
    bullet.connect(bullet.DIRECT)
    bullet.resetSimulation(bullet.RESET_USE_DISCRETE_DYNAMICS_WORLD)
    bullet.setGravity(0, 0, -9.81)
    substep = scene["timestep"] / scene["substeps"]
    bullet.setPhysicsEngineParameter(fixedTimeStep=substep, numSolverIterations=scene["solver_iterations"])
    ground = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE), useMaximalCoordinates=True)
    bullet.changeDynamics(ground, -1, lateralFriction=1.0)
    boxes = []
    for box in scene["boxes"]:
        shape = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=[side / 2 for side in box["size"]])
        body = bullet.createMultiBody(box["mass"], shape, -1, *box["pose"], useMaximalCoordinates=True)
        bullet.changeDynamics(body, -1, lateralFriction=box["friction"])
        boxes += [body] if box["mass"] else []
    flags = bullet.URDF_USE_INERTIA_FROM_FILE
    return [bullet.loadURDF(str(MODEL), pose[:3], pose[3:], flags=flags) for pose in scene["track"][0]], boxes


def planar(poses: Any) -> Any:
    """Positions as complex numbers, and unit ones for the headings."""
    poses = np.array(poses)
    heading = (poses[..., 6] + 1j * poses[..., 5]) ** 2
    return poses[..., 0] + 1j * poses[..., 1], heading / np.abs(heading)


def read(robots: list[int]) -> Any:
    centres, headings = planar([sum(bullet.getBasePositionAndOrientation(robot), ()) for robot in robots])
    return centres + CENTRE_BEHIND_AXLE * headings, headings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, help="from benchmark.yard --scene")
    scene = json.loads(parser.parse_args().scene.read_text())
    (robots, boxes), (places, headings) = build(scene), planar(scene["track"])
    (place, heading), began, distance = read(robots), 0.0, 0.0
    for step in range(len(places) - 1):
        if step == scene["warm_up"]:
            began, distance = perf_counter(), 0.0
        ahead = ((places[step + 1] - places[step] + _GAIN * (places[step] - place)) / heading).real
        turn = np.angle(headings[step + 1] / headings[step]) + _GAIN * np.angle(headings[step] / heading)
        speeds = (ahead[:, None] + np.outer(turn, (-HALF_TRACK, HALF_TRACK))) / WHEEL_RADIUS / scene["timestep"]
        for robot, pair in zip(robots, speeds.tolist(), strict=True):
            motors = {"targetVelocities": pair, "forces": (EFFORT, EFFORT)}
            bullet.setJointMotorControlArray(robot, WHEELS, bullet.VELOCITY_CONTROL, **motors)
        for _ in range(scene["substeps"]):
            bullet.stepSimulation()
        before, (place, heading) = place, read(robots)
        distance += np.abs(place - before).sum()
        for box in boxes:
            bullet.getBasePositionAndOrientation(box)
        bullet.getContactPoints()
    step_ms = (perf_counter() - began) * 1000 / (len(places) - 1 - scene["warm_up"])
    print("\n" + json.dumps({"step_ms": step_ms, "distance_m": distance}))


if __name__ == "__main__":
    main()
