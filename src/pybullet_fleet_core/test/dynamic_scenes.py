"""What the tests of dynamic robots share."""

import math

import pytest
from handling_scenes import at, do

from pybullet_fleet_core import MoveAction, PickAction, Simulation

G = 9.81
THERE, FACING, POSED = 0.02, 0.035, 0.005
"""What a success promises of a dynamic robot: in metres, in radians, and for each joint."""
BRISK = {"max_speed": 2.0, "max_accel": 100.0}
"""Limits that leave the acceleration to the motors."""


def world(timestep=0.1, **settings):
    pytest.importorskip("pybullet")
    return Simulation(
        timestep, physics="pybullet", **{"collision_response": "report", "blocked_timeout": 2, **settings}
    )


def dynamic(sim, model="physics_robot", pose=None, name="robot", **options):
    return sim.spawn(model, [pose or at(0)], names=[name], **{"dynamic": True, **options})[0]


def crate(sim, x, y=0.0, size=0.2, mass=2.0, floor=0.0, name="box"):
    return sim.add_object("box", at(x, y, floor + size / 2), size=size, dynamic=True, mass=mass, name=name)


def wall(sim, x):
    """With its near side at `x`."""
    return sim.add_object("box", at(x + 0.1, 0, 0.5), size=(0.2, 6, 1), name="wall")


def away(thing, x, y=0.0):
    return math.dist(thing.pose.position[:2], (x, y))


def turned(thing, yaw):
    return abs(math.remainder(thing.pose.yaw - yaw, math.tau))


def at_work(job):
    """A robot that is a second into "driving", "pushing" a box, or "carrying" one in its hand."""
    sim = world()
    robot = dynamic(sim, "physics_manipulator" if job == "carrying" else "physics_robot")
    if job == "pushing":
        crate(sim, 0.55, 0.1, size=0.3, mass=3).friction = 0.5
    if job == "carrying":
        do(sim, robot, PickAction(crate(sim, 0.7, mass=3)))
        robot.set_joint_targets({"waist": 2.5})
    robot.add_action(MoveAction([at(1.2), at(1.2, 1)]))
    sim.step(10)
    return sim
