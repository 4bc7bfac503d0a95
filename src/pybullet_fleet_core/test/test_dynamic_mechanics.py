"""Dynamic robots against mechanics worked out by hand, from the figures in their models."""

import math

import pytest
from dynamic_scenes import BRISK, THERE, G, crate, dynamic, wall, world
from handling_scenes import at, do, failure, finish
from scenes import urdf

from pybullet_fleet_core import DropAction, JointAction, MoveAction, PickAction, Pose, TrajectoryAction

MASS, PUSH = 20.0, 2 * 4 / 0.1
"""Two motors of 4 N m on wheels of 0.1 m."""
SPIN = 2 * 0.01 / 0.1**2
"""What the wheels' inertia adds to the mass that is accelerated."""
WHEELBASE, BEHIND, HEIGHT = 0.25, 0.05, 0.105
"""From the axle to the caster, and to the centre of mass; and the height of that."""


def acceleration(sim, robot, speed=2.0):
    """Along the floor, between 0.1 and 0.4 s after it is told to drive."""
    robot.set_velocity((speed, 0, 0), timeout=None)
    sim.step()
    before = robot.velocity
    sim.step(3)
    return math.copysign(math.dist(robot.velocity, before), robot.velocity[0] - before[0]) / 0.3


def on_slope(degrees):
    sim, angle = world(), math.radians(degrees)
    slope = Pose((0, 0, 3), (0, -math.sin(angle / 2), 0, math.cos(angle / 2)))
    # It has more grip than the motors can use.
    sim.add_object("box", slope * Pose((0, 0, -0.1)), size=(8, 2, 0.2)).friction = 4
    return sim, dynamic(sim, pose=slope, **BRISK)


@pytest.mark.parametrize("mass", [MASS, 3 * MASS])
def test_a_robot_accelerates_by_its_torque_over_its_mass_and_the_inertia_of_its_wheels(mass):
    robot = dynamic(sim := world(), **BRISK)
    robot.mass = mass
    assert acceleration(sim, robot) == pytest.approx(PUSH / (mass * (1 + SPIN / MASS)), rel=0.01)


@pytest.mark.parametrize("friction", [0.1, 0.3])
def test_on_a_slippery_floor_the_wheels_spin_and_friction_sets_the_acceleration(friction):
    sim = world()
    sim.add_object("box", at(0, 0, 0.9), size=(9, 9, 0.2)).friction = friction
    robot = dynamic(sim, pose=at(0, 0, 1), **BRISK)
    # Accelerating shifts weight from the wheels to the caster, and so does spinning the wheels up at PUSH / MASS.
    on_wheels = MASS * G * (1 - BEHIND / WHEELBASE) - SPIN * 0.1 * PUSH / MASS / WHEELBASE
    expected = friction * on_wheels / MASS / (1 + friction * HEIGHT / WHEELBASE)
    assert acceleration(sim, robot) == pytest.approx(expected, rel=0.01)
    assert 0.1 * robot.joint_positions["left_wheel_joint"] > 1.5 * robot.pose.position[0] > 0


def test_a_load_slows_a_robot_by_its_mass():
    robot = dynamic(sim := world(), **BRISK)
    robot.friction = 2
    do(sim, robot, PickAction(crate(sim, 0.6, size=0.1, mass=15)))
    assert acceleration(sim, robot) == pytest.approx(PUSH / (MASS + SPIN + 15), rel=0.02)


def test_on_a_slope_a_robot_holds_and_climbs_with_the_force_that_is_left():
    sim, robot = on_slope(10)
    sim.step(10)
    assert math.dist(robot.pose.position, (0, 0, 3)) < 0.002
    assert acceleration(sim, robot) == pytest.approx(
        (PUSH - MASS * G * math.sin(math.radians(10))) / (MASS + SPIN), 0.02
    )
    do(sim, robot, MoveAction([at(1.5, 0, 3.2)]))
    assert robot.pose.position == pytest.approx((1.5, 0, 3 + 1.5 * math.tan(math.radians(10))), abs=THERE)


def test_on_too_steep_a_slope_a_robot_rolls_back_and_its_move_fails():
    sim, robot = on_slope(26)
    assert acceleration(sim, robot) == pytest.approx(
        (PUSH - MASS * G * math.sin(math.radians(26))) / (MASS + SPIN), 0.03
    )
    assert failure(sim, robot, move := MoveAction([at(0.8, 0, 3.4)])) in ("BLOCKED", "UNREACHABLE")
    assert robot.pose.position[0] < 0, move.error_msg


def test_a_wall_stops_a_robot_which_presses_on_it_with_the_force_of_its_motors():
    robot = dynamic(sim := world())
    wall(sim, 0.6).friction = 0
    move = robot.add_action(MoveAction([at(2)]))
    sim.step(20)
    (contact,) = [each for each in sim.physics.contacts if not each.support]
    assert (contact.force, robot.blocked_by) == (pytest.approx(PUSH, rel=0.03), "wall")
    finish(sim, move)
    assert move.error_msg == "'robot' was blocked by 'wall' for 2 s."
    assert robot.pose.position[0] == pytest.approx(0.3, abs=0.003)
    assert robot.distance_driven < 0.4


@pytest.mark.parametrize(("mass", "moves"), [(6, True), (10, False)])
def test_a_robot_pushes_a_box_only_if_its_motors_overcome_the_friction(mass, moves):
    assert (mass * G < PUSH) == moves
    robot, box = dynamic(sim := world()), crate(sim, 0.502, size=0.4, mass=mass)
    finish(sim, move := robot.add_action(MoveAction([at(0.6)])))
    assert move.error_msg == ("" if moves else "'robot' was blocked by 'box' for 2 s.")
    assert box.pose.position[0] == pytest.approx(1.1 if moves else 0.502, abs=THERE)


@pytest.mark.parametrize("floor", [0.0, 1.0], ids=["ground", "slab"])
def test_a_robot_keeps_its_line_while_it_pushes_a_box_off_centre(floor):
    sim = world()
    sim.add_object("box", at(0, 0, floor - 0.1 - (not floor)), size=(9, 9, 0.2))
    robot, box = dynamic(sim, pose=at(0, 0, floor)), crate(sim, 0.5, 0.05, size=0.3, mass=6, floor=floor)
    box.friction = 0.5
    do(sim, robot, MoveAction([at(2, 0, floor)]))
    assert (box.pose.position[:2], sim.time < 4) == (pytest.approx((2.45, 0.05), abs=THERE), True)


def test_a_robot_without_wheels_is_pushed_with_four_newtons_for_each_kilogram():
    robot = dynamic(sim := world(), urdf(("0 0 0.1", '<box size="0.6 0.6 0.2"/>')), drive="omni", **BRISK)
    robot.mass = 10
    do(sim, robot, PickAction(crate(sim, 0.6, size=0.1, mass=6)))
    assert acceleration(sim, robot) == pytest.approx(4 * 10 / 16, rel=0.01)


def test_a_manipulator_picks_a_box_up_carries_it_and_sets_it_down():
    robot = dynamic(sim := world(collision_response="stop"), "physics_manipulator")
    box = crate(sim, 0.7, mass=4)
    do(sim, robot, PickAction(box))
    assert (box.carrier, box.pose.position[2] > 0.3) == (robot, True)
    do(sim, robot, MoveAction([at(0, 1, yaw=math.pi / 2)]), DropAction(at=(0, 1.7, 0.1)))
    sim.step(3)
    assert (box.carrier, sim.collision_count) == (None, 0)
    assert box.pose.position == pytest.approx((0, 1.7, 0.1), abs=0.005)


@pytest.mark.parametrize(("mass", "lifts"), [(12, True), (24, False)])
def test_an_arm_lifts_only_what_the_torque_of_its_shoulder_allows(mass, lifts):
    # At 0.7 m the arm's own 8 kg take about 35 N m of the 150, which leaves enough for 17 kg.
    robot = dynamic(sim := world(), "physics_manipulator")
    box = crate(sim, 0.7, mass=mass)
    finish(sim, pick := robot.add_action(PickAction(box)))
    assert (pick.error_code.name, box.pose.position[2] > 0.2) == (("NONE", True) if lifts else ("BLOCKED", False))
    assert lifts or "too weak" in pick.error_msg


@pytest.mark.parametrize(
    "action", [lambda: JointAction({"shoulder": 1.2}), lambda: TrajectoryAction(["shoulder"], [1, 2], [[1.2], [0.0]])]
)
def test_an_arm_that_a_beam_holds_fails_its_action(action):
    robot = dynamic(sim := world(), "physics_manipulator")
    # The arm would otherwise lever the robot away.
    robot.mass = 400
    sim.add_object("box", at(0.9, 0, 1.2), size=(0.1, 2, 0.1), name="beam").friction = 0
    assert failure(sim, robot, tried := action()) == "BLOCKED"
    assert "blocked by 'beam'" in tried.error_msg
    assert robot.link_poses["tool"].position[0] < 1
