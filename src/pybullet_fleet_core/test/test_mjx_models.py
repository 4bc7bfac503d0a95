"""The MJCF, as plain MuJoCo reads it, and what is refused. Nothing here compiles a program."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from body_scenes import add, box, collision, link, sdf, write_floor
from dynamic_scenes import crate, dynamic
from handling_scenes import at
from mjx_scenes import NEEDS_MJX, TONGS, mesh_file, world

from pybullet_fleet_core import Pose, SimObject
from pybullet_fleet_core._backends.dynamics.skeleton import link_frame, skeleton_of
from pybullet_fleet_core._backends.dynamics.specs import Spec
from pybullet_fleet_core._backends.mjx.mjcf import Mjcf
from pybullet_fleet_core._backends.mjx.shapes import PLANE
from pybullet_fleet_core.errors import UnsupportedError
from pybullet_fleet_core.geometry import quat_rotate_vector, quat_to_matrix

pytestmark = NEEDS_MJX

ODD = sdf(
    link(
        "body",
        collision("<capsule><radius>0.1</radius><length>0.4</length></capsule>", "0.1 0 0 0.3 0.2 0"),
        collision("<cylinder><radius>0.2</radius><length>0.1</length></cylinder>", "0 0.3 0 1 0 0.5"),
        box("0.1 0.2 0.3", "0 0 0.4"),
        mass=3,
        inertial="<pose>0.1 0 0.1 0 0 0</pose>"
        "<inertia><ixx>.1</ixx><iyy>.12</iyy><izz>.15</izz><ixy>.02</ixy></inertia>",
    )
)
MODELS = ["physics_robot", "arm", "physics_manipulator", "mobile_manipulator", "rack_lifter", TONGS, ODD]


@pytest.fixture(params=MODELS, ids=[*MODELS[:5], "tongs", "odd"])
def posed(request):
    """An object with its joints at random, its description, and the same in MuJoCo."""
    mujoco, sim = pytest.importorskip("mujoco"), world()
    thing, random = add(sim, request.param, z=0, dynamic=False), np.random.default_rng(1)
    model = sim._engine.state.model_of(thing._row)
    free = [joint for joint in model.movable_joints if not joint.mimic]
    thing.set_joint_positions({each.name: random.uniform(max(each.lower, -3), min(each.upper, 3)) for each in free})
    text = Mjcf([Spec(0, 0, model, True, model.mass, -1.0, 0)], [PLANE]).text(8)
    data = mujoco.MjData(compiled := mujoco.MjModel.from_xml_string(text))
    for number, position in enumerate(thing.joint_positions.values(), start=1):
        data.joint(f"0.{number}").qpos = position
    mujoco.mj_forward(compiled, data)
    return thing, model, compiled, data


def test_mujoco_puts_each_link_and_shape_where_we_do(posed):
    thing, model, compiled, data = posed
    skeleton = skeleton_of(model)
    for number, (name, ours) in enumerate(thing.link_poses.items()):
        body = data.body(f"0.{(segment := skeleton.segment_of[number])}")
        theirs = Pose(body.xpos, np.roll(body.xquat, -1)) * link_frame(model, number, skeleton.segments[segment].origin)
        assert theirs.position == pytest.approx(ours.position, abs=1e-9), name
        assert quat_to_matrix(theirs.orientation) == pytest.approx(quat_to_matrix(ours.orientation), abs=1e-9), name
    for shape in thing.shapes:
        (radius, _, half), frame = np.divide(shape.size, 2), quat_to_matrix(shape.pose.orientation).ravel()
        sizes = {"sphere": (radius, 0, 0), "cylinder": (radius, half, 0), "capsule": (radius, half - radius, 0)}
        ours = [*shape.pose.position, *frame, *sizes.get(shape.kind, np.divide(shape.size, 2))]
        assert np.abs(np.hstack([data.geom_xpos, data.geom_xmat, compiled.geom_size]) - ours).max(axis=1).min() < 1e-9
    assert np.abs(data.efc_pos[: compiled.neq]).max(initial=0) < 1e-12


def test_mujoco_has_the_mass_the_centre_and_the_inertia_of_the_links(posed):
    thing, model, compiled, data = posed

    def about_origin(mass, centre, turn, inertia):
        return turn @ inertia @ turn.T + mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))

    moment, inertia = np.zeros(3), np.zeros((3, 3))
    for each, pose in zip(model.links, thing.link_poses.values(), strict=True):
        centre = pose.position + quat_rotate_vector(pose.orientation, each.centre)
        xx, yy, zz, xy, xz, yz = each.inertia or [0] * 6
        tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        moment += each.mass * centre
        inertia += about_origin(each.mass, centre, quat_to_matrix(pose.orientation), tensor)
    assert compiled.body_mass.sum() == pytest.approx(model.mass)
    assert compiled.body_mass @ data.xipos == pytest.approx(moment, abs=1e-9)
    parts = compiled.body_mass, data.xipos, data.ximat.reshape(-1, 3, 3), map(np.diag, compiled.body_inertia)
    assert sum(map(about_origin, *parts)) == pytest.approx(inertia, abs=1e-9)


def refused(sim, call, words):
    before = sim.state_hash()
    with pytest.raises(UnsupportedError, match=words):
        call()
    assert sim.state_hash() == before


@pytest.mark.parametrize("fault", ["ellipsoid", "concave", "flat", "300 corners"])
def test_a_shape_that_mjx_lacks_is_refused_by_name_whether_it_or_the_dynamic_body_comes_first(fault, tmp_path):
    points = np.random.default_rng(0).normal(size=(300, 3))
    shape = {
        "ellipsoid": lambda: "ellipsoid",
        "concave": partial(write_floor, tmp_path / "bowl.obj", 4, walls=1.0),
        "flat": partial(write_floor, tmp_path / "floor.obj", 1),
        "300 corners": partial(mesh_file, tmp_path / "ball.obj", points / np.linalg.norm(points, axis=1)[:, None]),
    }[fault]()
    size = {"size": (1, 2, 3)} if fault == "ellipsoid" else {}
    odd, kinematic = (sim := world()).add_object(shape, at(9), name="odd", **size), dynamic(sim, dynamic=False)
    sim.step()
    refused(sim, lambda: crate(sim, 0), f"'odd' cannot be among dynamic bodies.*{fault}")
    refused(sim, lambda: setattr(kinematic, "dynamic", True), f"'odd'.*{fault}")
    odd.collision_mode = "disabled"
    kinematic.dynamic = True
    refused(sim, lambda: setattr(odd, "collision_mode", "static"), f"'odd'.*{fault}")
    refused(sim, lambda: sim.add_object(shape, at(5), **size), fault)
    if fault != "concave":
        refused(sim, lambda: sim.add_object(shape, at(5), dynamic=True, **size), f"cannot be dynamic.*{fault}")


def test_a_building_of_meshes_and_a_dynamic_plane_are_refused_and_a_convex_mesh_is_not(tmp_path):
    crate(sim := world(), 0)
    refused(sim, lambda: SimObject.from_sdf("warehouse", sim), "concave")
    plane = sdf(link("sheet", collision("<plane><normal>0 0 1</normal><size>1 1</size></plane>")))
    refused(sim, lambda: add(sim, plane), "'sheet' has a plane")
    rock = sim.add_object(mesh_file(tmp_path / "rock.obj", np.random.default_rng(0).normal(size=(20, 3))), at(9))
    assert rock.collision_mode == "static"


def test_settings_that_mjx_lacks_are_refused_by_name(tmp_path):
    sim, path = world(), tmp_path / "threads.world"
    solver = "<ode><solver><island_threads>3</island_threads></solver></ode>"
    path.write_text(
        f"<sdf version='1.6'><world name='w'><physics name='many' type='ode'>{solver}</physics></world></sdf>"
    )
    refused(sim, lambda: sim.physics.use_profile(island_threads=2), "island_threads=2.*physics='mjx'")
    refused(sim, lambda: SimObject.from_sdf(path, sim), "island_threads=3.*'many'")
    refused(sim, lambda: setattr(sim.physics, "collision_method", "closest_points"), "closest_points.*physics='mjx'")
    refused(sim, sim.physics.show_window, "window.*physics='mjx'")


def test_nothing_heavy_is_imported_before_a_dynamic_body_steps_and_then_nothing_is_printed():
    code = """if True:
        import sys
        from pybullet_fleet_core import Pose, Simulation
        from pybullet_fleet_core._backends.mjx import import_mjx
        sim = Simulation(physics="mjx")
        sim.spawn("cube", [Pose()])
        sim.step()
        assert not {"jax", "mujoco", "pybullet"} & set(sys.modules)
        import_mjx()
    """
    assert not subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
