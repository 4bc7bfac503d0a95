"""Scenes for the lidar's tests."""

import numpy as np
from scenes import ARM, at

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_core.sensors import Lidar

_CORNERS = [(x, y, z) for z in (0, 2) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


def write_obj(path, vertices, faces):
    lines = [*(("v", *vertex) for vertex in vertices), *(("f", *(index + 1 for index in face)) for face in faces)]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path


def room(folder):
    """Four walls without thickness, 1 m from the origin and 2 m high."""
    sides = [(side, (side + 1) % 4) for side in range(4)]
    faces = [face for a, b in sides for face in ((a, b, b + 4), (a, b + 4, a + 4))]
    return write_obj(folder / "room.obj", _CORNERS, faces)


def watcher(sim, pose=None, name="watcher", **settings):
    """A cube with a lidar at its centre. Unless told otherwise its beams point ahead, left, behind and right."""
    (robot,) = sim.spawn("cube", [pose or at(0, 0, 1)], names=[name])
    robot.add_lidar(Lidar(**{"beams": 4, "angle_min": 0, **settings}))
    return robot


def clutter(folder, seed, kinds=("box", "sphere", "cylinder", "capsule", "mesh"), **settings):
    """Shapes of each kind, static and not, at any angle in a room, and two bent arms."""
    random, sim = np.random.default_rng(seed), Simulation(**settings)
    sim.add_object(room(folder), Pose((0, 0, -4)), size=(9, 8, 5))
    shards = write_obj(folder / "shards.obj", random.uniform(-0.6, 0.6, (18, 3)), np.arange(18).reshape(6, 3))
    for kind in kinds:
        for mode in ("static", "3d", "2d", "static", "3d", "disabled"):
            x, y, z = random.uniform(0.3, 1.5, 3).tolist()
            size = {"sphere": x, "cylinder": (x, x, z), "capsule": (x, x, x + z)}.get(kind, (x, y, z))
            turn = random.normal(size=4) if random.random() < 0.7 else at(0, 0, yaw=random.uniform(-3, 3)).orientation
            pose = Pose(random.uniform((-7, -7, 0.2), (7, 7, 1)), turn)
            sim.add_object(shards if kind == "mesh" else kind, pose, size=size, collision_mode=mode)
    for arm in sim.spawn(ARM, [at(*random.uniform(-5, 5, 2), 0.1) for _ in range(2)]):
        arm.set_joint_positions({"shoulder": random.uniform(-3, 3), "elbow": random.uniform(-2, 2)})
    return sim


def viewpoints(seed, count):
    """Every second one is tilted, and half of the others are at one height."""
    random = np.random.default_rng([seed, 1])
    return [
        Pose.from_euler(random.uniform((-7, -7, 0.5), (7, 7, top)), random.uniform(-3, 3, 3) * (tilt, tilt, 1))
        for tilt, top in [(0, 0.5), (0.1, 0.7), (0, 0.7), (1, 0.7)] * (count // 4)
    ]


def mount_at(sim, poses, *lidars):
    """A group of objects that nothing sees, with these lidars."""
    holders = [sim.add_object("box", pose, size=0.01, collision_mode="disabled") for pose in poses]
    for holder in holders:
        for lidar in lidars:
            holder.add_lidar(lidar)
    return sim.group(holders)
