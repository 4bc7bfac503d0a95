"""The built-in models have the mechanics that the manual gives, and the physics robots also work kinematically."""

import math

import numpy as np
import pytest
from handling_scenes import at, do, is_at

from pybullet_fleet_core import DropAction, MoveAction, PickAction, Pose, Simulation
from pybullet_fleet_core._models import builtin_names, load_model
from pybullet_fleet_core._models.kinematics import link_poses
from pybullet_fleet_core._models.report import shape_bounds
from pybullet_fleet_core._models.wheels import wheels_of


def centres(model, *joints):
    """Of each link's mass, in the model's frame."""
    positions, orientations = link_poses(model, np.array([joints], dtype=float))
    poses = map(Pose, positions[0], orientations[0])
    return np.array([(pose * Pose(link.centre)).position for pose, link in zip(poses, model.links, strict=True)])


@pytest.mark.parametrize("name", [name for name in builtin_names() if name != "cube"])
def test_each_links_mass_lies_within_its_shapes(name):
    for link in (link for link in load_model(name).links if link.shapes):
        corners = np.vstack([shape_bounds(shape, shape.pose) for shape in link.shapes])
        below, above = link.centre - corners.min(axis=0), corners.max(axis=0) - link.centre
        # The variance of the mass along each axis, which cannot exceed that of all of it lying at the two ends.
        spread = (sum(link.inertia[:3]) / 2 - np.array(link.inertia[:3])) / link.mass
        assert (spread > 0).all(), link.name
        assert (spread <= below * above).all(), link.name


@pytest.mark.parametrize(
    ("name", "mass", "behind", "push", "spin"),
    [("physics_robot", 20, 0.05, 80, 2), ("physics_manipulator", 150, 0.134, 300, 3)],
)
def test_a_physics_robot_has_the_figures_of_the_manual(name, mass, behind, push, spin):
    model = load_model(name)
    wheels, masses = wheels_of(model), [link.mass for link in model.links]
    centre = np.average(centres(model, *[0] * len(model.movable_joints)), axis=0, weights=masses)
    assert (model.mass, *centre[:2]) == pytest.approx((mass, -behind, 0))
    assert sum(model.movable_joints[wheel.column].effort / wheel.radius for wheel in wheels) == pytest.approx(push)
    assert sum(model.links[wheel.link].inertia[1] / wheel.radius**2 for wheel in wheels) == pytest.approx(spin)


@pytest.mark.parametrize("name", ["diff_robot", "physics_robot", "physics_manipulator"])
def test_nothing_but_wheels_and_frictionless_casters_touches_the_floor(name):
    model = load_model(name)
    wheels = [model.links[wheel.link] for wheel in wheels_of(model)]
    others = [(link, shape) for link in model.links if link not in wheels for shape in link.shapes]
    feet = [shape for link, shape in others if shape_bounds(shape, link.pose * shape.pose)[0, 2] < 0.04]
    assert (len(wheels), {shape.friction for shape in feet}) == (2, {0})


@pytest.mark.parametrize("waist", np.linspace(-math.pi, math.pi, 9))
def test_the_manipulator_stays_down_while_it_drives_with_5_kg_at_full_reach(waist):
    model = load_model("physics_manipulator")
    masses = [5 if link.name == "tool" else link.mass for link in model.links]
    x, y, z = np.average(centres(model, waist, math.pi / 2, 0, 0, 0, 0), axis=0, weights=masses)
    lean = z * model.slotcar.max_drive_acceleration / 9.81
    assert -0.3 + lean < x < -lean
    assert abs(y) < 0.2 - lean


@pytest.mark.parametrize("name", ["physics_robot", "physics_manipulator"])
def test_a_kinematic_physics_robot_picks_carries_and_drops_with_its_wheels_still(name):
    sim = Simulation()
    (robot,), (tote,) = sim.spawn(name, [at(0)]), sim.add_objects("tote", [at(0.8)])
    do(sim, robot, PickAction(tote), MoveAction([at(2)]), DropAction(at=(2, 0.8, 0)))
    assert is_at(tote, 2, 0.8, 0, within=1e-3)
    assert (robot.joint_positions["left_wheel_joint"], robot.joint_positions["right_wheel_joint"]) == (0, 0)
    assert sim.collision_count == 0
