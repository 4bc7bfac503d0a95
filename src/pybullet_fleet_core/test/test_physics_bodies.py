"""Any model can be a dynamic body, with the mass, inertia, friction and joints that its file gives."""

import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from body_scenes import (
    SUBSTEP,
    G,
    add,
    box,
    collision,
    contact,
    crate,
    joint,
    link,
    sdf,
    throw,
    world,
    write_floor,
)
from scenes import ARM, load_shared, stow

from pybullet_fleet_core import FleetError, FleetWarning, Pose
from pybullet_fleet_core._backends.bullet import world as bullet_world
from pybullet_fleet_core._backends.dynamics.inertia import inertials_of
from pybullet_fleet_core._models import builtin_names, load_model
from pybullet_fleet_core.errors import ModelError, UnsupportedError

pytest.importorskip("pybullet")

OCTAHEDRON = "v 1 0 0\nv 0 1 0\nv -1 0 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n" + "".join(
    f"f {a} {b} 5\nf {b} {a} 6\n" for a, b in ((1, 2), (2, 3), (3, 4), (4, 1))
)
SLIDER = sdf(link("base", box(), mass=2), link("slide", mass=1), joint("prismatic", "base", "slide"))


def height(item):
    return item.pose.position[2]


@pytest.mark.parametrize("model", [sdf(link("base", box())), SLIDER])
def test_a_body_falls_without_drag_even_past_100_metres_a_second(model):
    sim = world(ground=None, gravity=(0, 0, -200))
    item = add(sim, model, z=0)
    sim.step(10)
    assert item.velocity[2] == pytest.approx(-200, rel=1e-6)
    assert height(item) == pytest.approx(-200 / 2 * (1 + SUBSTEP), rel=1e-6)


@pytest.mark.parametrize(
    ("shape", "size", "turn", "rest"),
    [
        ("box", (0.4, 0.3, 0.2), 0, 0.1),
        ("sphere", 0.3, 0, 0.15),
        ("cylinder", (0.4, 0.4, 0.2), 0, 0.1),
        ("capsule", (0.2, 0.2, 0.6), 0, 0.3),
        ("capsule", (0.2, 0.2, 0.6), math.pi / 2, 0.1),
        ("ellipsoid", (0.6, 0.4, 0.2), 0, 0.1),
        ("octahedron.obj", 0.2, math.acos(3**-0.5), 0.2 / 3**0.5),
    ],
)
def test_every_shape_comes_to_rest_at_its_true_height_and_bears_its_weight(tmp_path, shape, size, turn, rest):
    sim = world()
    if shape.endswith(".obj"):
        (shape := tmp_path / shape).write_text(OCTAHEDRON)
    pose = Pose.from_euler((0, 0, rest + 0.02), (turn, 0, 0)) * Pose.from_xyz(0, 0, 0, math.pi / 4)
    item = sim.add_object(shape, pose, size=size, dynamic=True, mass=3)
    sim.step(8)
    assert height(item) == pytest.approx(rest, abs=6e-4)
    found = contact(sim, item)
    assert (found.force, found.support, sim.collisions) == (pytest.approx(3 * G, rel=0.01), True, [])
    assert found.normal == pytest.approx((0, 0, 1))


@pytest.mark.parametrize("floor", ["ground", "box", "plane", "mesh"])
def test_a_box_slides_as_far_as_the_product_of_the_frictions_says(tmp_path, floor):
    """The ground is at the height of the floor, and has no part in it."""
    sim = world()
    if floor == "plane":
        plane = collision("<plane><normal>0 0 1</normal><size>0.1 0.1</size></plane>")
        add(sim, sdf(link("base", plane)), z=0, dynamic=False, collision_mode="static").friction = 0.5
    elif floor == "box":
        sim.add_object("box", Pose.from_xyz(0, 0, -0.5), size=(4, 4, 1)).friction = 0.5
    elif floor == "mesh":
        sim.add_object(write_floor(tmp_path / "floor.obj", 8)).friction = 0.5
    item = crate(sim, friction=0.3 if floor == "ground" else 0.6)
    throw(sim, (2, 0, 0))
    start = item.pose.position[0]
    sim.step(10)
    assert item.pose.position[0] - start == pytest.approx(2**2 / (2 * 0.3 * G), rel=0.02)


def test_each_shape_of_a_link_has_its_own_friction():
    sim = world(gravity=(4, 0, -10))
    model = sdf(link("base", box("1 1 0.1", "0 0 -0.05", 0.1), box("1 1 0.1", "0 0 0.05", 0.5), mass=1))
    slick, rough = add(sim, model), add(sim, model, y=3, turn=(math.pi, 0, 0))
    sim.step(5)
    assert (slick.velocity[0], rough.velocity[0]) == pytest.approx(((4 - 0.1 * 10) * 0.5, 0), abs=0.01)


def tensor(**entries):
    values = {"ixx": 0, "iyy": 0, "izz": 0, "ixy": 0, "ixz": 0, "iyz": 0, **entries}
    return f"<inertia>{''.join(f'<{name}>{value}</{name}>' for name, value in values.items())}</inertia>"


BALL = collision("<sphere><radius>0.1</radius></sphere>")
LYING = f"0 0 0 {math.pi / 2} 0 0"
# About the diagonal of x and y this tensor has 0.006 + 0.002.
SKEW = tensor(ixx=0.006, iyy=0.006, izz=0.006, ixy=0.002)


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.FleetWarning")
@pytest.mark.parametrize(
    ("body", "yaw", "inertia"),
    [
        (link("a", BALL), 0, 2 / 5),
        (link("a", collision("<cylinder><radius>0.1</radius><length>0.4</length></cylinder>", LYING)), 0, 1 / 2),
        (link("a", collision("<capsule><radius>0.1</radius><length>0.2</length></capsule>", LYING)), 0, 0.46),
        (link("a", BALL, mass=1, inertial=SKEW), math.pi / 4, 0.8),
        (link("a", BALL, mass=1, inertial=SKEW), -math.pi / 4, 0.4),
        (link("a", BALL, mass=1, inertial=tensor()), 0, 2 / 5),
        (link("a", BALL, mass=1, inertial=tensor(ixx=1e-9, iyy=1e-9, izz=1e-9)), 0, 2 / 5),
        (link("a", BALL, mass=1, inertial=tensor(ixx=1e3, iyy=1e3, izz=1e3)), 0, 2 / 5),
    ],
    ids=["ball", "cylinder", "capsule", "skew", "skew across", "zero", "tiny", "huge"],
)
def test_what_rolls_speeds_up_as_its_inertia_says(body, yaw, inertia):
    """`inertia` is in units of m r². Where the file gives none that makes sense, it is the solid shape's."""
    sim = world(gravity=(1, 0, -G), step_size=0.001)
    item = add(sim, sdf(body), turn=(0, 0, yaw))
    item.mass = 7
    sim.step(2)
    assert item.velocity[0] == pytest.approx(0.2 / (1 + inertia), rel=0.01)


def test_a_mesh_without_an_inertia_gets_that_of_its_solid_hull(tmp_path):
    """A pyramid's centre is a quarter of the way up. With a base of 2 by 2, its moments are 1/5 + 3h²/80, and 2/5."""
    (path := tmp_path / "pyramid.obj").write_text("v 1 1 0\nv -1 1 0\nv -1 -1 0\nv 1 -1 0\nv 0 0 4\nf 1 2 5\nf 3 4 5\n")
    mesh = collision(f"<mesh><uri>{path}</uri></mesh>")
    (inertial,) = inertials_of(load_model(sdf(link("a", mesh))))
    assert inertial.frame.position == pytest.approx((0, 0, 1))
    assert inertial.moments == pytest.approx((0.8, 0.8, 0.4))


def test_loose_links_are_one_body_whose_weight_acts_at_their_centre_of_mass():
    sim = world()
    inertial = "<pose>0 0.05 0 0 0 0</pose>" + tensor(ixx=0.01, iyy=0.01, izz=0.01)
    heavy = link("b", box(), at="1 0 0", mass=3, inertial=inertial)
    item = add(sim, sdf(link("a", box(), mass=1), heavy, link("marker", at="5 5 5")))
    item.mass = 40
    sim.step(4)
    assert contact(sim, item).force == pytest.approx(40 * G, rel=1e-3)
    assert contact(sim, item).position == pytest.approx((0.75, 0.0375, 0), abs=2e-3)
    assert item.pose.position == pytest.approx((0, 0, 0.1), abs=1e-4)


def test_a_massless_link_between_two_joints_does_no_harm():
    sim = world()
    (arm,) = sim.add_objects(ARM.replace('effort="1"', 'effort="100"'), [Pose()], dynamic=True)
    sim.physics.use_profile(gravity=(0, 0, 0))
    arm.set_joint_targets({"grip": 0.08, "elbow": 0.3})
    sim.step(10)
    wanted = {"shoulder": 0, "elbow": 0.3, "grip": 0.08, "grip_back": -0.08}
    assert arm.joint_positions == pytest.approx(wanted, abs=2e-3)


def hanging(*parts):
    """Under a beam that is fixed to the world."""
    return sdf(link("beam", box()), joint("fixed", "world", "beam"), *parts)


def weak(lower, upper):
    return f"<limit><lower>{lower}</lower><upper>{upper}</upper><effort>1e-6</effort></limit>"


def test_a_joint_that_its_motor_cannot_hold_falls_as_damped_and_stops_at_its_limit():
    sim = world()
    rail = joint("prismatic", "beam", "weight", extra=weak(-0.5, 0) + "<dynamics><damping>40</damping></dynamics>")
    item = add(sim, hanging(link("weight", box(), mass=2), rail), z=3)
    sim.step(5)
    before = item.joint_positions["weight_joint"]
    sim.step()
    assert (item.joint_positions["weight_joint"] - before) / 0.1 == pytest.approx(-2 * G / 40, rel=0.01)
    sim.step(10)
    assert item.joint_positions["weight_joint"] == pytest.approx(-0.5)
    assert item.pose == Pose.from_xyz(0, 0, 3)


def test_a_mimic_joint_couples_two_weights_as_a_pulley_does():
    sim, mimic = world(), "<mimic joint='heavy_joint'><multiplier>-1</multiplier></mimic>"
    item = add(
        sim,
        hanging(
            link("heavy", mass=3),
            link("light", mass=1),
            joint("prismatic", "beam", "heavy", extra=weak(-9, 9)),
            joint("prismatic", "beam", "light", extra=weak(-9, 9) + mimic),
        ),
        z=3,
    )
    sim.step(5)
    drop = G * (3 - 1) / (3 + 1) * 0.5**2 / 2
    assert item.joint_positions == pytest.approx({"heavy_joint": -drop, "light_joint": drop}, rel=0.02)


def test_a_robot_that_its_file_fixes_to_the_world_is_free_unless_it_is_anchored():
    sim = world()
    (free,) = sim.spawn(hanging(), [Pose.from_xyz(0, 0, 0.5)], dynamic=True)
    (arm,) = sim.spawn("arm", [Pose.from_xyz(3, 0, 0.5)], dynamic=True)
    sim.step(8)
    assert (height(free), height(arm)) == pytest.approx((0.1, 0.5), abs=1e-3)


def test_what_meets_no_table_is_caught_by_the_ground():
    sim = world()
    add(sim, sdf(link("top", box("9 9 0.2", mask=3))), z=0.3, dynamic=False, collision_mode="static")
    shared_bit, other_bit = (add(sim, sdf(link("a", box(mask=mask))), x=mask / 2, z=0.5) for mask in (2, 4))
    ghost = add(sim, sdf(link("a", box())), y=1, z=0.5, collision_mode="disabled")
    shapeless = add(sim, sdf(link("a")), y=2, z=0.5)
    sim.step(8)
    assert [*map(height, (shared_bit, other_bit, ghost, shapeless))] == pytest.approx([0.5, 0.1, 0.1, 0], abs=1e-3)


def test_a_model_may_have_hundreds_of_welded_links():
    sim = world()
    tower = [link(f"l{n}", box("1 1 0.01", f"0 0 {-n / 100}"), mass=1) for n in range(200)]
    item = add(sim, sdf(*tower), z=2.01)
    sim.step(4)
    assert (height(item), contact(sim, item).force) == pytest.approx((1.995, 200 * G), rel=1e-3)


def test_a_model_with_more_joints_than_pybullet_holds_is_refused_and_stays_kinematic():
    sim = world()
    model = sdf(link("hub", box()), *(link(f"l{n}") + joint("prismatic", "hub", f"l{n}") for n in range(121)))
    with pytest.raises(UnsupportedError, match="121 movable joints"):
        add(sim, model)
    assert not sim.objects
    item = add(sim, model, dynamic=False)
    with pytest.raises(UnsupportedError, match="121 movable joints"):
        item.dynamic = True
    assert not item.dynamic


@pytest.mark.long
def test_all_of_a_mesh_with_more_vertices_than_pybullet_takes_is_solid(tmp_path):
    sim = world(ground=None)
    sim.add_object(write_floor(tmp_path / "floor.obj", 370, side=100))
    balls = [crate(sim, x, y, shape="sphere") for x in (-49.9, 0, 49.9) for y in (-49.9, 0, 49.9)]
    sim.step(3)
    assert [*map(height, balls)] == pytest.approx([0.1] * 9, abs=1e-3)


def test_a_ball_rolls_over_the_edges_of_a_floors_triangles_without_a_bump(tmp_path):
    sim = world(ground=None)
    sim.add_object(write_floor(tmp_path / "floor.obj", 20))
    ball = crate(sim, -1.5, 0.03, 0.04, size=0.08, shape="sphere")
    throw(sim, (2, 0, 0))
    for _ in range(15):
        sim.step()
        assert height(ball) == pytest.approx(0.04, abs=5e-4)
    assert ball.velocity == pytest.approx((2 * 5 / 7, 0, 0), abs=0.02)


def test_cargo_weighs_on_its_holder_does_not_give_and_does_not_collide_with_it():
    sim = world()
    (robot,) = sim.spawn("physics_robot", [Pose()], dynamic=True)
    load = stow(crate(sim, -0.1, 0, 0.3), robot, mass=60.0)
    sim.step(4)
    assert contact(sim, robot).force == pytest.approx((robot.mass + 60) * G, rel=1e-3)
    robot.set_velocity((0.5, 0, 0), 0.5)
    sim.step(10)
    assert robot.pose.position[0] > 0.2
    assert (robot.pose.inverse() * load.pose).position == pytest.approx((-0.1, 0, 0.3), abs=1e-6)
    assert [each.second for each in sim.physics.contacts] == [None]


def test_a_body_that_blows_up_is_an_error_that_spoils_nothing():
    sim = world(ground=None, gravity=(0, 0, -1e7), step_size=0.1)
    item = crate(sim)
    with pytest.raises(FleetError, match="blew up"):
        sim.step(200)
    assert np.isfinite([*item.pose.position, *item.velocity]).all()
    sim.physics.use_profile(gravity=(0, 0, -G))
    item.set_pose(Pose())
    sim.step()
    assert item.velocity[2] == pytest.approx(-G / 10)


def test_a_run_goes_on_when_pybullet_is_reset_to_free_its_memory(monkeypatch):
    monkeypatch.setattr(bullet_world, "_LITTER", 0)
    sim, resets = world(ground=None), []
    monkeypatch.setattr(
        bullet_world, "Shapes", lambda client, real=bullet_world.Shapes: resets.append(1) or real(client)
    )
    faller = crate(sim, z=0)
    for step in range(10):
        passer = crate(sim, x=5, size=0.1 + step / 100)
        sim.step()
        passer.remove()
    assert len(resets) > 1
    assert faller.velocity[2] == pytest.approx(-G)


def assert_calm(sim, item, steps=3):
    """It may fall and topple, but nothing throws it."""
    start = item.pose.position
    sim.step(steps)
    assert math.dist(item.pose.position, start) < 0.1 + G * (steps * sim.timestep) ** 2, item.name
    assert np.isfinite(list(item.joint_positions.values())).all()


@pytest.mark.parametrize("name", builtin_names())
def test_every_built_in_model_stands_when_it_is_dynamic(name):
    sim = world()
    item = add(sim, name, z=0.05 if name == "cube" else 0)
    start = item.pose
    sim.step(5)
    assert item.pose.position == pytest.approx(start.position, abs=2e-3)
    assert item.pose.orientation == pytest.approx(start.orientation, abs=5e-3)


@pytest.mark.long
def test_pybullets_own_models_can_be_dynamic():
    folder, tried = Path(pytest.importorskip("pybullet_data").getDataPath()), 0
    for path in sorted(folder.rglob("*.urdf")):
        if "random_urdfs" in path.parts and path.stem not in ("000", "001"):
            continue
        sim = world(ground=-100)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FleetWarning)
            try:
                item = add(sim, path)
            except ModelError:
                continue
        assert_calm(sim, item)
        assert height(item) == pytest.approx(0.1 - G * 0.3**2 / 2, abs=0.02) or item.pose.position == (0, 0, 0.1), path
        sim.physics.close()
        tried += 1
    assert tried > 40


@pytest.mark.long
@pytest.mark.parametrize("name", ["office", "hotel", "airport_terminal"])
def test_the_robots_of_open_rmfs_worlds_rise_out_of_their_floors_and_stand(shared, name):
    sim, _ = load_shared(shared, name, physics="pybullet")
    sim.physics.use_profile(step_size=SUBSTEP)
    starts = {robot: robot.pose for robot in sim.robots}
    for robot in starts:
        robot.dynamic = True
    for _ in range(8):
        sim.step()
        for robot, start in starts.items():
            assert robot.pose.position[:2] == pytest.approx(start.position[:2], abs=0.02), robot.name
            assert robot.velocity[2] < 0.05, robot.name
    for robot, start in starts.items():
        assert height(robot) == pytest.approx(start.position[2], abs=0.08), robot.name
    assert sim.collisions == []
