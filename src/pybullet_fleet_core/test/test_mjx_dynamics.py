"""Bodies in MJX, against mechanics worked out by hand and against PyBullet."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from body_scenes import add, collision, contact, link, sdf, throw
from dynamic_scenes import BRISK, POSED, THERE, G, crate, dynamic, wall
from handling_scenes import assert_continues_from_every_tick, at, do, failure, finish
from mjx_scenes import NEEDS_MJX, TONGS, both, mesh_file, world
from test_dynamic_mechanics import MASS, PUSH, SPIN, acceleration
from test_manual import run_examples

from pybullet_fleet_core import DropAction, FleetError, JointAction, MoveAction, PickAction, Pose
from pybullet_fleet_core.scenario import Scenario

pytestmark = NEEDS_MJX


def tracks(sims, read, steps):
    """What `read` gives after each step, for each simulation."""
    return np.array([[(sim.step(), read(sim))[1] for _ in range(steps)] for sim in sims])


def planar(thing):
    return *thing.pose.position[:2], thing.pose.yaw


@pytest.mark.parametrize("mass", [MASS, 3 * MASS])
def test_a_robot_accelerates_by_its_torque_over_its_mass_and_the_inertia_of_its_wheels(mass):
    robot = dynamic(sim := world(), **BRISK)
    robot.mass = mass
    assert acceleration(sim, robot) == pytest.approx(PUSH / (mass * (1 + SPIN / MASS)), rel=0.01)
    ground = contact(sim, robot)
    assert (ground.support, ground.force, *ground.normal) == pytest.approx((True, mass * G, 0, 0, 1), rel=0.01)


def test_on_a_slope_a_robot_holds_and_climbs_with_the_force_that_is_left():
    sim, angle = world(), math.radians(10)
    slope = Pose.from_euler((0, 0, 3), (0, -angle, 0))
    sim.add_object("box", slope * Pose((0, 0, -0.1)), size=(8, 2, 0.2)).friction = 4
    robot = dynamic(sim, pose=slope, **BRISK)
    sim.step(5)
    assert math.dist(robot.pose.position, (0, 0, 3)) < 0.002
    assert acceleration(sim, robot) == pytest.approx((PUSH - MASS * G * math.sin(angle)) / (MASS + SPIN), rel=0.02)


def test_a_wall_stops_a_robot_which_presses_on_it_with_the_force_of_its_motors():
    robot = dynamic(sim := world())
    (barrier := wall(sim, 0.4)).friction = 0
    move = robot.add_action(MoveAction([at(2)]))
    sim.step(12)
    pressed = contact(sim, robot, barrier)
    assert (pressed.force, *pressed.normal) == pytest.approx((PUSH, -1, 0, 0), rel=0.03, abs=0.01)
    assert sim.collisions == [("robot", "wall")]
    finish(sim, move)
    assert move.error_msg == "'robot' was blocked by 'wall' for 1 s."
    assert robot.pose.position[0] == pytest.approx(0.1, abs=0.003)


@pytest.mark.parametrize(("mass", "moves"), [(6, True), (14, False)])
def test_a_robot_pushes_a_box_only_if_its_motors_overcome_the_friction(mass, moves):
    assert (mass * G < PUSH) == moves
    robot, box = dynamic(sim := world()), crate(sim, 0.502, size=0.4, mass=mass)
    finish(sim, move := robot.add_action(MoveAction([at(0.4)])))
    assert move.error_msg == ("" if moves else "'robot' was blocked by 'box' for 1 s.")
    assert box.pose.position[0] == pytest.approx(0.9 if moves else 0.502, abs=THERE)


@pytest.mark.parametrize("floor", [None, 0.0, 1.0], ids=["ground", "slab in the ground", "slab"])
def test_a_box_slides_straight_and_as_far_as_friction_allows(floor):
    sim, friction = world(), 0.5
    box = crate(sim, 0, floor=floor or 0.0)
    if floor is None:
        box.friction = friction
    else:
        sim.add_object("box", at(0, 0, floor - 0.1), size=(9, 9, 0.2)).friction = friction
    throw(sim, (1.6, 1.2, -G * sim.timestep))
    start, velocity = np.array(box.pose.position), np.array(box.velocity)
    heights = tracks([sim], lambda _: box.pose.position[2], 6)
    speed = np.linalg.norm(velocity)
    assert speed == pytest.approx(2 - friction * G * sim.timestep, rel=0.02)
    assert (box.pose.position - start)[:2] == pytest.approx(velocity[:2] * speed / (2 * friction * G), rel=0.03)
    assert np.abs(heights - (floor or 0) - 0.1).max() < 1e-3


def test_a_box_lands_rests_and_sleeps_and_without_ground_it_falls():
    box = crate(sim := world(), 0, floor=0.3)
    sim.step(15)
    assert (box.pose.position, box.velocity) == (pytest.approx((0, 0, 0.1), abs=2e-4), (0, 0, 0))
    assert contact(sim, box).force == pytest.approx(2 * G, rel=0.01)
    sim.physics.ground = None
    sim.step(3)
    assert (box.velocity[2], sim.physics.contacts) == (pytest.approx(-0.3 * G), [])


def test_a_kinematic_robot_pushes_a_box_at_its_own_speed_and_is_not_held_back():
    box = crate(sim := world(), 0.2, mass=50, size=0.1)
    box.friction = 0.3
    (cube,) = sim.spawn("cube", [at(0, 0, 0.05)], max_accel=100)
    cube.set_velocity((0.5, 0, 0), timeout=None)
    sim.step(8)
    assert (cube.velocity[0], box.velocity[0]) == pytest.approx((0.5, 0.5), rel=0.01)
    assert box.pose.position[0] - cube.pose.position[0] == pytest.approx(0.1, abs=0.002)


def test_a_belt_carries_a_box_by_friction():
    sim = world()
    sim.site.add_conveyor("belt", (0, 0, 0.5), (4, 0, 0.5), speed=0.8)
    box = crate(sim, 1, floor=0.5)
    box.friction = 0.2
    speeds = tracks([sim], lambda _: box.velocity[0], 6)[0]
    assert (speeds[2] - speeds[0], speeds[-1]) == pytest.approx((0.2 * G * 0.2, 0.8), rel=0.02)


def test_a_robot_without_wheels_is_pushed_with_four_newtons_for_each_kilogram_and_arrives():
    robot = dynamic(sim := world(), "cube", at(0, 0, 0.05), **BRISK)
    assert acceleration(sim, robot) == pytest.approx(4, rel=0.01)
    do(sim, robot, MoveAction([at(1, 0.5, 0.05, yaw=1)], use_final_heading=True))
    assert planar(robot) == pytest.approx((1, 0.5, 1), abs=THERE)


def test_the_mobile_robot_drives_as_in_pybullet():
    sims = both()
    moves = [dynamic(sim).add_action(MoveAction([at(1), at(1, 0.6, yaw=2)])) for sim in sims]
    on_path = tracks(sims, lambda sim: planar(sim["robot"]), 75)
    assert [move.status.name for move in moves] == ["SUCCEEDED"] * 2
    for sim in sims:
        sim["robot"].set_velocity((0.8, 0, 0), -1.0, timeout=None)
    on_arc = tracks(sims, lambda sim: planar(sim["robot"]), 20)
    assert np.ptp(on_path, axis=0).max() < 0.002
    assert np.ptp(on_arc, axis=0).max() < 0.005


def test_the_mobile_robot_pushes_a_box_as_in_pybullet():
    sims = both()
    for sim in sims:
        crate(sim, 0.6, size=0.3, mass=5).friction = 0.5
        dynamic(sim).add_action(MoveAction([at(1)]))
    pushed = tracks(sims, lambda sim: (*sim["robot"].pose.position, *sim["box"].pose.position), 25)
    assert np.ptp(pushed, axis=0).max() < 0.02 < 1.4 < sims[0]["box"].pose.position[0]


def test_the_arm_moves_as_in_pybullet_and_holds_its_pose_under_gravity():
    sims, goal = both(), {"waist": 1.0, "shoulder": 1.5, "elbow": -0.6, "wrist": 0.8}
    actions = [dynamic(sim, "arm").add_action(JointAction(goal)) for sim in sims]
    angles = tracks(sims, lambda sim: list(sim["robot"].joint_positions.values()), 25)
    assert [action.status.name for action in actions] == ["SUCCEEDED"] * 2
    assert np.ptp(angles, axis=0).max() < 0.002
    assert sims[0]["robot"].joint_positions == pytest.approx(goal, abs=POSED / 5)


@pytest.mark.parametrize("times", [3.5, 4.5])
def test_a_level_arm_sags_by_the_torque_that_its_shoulder_lacks(times):
    # The mass, the distance from the shoulder and the inertia of each link beyond it, from the model's file.
    masses, levers, inertias = np.array([(4, 0.275, 0.103), (3, 0.8, 0.0634), (1, 1.11, 0.0016)]).T
    arm = dynamic(sim := world(), "arm")
    arm.mass *= times * (scale := 150 / (G * masses @ levers) / 4)
    arm.set_joint_positions({"shoulder": math.pi / 2})
    sim.step(2)
    lacking = max(times / 4 - 1, 0) * 150
    expected = lacking / (times * scale * (masses @ levers**2 + inertias.sum())) * 0.2**2 / 2
    assert arm.joint_positions["shoulder"] - math.pi / 2 == pytest.approx(expected, rel=0.03, abs=5e-4)


def test_a_snapshot_goes_on_to_the_same_hash():
    robot = dynamic(sim := world())
    crate(sim, 0.48, 0.1, size=0.3, mass=3)
    robot.add_action(MoveAction([at(1)]))
    assert_continues_from_every_tick(sim, 8)
    assert sim.collisions == [("box", "robot")] or sim.collisions == [("robot", "box")]


def test_new_neighbours_masses_and_simulations_compile_nothing_and_jax_keeps_its_settings(caplog):
    jax = pytest.importorskip("jax")
    dynamic(first := world())
    first.step()
    with jax.log_compiles():
        robot = dynamic(sim := world(), pose=at(5, 5, yaw=1))
        sim.step()
        robot.mass, sim.physics.ground = 31, -0.01
        wall(sim, 5.45)
        for number in (1, 2):
            crate(sim, 4.55, 4.6 + 0.3 * number, size=0.1 + 0.05 * number, name=f"box {number}").friction = 0.3
            sim.step()
        assert "ompil" not in caplog.text
        jax.jit(lambda: 1)()
    assert "ompil" in caplog.text
    assert jax.numpy.zeros(1).dtype == np.float32


@pytest.mark.long
def test_a_run_that_blows_up_raises_and_leaves_the_bodies_where_they_were():
    box = crate(sim := world(timestep=1000), 0)
    sim.physics.use_profile(step_size=1000 / 24, gravity=(1e7, 0, 1e7))
    with pytest.raises(FleetError, match=r"'box' of 2 kg blew up"):
        sim.step()
    assert box.pose.position == (0, 0, 0.1)


@pytest.mark.long
def test_a_manipulator_picks_a_box_up_carries_it_and_sets_it_down_unless_it_is_too_heavy():
    robot = dynamic(sim := world(collision_response="stop"), "physics_manipulator")
    box, start = crate(sim, 0.7, mass=4), sim.snapshot()
    do(sim, robot, PickAction(box))
    assert (box.carrier, box.pose.position[2] > 0.3) == (robot, True)
    assert contact(sim, robot).force == pytest.approx(154 * G, rel=0.02)
    do(sim, robot, MoveAction([at(0, 0, yaw=math.pi / 2)]), DropAction(at=(0, 0.7, 0.1)))
    sim.step(3)
    assert box.pose.position == pytest.approx((0, 0.7, 0.1), abs=0.005)
    sim.restore(start)
    sim["box"].mass = 24
    assert failure(sim, sim["robot"], PickAction(sim["box"])) == "BLOCKED"


@pytest.mark.long
def test_fingers_that_mimic_each_other_squeeze_a_box_with_their_effort():
    tongs, box = add(sim := world(), TONGS), crate(sim, 0.2, size=0.15, mass=1)
    tongs.set_joint_targets({"left_joint": -0.1})
    sim.step(10)
    assert tongs.joint_positions == pytest.approx({"left_joint": -0.035, "right_joint": 0.035}, abs=1e-3)
    assert contact(sim, tongs, box).force == pytest.approx(50, rel=0.05)


@pytest.mark.long
def test_damping_holds_a_joint_to_the_speed_that_its_effort_can_keep():
    tongs = add(sim := world(), TONGS.replace("<limit>", "<dynamics><damping>1000</damping></dynamics><limit>"))
    tongs.set_joint_targets({"left_joint": 0.1})
    angles = tracks([sim], lambda _: tongs.joint_positions["left_joint"], 8)[0]
    assert (angles[-1] - angles[-6]) / 0.5 == pytest.approx(50 / 1000, rel=0.01)


@pytest.mark.long
def test_a_ball_and_a_cylinder_roll_on_a_world_s_own_plane_by_their_inertia():
    sim = world()
    add(sim, sdf(link("floor", collision("<plane/>"))), z=1, dynamic=False, collision_mode="static")
    ball = sim.add_object("sphere", at(0, 0, 1.1), size=0.2, dynamic=True)
    lying = Pose.from_euler((0, 0.22, 1.1), (math.pi / 2, 0, 0))
    drum = sim.add_object("cylinder", lying, size=0.2, dynamic=True)
    sim.step()
    sim.physics.use_profile(gravity=(2, 0, -G))
    sim.step(4)
    assert (ball.velocity[0], drum.velocity[0]) == pytest.approx((0.8 * 5 / 7, 0.8 * 2 / 3), rel=0.01)


@pytest.mark.long
def test_a_mesh_rests_on_a_mesh_and_what_is_disabled_falls_through_to_the_ground(tmp_path):
    corners = [(x + 0.3, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 0.4)]
    sim, block = world(), mesh_file(tmp_path / "block.obj", corners)
    below = sim.add_object(block, at(0))
    above = sim.add_object(block, at(0.2, 0, 0.45, yaw=0.4), dynamic=True, mass=4)
    sim.step(5)
    assert (*above.pose.position, above.pose.yaw) == pytest.approx((0.2, 0, 0.4, 0.4), abs=2e-3)
    assert contact(sim, above, below).force == pytest.approx(4 * G, rel=0.01)
    above.collision_mode = "disabled"
    sim.step(8)
    assert above.pose.position[2] == pytest.approx(0, abs=1e-3)


@pytest.mark.long
def test_no_contact_is_lost_when_there_are_more_than_there_was_room_for():
    sim, feet = world(), [(x, y) for x in (-0.4, 0.4) for y in (-0.4, 0.4)]
    posts = [sim.add_object("box", at(x, y, 0.25), size=(0.3, 0.3, 0.5)) for x, y in feet]
    lower = sim.add_object("box", at(0, 0, 0.55), size=(1, 1, 0.1), dynamic=True, mass=5)
    upper = crate(sim, 0, floor=0.6, mass=3)
    sim.step(4)
    assert sum(contact(sim, lower, post).force for post in posts) == pytest.approx(8 * G, rel=0.01)
    assert contact(sim, lower, upper).force == pytest.approx(3 * G, rel=0.01)


@pytest.mark.long
def test_the_yard_runs_in_mjx_from_the_command_line_which_prints_only_its_json():
    words = "run physics_yard --physics mjx --robots 1 --duration 25 --threads 2 --json"
    code = "import sys; from pybullet_fleet_core._cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, *words.split()], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["tasks_done"] >= 1
    assert Scenario.load("physics_yard", 1, physics="mjx").build().physics.engine == "mjx"


@pytest.mark.long
def test_the_examples_of_the_page_do_what_they_say():
    names = run_examples("mjx.md")
    assert names["move"].status.name == "SUCCEEDED"
    assert (np.diff(names["states"].position[:, 0, 0]) > 0).all()
