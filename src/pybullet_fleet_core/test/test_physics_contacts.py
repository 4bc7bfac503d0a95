"""What dynamic bodies do where they meet kinematic ones, scenery and each other, and what is reported of it."""

import math
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pytest
from body_scenes import G, add, box, contact, crate, joint, link, sdf, throw, world, write_floor
from scenes import at, robot, wait

from pybullet_fleet_core import FleetWarning, Pose, Simulation
from pybullet_fleet_core.errors import UnsupportedError

pytest.importorskip("pybullet")


@pytest.fixture(params=["hybrid", "closest_points", "contact_points"])
def sim(request):
    sim = world()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FleetWarning)
        sim.physics.collision_method = request.param
    return sim


def test_a_kinematic_robot_pushes_a_box_at_its_own_speed_against_its_friction(sim):
    pusher = robot(sim, "pusher", at(0, 0), sdf(link("a", box("0.2 1 0.2", friction=0))), max_accel=10)
    item = crate(sim, 0.25, mass=10, friction=0.3, name="box")
    pusher.set_velocity((0.5, 0, 0), timeout=10)
    sim.step(10)
    assert item.velocity == pytest.approx((0.5, 0, 0), abs=5e-3)
    assert item.pose.position[0] - pusher.pose.position[0] == pytest.approx(0.2, abs=1e-3)
    found = contact(sim, item, pusher)
    assert (found.first, found.support, sim.collisions) == ("box", False, [("box", "pusher")])
    assert found.force == pytest.approx(0.3 * 10 * G, rel=0.02)
    assert found.normal == pytest.approx((1, 0, 0), abs=1e-3)
    assert found.position[0] == pytest.approx(pusher.pose.position[0] + 0.1, abs=0.03)


def test_each_box_of_a_stack_bears_those_above_and_that_is_no_collision(sim):
    low, high = crate(sim, mass=3), crate(sim, 0.03, z=0.3, mass=2)
    sim.step(4)
    assert (contact(sim, low).force, contact(sim, low, high).force) == pytest.approx((5 * G, 2 * G), rel=0.01)
    assert contact(sim, low, high).normal == pytest.approx((0, 0, -1), abs=1e-3)
    assert contact(sim, low, high).support
    assert sim.collisions == []


def test_the_forces_of_an_impact_add_up_to_the_momentum_that_it_takes():
    sim = world(ground=None, gravity=(0, 0, 0))
    wall, ball = sim.add_object("box", at(0.8, 0), size=(0.2, 1, 1)), crate(sim, shape="sphere", mass=4)
    throw(sim, (3, 0, 0))
    impulse = 0.0
    for _ in range(4):
        sim.step()
        impulse += sum(each.force * each.normal[0] for each in sim.physics.contacts) * sim.timestep
    assert ball.velocity == pytest.approx((0, 0, 0), abs=1e-6)
    assert impulse == pytest.approx(-4 * 3)
    assert ball.pose.position[0] == pytest.approx(wall.pose.position[0] - 0.2, abs=1e-3)


def test_a_glancing_blow_within_a_step_is_missed_by_closest_points_alone(sim):
    sim.physics.ground = None
    sim.physics.use_profile(gravity=(0, 0, 0))
    sim.add_object("sphere", at(0.4, 0.17), size=0.2, name="post")
    ball = crate(sim, shape="sphere", name="ball")
    throw(sim, (4, 0, 0))
    sim.step()
    assert ball.velocity[1] < -0.5
    assert sim.collisions == ([] if sim.physics.collision_method == "closest_points" else [("ball", "post")])


def test_closest_points_report_what_is_within_the_margin_and_shares_a_mask_bit():
    sim = Simulation(physics="pybullet", collision_margin=0.05)
    sim.physics.collision_method = "closest_points"
    item = add(sim, sdf(link("a", box(mask=1))))
    near, _, _ = (
        add(sim, sdf(link("a", box(mask=mask))), x, y, dynamic=False)
        for x, y, mask in ((0.23, 0, 1), (-0.26, 0, 1), (0, 0.23, 2))
    )
    sim.step()
    assert sim.collisions == [(item.name, near.name)]
    assert (contact(sim, item, near).distance, contact(sim, item, near).force) == pytest.approx((0.03, 0), abs=2e-4)


def test_a_box_stays_in_a_concave_room_whose_floor_is_support_and_whose_wall_is_not(sim, tmp_path):
    sim.physics.ground = None
    room = sim.add_object(write_floor(tmp_path / "room.obj", 4, walls=1.0))
    item = crate(sim, 0.7, friction=0)
    sim.step(3)
    assert (contact(sim, item, room).support, sim.collisions) == (True, [])
    sim.physics.use_profile(gravity=(3, 0, -G))
    sim.step(10)
    assert item.pose.position[::2] == pytest.approx((0.9, 0.1), abs=5e-3)
    assert sim.collisions == [(item.name, room.name)]
    # A box rattles on a mesh, so the force of one step can be a third off.
    forces = []
    for _ in range(20):
        sim.step()
        forces.append(contact(sim, item, room).force)
    assert sum(forces) / len(forces) == pytest.approx(2 * 3, rel=0.2)


@pytest.mark.parametrize(("shelf", "support"), [(0.03, True), (0.12, False)])
def test_a_robot_is_supported_only_by_what_is_below_its_step_height(shelf, support):
    sim = world(ground=None)
    table = sdf(link("a", box("1 1 0.1", f"0 0 {shelf + 0.05}"), box("0.05 0.05 0.2", "0 0 0.1")))
    item = robot(sim, "robot", Pose(), table, dynamic=True)
    for side in (-0.4, 0.4):
        sim.add_object("box", at(side, 0, shelf - 0.05), size=(0.2, 2, 0.1))
    sim.step(3)
    assert item.pose.position[2] == pytest.approx(0, abs=1e-3)
    assert [each.support for each in sim.physics.contacts] == [support] * 2


def test_a_belt_takes_a_box_along_by_friction_until_it_is_stopped():
    sim = world()
    belt = sim.site.add_conveyor("belt", (0, 0, 0.6), (0, 5, 0.6), speed=0.5)
    item = crate(sim, 0, 1, 0.7, friction=0.1)
    sim.step(3)
    assert item.velocity[1] == pytest.approx(0.1 * G * 0.3, rel=0.02)
    sim.step(5)
    assert item.velocity == pytest.approx((0, 0.5, 0), abs=1e-3)
    belt.stopped = True
    sim.step(7)
    assert item.velocity == pytest.approx((0, 0, 0), abs=1e-3)


def test_a_box_rides_a_lift_and_is_heavier_while_that_speeds_up():
    sim = world()
    lift = sim.site.add_lift("lift", at(0, 0, 0), {"L1": 0.0, "L2": 4.0})
    item = crate(sim)
    lift.request("L2", "test")
    wait(sim, lambda: item.pose.position[2] > 0.5)
    (found,) = sim.physics.contacts
    assert (found.force, found.support) == (pytest.approx(2 * (G + 1.0), rel=0.02), True)
    sim.step(40)
    assert item.pose.position == pytest.approx((0, 0, 4.1), abs=5e-3)


def test_a_kinematic_deck_turns_and_carries_what_lies_on_it():
    sim = world()
    deck = robot(sim, "deck", at(0, 0), sdf(link("a", box("2 2 0.2"))), max_angular_accel=1)
    item = crate(sim, 0.5, 0, 0.3)
    deck.set_velocity((0.3, 0, 0), 0.5, timeout=10)
    sim.step(20)
    assert deck.pose.yaw > 0.8
    held = deck.pose.inverse() * item.pose
    assert (*held.position, held.yaw) == pytest.approx((0.5, 0, 0.2, 0), abs=0.01)


def test_the_link_of_a_kinematic_object_pushes_as_its_joint_moves():
    sim = world()
    limit = "<limit><lower>0</lower><upper>1</upper><velocity>0.4</velocity></limit>"
    ram = sdf(link("a"), link("ram", box(friction=0)), joint("prismatic", "a", "ram", "1 0 0", limit))
    item = crate(sim, 0, 0.2, friction=0.3)
    add(sim, ram, turn=(0, 0, math.pi / 2), dynamic=False).set_joint_targets({"ram_joint": 1})
    sim.step(10)
    assert (item.pose.position[1], item.velocity[1]) == pytest.approx((0.6, 0.4), abs=3e-3)


def test_what_drives_into_the_base_of_an_anchored_arm_is_reported_and_moves_nothing(sim):
    sim.add_object("box", at(0, 0, -0.5), size=(9, 9, 1))
    arm = robot(sim, "arm", Pose(), "arm", dynamic=True)
    sim.step()
    assert sim.collisions == []
    robot(sim, "cart", at(-0.3, 0, 0.05), max_accel=10).set_velocity((0.5, 0, 0), timeout=10)
    sim.step(3)
    assert (sim.collisions, arm.pose) == ([("arm", "cart")], Pose())
    assert list(arm.joint_positions.values()) == pytest.approx([0] * 4, abs=1e-3)


def test_a_robot_drives_from_the_ground_over_a_floor_at_the_same_height_and_off_it():
    sim = world()
    floor = sim.add_object("box", at(1.5, 0, -0.5))
    item, under = robot(sim, "robot", Pose(), "physics_robot", dynamic=True), set()
    item.set_velocity((1, 0, 0), timeout=10)
    for _ in range(33):
        sim.step()
        under.add(tuple(each.second for each in sim.physics.contacts))
        assert (item.pose.position[2], sim.collisions) == (pytest.approx(0, abs=3e-3), [])
    assert {(None,), (floor.name,)} <= under
    assert item.pose.position == pytest.approx((2.8, 0, 0), abs=0.1)


RIGID = sdf(link("a", box(), mass=1))
WELDED = sdf(link("a", box(), mass=1), link("b", box(), at="0 0 0.01", mass=1), joint("fixed", "a", "b"))
JOINTED = sdf(link("a", box(), mass=1), link("b", mass=1), joint("prismatic", "a", "b"))
TWO_FRICTIONS = sdf(link("a", box(), box("0.1 0.1 0.1", friction=0.5), mass=1))


def obstacle(sim, kind, folder):
    """With its top at z = 0."""
    if kind == "ground":
        sim.physics.ground = 0
    elif kind == "mesh":
        sim.add_object(write_floor(folder / "floor.obj", 1))
    else:
        size, mode = (2, 2, 1) if kind == "floor" else (2, 0.3, 1), "3d" if kind == "kinematic" else "static"
        sim.add_object("box", at(0, 0, -0.5), size=size, collision_mode=mode)


@pytest.mark.parametrize(
    ("model", "kind", "covered"),
    [
        (RIGID, "wall", True),
        (RIGID, "kinematic", True),
        (WELDED, "wall", True),
        (RIGID, "ground", False),
        (RIGID, "floor", False),
        (RIGID, "mesh", False),
        (JOINTED, "wall", False),
        (TWO_FRICTIONS, "wall", False),
    ],
    ids=["wall", "kinematic", "welded", "ground", "floor", "mesh", "jointed", "two frictions"],
)
def test_the_split_impulse_covers_rigid_bodies_and_others_leave_an_overlap_with_some_speed(
    tmp_path, model, kind, covered
):
    sim = world(ground=None, gravity=(0, 0, 0))
    item = add(sim, model, z=0.09)
    sim.step()
    obstacle(sim, kind, tmp_path)
    sim.step(5)
    assert item.pose.position[2] > 0.0995
    speed = np.linalg.norm(item.velocity)
    # Each substep is to take away 8% of the overlap.
    assert speed < 1e-9 if covered else 0.05 < speed < 1.1 * 0.08 * 0.01 * 240


@pytest.mark.parametrize("model", [RIGID, JOINTED], ids=["rigid", "jointed"])
@pytest.mark.parametrize("kind", ["ground", "mesh", "alike"])
def test_any_body_that_is_put_into_something_comes_out_without_gaining_speed(tmp_path, model, kind):
    sim = world(ground=None, gravity=(0, 0, 0))
    item = add(sim, model, z=0.06)
    other = add(sim, model, z=-0.1) if kind == "alike" else obstacle(sim, kind, tmp_path)
    sim.step(5)
    assert item.pose.position[2] - (other.pose.position[2] + 0.1 if other else 0) == pytest.approx(0.1, abs=1e-3)
    assert np.linalg.norm(item.velocity) < 2e-3


@pytest.mark.parametrize("display", [None, "no such display"])
def test_the_window_is_refused_without_a_display_and_the_run_goes_on(monkeypatch, display):
    monkeypatch.setenv("DISPLAY", display or "")
    sim = world()
    item = crate(sim, z=1)
    with pytest.raises(UnsupportedError, match="display"):
        sim.physics.show_window()
    sim.step()
    assert item.velocity[2] == pytest.approx(-G / 10)


SCRIPT = """
import sys
from pybullet_fleet_core import Pose, Simulation
sim = Simulation(physics="pybullet")
(robot,) = sim.spawn("physics_robot", [Pose.from_xyz(0, 0, 0.1)], dynamic=True)
if sys.argv[1:]:
    sim.physics.show_window()
sim.step(5)
sim.physics.close()
print(f"{abs(robot.pose.position[2]):.2f}")
"""


def test_pybullet_prints_nothing():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("0.00\n", "")


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not installed")
def test_a_run_goes_on_in_the_window():
    command = ["xvfb-run", "-a", sys.executable, "-c", SCRIPT, "window"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if "needs an X server with OpenGL" in result.stdout + result.stderr:
        pytest.skip("this Xvfb has no OpenGL")
    assert (result.returncode, result.stdout) == (0, "0.00\n"), result.stderr
