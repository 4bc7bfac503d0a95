"""Inertias, frictions, motors and wheels, against yourdfpy, PyBullet, trimesh and mechanics."""

import io
import math
import warnings
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from pybullet_fleet_core import FleetWarning, Pose, Simulation, resolve_urdf
from pybullet_fleet_core._models import load_model
from pybullet_fleet_core._models.inertials import MOMENTS, tensor_of
from pybullet_fleet_core._models.wheels import wheels_of
from pybullet_fleet_core._state.model_store import digest_of

pytestmark = pytest.mark.filterwarnings("error::pybullet_fleet_core.errors.FleetWarning")

BALL = "<geometry><sphere radius='0.1'/></geometry>"
SDF_BALL = "<geometry><sphere><radius>0.1</radius></sphere></geometry>"


def urdf(link, more=""):
    return load_model(f"<robot name='r'><link name='a'>{link}</link>{more}</robot>")


def sdf(link, more=""):
    return load_model(f"<sdf version='1.11'><model name='m'><link name='a'>{link}</link>{more}</model></sdf>")


def words(values):
    return " ".join(map(str, values))


def inertials(moments, xyz=(0, 0, 0), rpy=(0, 0, 0), mass=2):
    """The same in URDF and in SDF."""
    pairs = list(zip(MOMENTS, moments, strict=True))
    keys, tags = words(f"{key}='{n}'" for key, n in pairs), words(f"<{key}>{n}</{key}>" for key, n in pairs)
    return (
        f"<inertial><origin xyz='{words(xyz)}' rpy='{words(rpy)}'/><mass value='{mass}'/><inertia {keys}/></inertial>",
        f"<inertial><pose>{words([*xyz, *rpy])}</pose><mass>{mass}</mass><inertia>{tags}</inertia></inertial>",
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_turned_inertia_is_read_as_yourdfpy_reads_it(seed):
    yourdfpy = pytest.importorskip("yourdfpy")
    random = np.random.default_rng(seed)
    texts = inertials([*random.uniform(2, 3, 3), *random.uniform(-0.1, 0.1, 3)], *random.uniform(-2, 2, (2, 3)))
    file = io.BytesIO(f"<robot name='r'><link name='a'>{texts[0]}</link></robot>".encode())
    theirs = yourdfpy.URDF.load(file, build_scene_graph=False, load_meshes=False, mesh_dir="").link_map["a"].inertial
    turn = theirs.origin[:3, :3]
    for (link,) in (urdf(texts[0]).links, sdf(texts[1]).links):
        np.testing.assert_allclose(link.centre, theirs.origin[:3, 3])
        np.testing.assert_allclose(tensor_of(link.inertia), turn @ theirs.inertia @ turn.T, atol=1e-12)


@pytest.mark.parametrize("name", ["kuka_iiwa", "physics_manipulator"])
def test_links_and_joints_have_the_dynamics_that_pybullet_reads(name):
    bullet = pytest.importorskip("pybullet")
    model, client = load_model(name), bullet.connect(bullet.DIRECT)
    try:
        body = bullet.loadURDF(str(resolve_urdf(name)), flags=bullet.URDF_USE_INERTIA_FROM_FILE, physicsClientId=client)
        rows = range(bullet.getNumJoints(body, client))
        theirs = [(bullet.getJointInfo(body, at, client), bullet.getDynamicsInfo(body, at, client)) for at in rows]
    finally:
        bullet.disconnect(client)
    theirs = {info[1].decode(): (info, dynamics) for info, dynamics in theirs}
    assert len(model.movable_joints) >= 6
    for joint in model.movable_joints:
        link, (info, (mass, _, moments, centre, axes, *_)) = model.links[joint.child], theirs[joint.name]
        assert (joint.damping, joint.friction, joint.effort) == pytest.approx((info[6], info[7], info[10]))
        assert (link.mass, *link.centre) == pytest.approx((mass, *centre))
        turn = Rotation.from_quat(axes).as_matrix()
        np.testing.assert_allclose(tensor_of(link.inertia), turn * moments @ turn.T, atol=1e-8)


@pytest.mark.parametrize(
    "given",
    [
        {"moments": [0] * 6},
        {"moments": [-1, 1, 1, 0, 0, 0]},
        {"moments": [1, 1, 3, 0, 0, 0]},
        {"moments": [1, 1, 1, 2, 0, 0]},
        {"moments": ["inf", 1, 1, 0, 0, 0]},
        {"moments": ["${ixx}", 1, 1, 0, 0, 0]},
        {"moments": [1, 1, 1, 0, 0, 0], "xyz": ("0,1", 0, 0)},
        {"moments": [1, 1, 1, 0, 0, 0], "mass": 0},
    ],
)
def test_an_inertia_that_no_body_has_loads_as_not_given(given):
    in_urdf, in_sdf = inertials(**given)
    assert (urdf(in_urdf).links[0].inertia, sdf(in_sdf).links[0].inertia) == (None, None)


def test_doubled_and_misspelt_dynamics_give_no_warning():
    origins = "<origin xyz='1 0 0' ryp='0 0 1'/><origin xyz='2 0 0'/>"
    assert urdf(f"<inertial>{origins}<mass value='1'/></inertial><inertial/>").links[0].centre == (1, 0, 0)
    poses = "<pose degres='true'>1 0 0 0 0 0</pose><pose>2 0 0 0 0 0</pose>"
    assert sdf(f"<inertial>{poses}<mass>1</mass></inertial>").links[0].centre == (1, 0, 0)


def test_moments_that_sdf_leaves_out_have_its_defaults():
    (link,) = sdf("<inertial><mass>3</mass><inertia><izz>1.5</izz></inertia></inertial>").links
    assert link.inertia == (1, 1, 1.5, 0, 0, 0)
    assert (sdf("").mass, sdf("").links[0].inertia) == (0, None)


def collision(geometry, pose="0 0 0 0 0 0", more=""):
    return f"<collision name='c'><pose>{pose}</pose>{more}<geometry>{geometry}</geometry></collision>"


@pytest.mark.parametrize(
    ("geometry", "solid"),
    [
        ("<box><size>1 2 3</size></box>", lambda: trimesh.creation.box((1, 2, 3))),
        (
            "<cylinder><radius>1</radius><length>3</length></cylinder>",
            lambda: trimesh.creation.cylinder(1, 3, sections=128),
        ),
        (
            "<capsule><radius>1</radius><length>3</length></capsule>",
            lambda: trimesh.creation.capsule(3, 1, count=(64, 64)),
        ),
        ("<ellipsoid><radii>1 2 3</radii></ellipsoid>", lambda: trimesh.creation.icosphere(4).apply_scale((1, 2, 3))),
        (
            "<polyline><point>0 0</point><point>2 0</point><point>0 1</point><height>3</height></polyline>",
            lambda: trimesh.convex.convex_hull([(x, y, z) for x, y in ((0, 0), (2, 0), (0, 1)) for z in (0, 3)]),
        ),
    ],
)
def test_an_automatic_inertia_is_that_of_the_solid_shape(geometry, solid):
    (link,) = sdf("<inertial auto='true'/>" + collision(geometry, "1 2 3 0.4 0.5 0.6")).links
    mesh = solid().apply_transform(trimesh.transformations.euler_matrix(0.4, 0.5, 0.6)).apply_translation((1, 2, 3))
    mesh.density = 1000
    assert (link.mass, *link.centre) == pytest.approx((mesh.mass, *mesh.center_mass), rel=0.01)
    np.testing.assert_allclose(tensor_of(link.inertia), mesh.moment_inertia, atol=0.01 * mesh.moment_inertia.max())


@pytest.mark.parametrize(("mass", "scale"), [("", 1), ("<mass>8</mass>", 2)])
def test_densities_share_out_an_automatic_mass(mass, scale):
    cube = "<box><size>1 1 1</size></box>"
    shapes = collision(cube) + collision(cube, "4 0 0 0 0 0", "<density>3</density>")
    (link,) = sdf(f"<inertial auto='true'>{mass}<density>1</density></inertial>{shapes}").links
    # 1 kg at 3 m from the centre, and 3 kg at 1 m.
    assert (link.mass, *link.centre) == pytest.approx((4 * scale, 3, 0, 0))
    assert link.inertia == pytest.approx(np.multiply(scale, (4 / 6, 4 / 6 + 12, 4 / 6 + 12, 0, 0, 0)))


def test_a_nested_model_keeps_its_inertia_in_its_own_links_axes():
    inner = f"<link name='b'>{inertials([2, 3, 4, 0, 0, 0], (1, 0, 0))[1]}</link>"
    link = sdf("", f"<model name='n'><pose>0 0 1 0 0 {math.pi / 2}</pose>{inner}</model>").links[1]
    assert link.inertia == (2, 3, 4, 0, 0, 0)
    assert (link.pose * Pose(link.centre)).position == pytest.approx((0, 1, 1))


def contact(value):
    return f"<contact><lateral_friction value='{value}'/></contact>"


@pytest.mark.parametrize(
    ("own", "of_link", "gazebo", "friction"),
    [
        ("", "", "", None),
        ("", "", "<mu1>0.3</mu1><mu2>0.9</mu2>", 0.3),
        ("", "", "<mu1 value='0'/>", 0),
        ("", "", "<mu>0.4</mu>", 0.4),
        ("", "", "<collision><surface><friction><ode><mu>0.2</mu></ode></friction></surface></collision>", 0.2),
        ("", contact(0.7), "<mu1>0.3</mu1>", 0.7),
        (contact(0), contact(0.7), "", 0),
        ("", contact(-1), "<mu1>high</mu1>", None),
    ],
)
def test_a_urdf_gives_friction_in_pybullets_way_or_gazebos(own, of_link, gazebo, friction):
    more = f"<gazebo reference='a'>{gazebo}</gazebo><gazebo reference='a'/><gazebo reference='z'><mu>5</mu></gazebo>"
    assert urdf(f"{of_link}<collision>{BALL}{own}</collision>", more).links[0].shapes[0].friction == friction


def test_each_sdf_collision_has_its_own_friction():
    bullet = "<bullet><friction>0.6</friction></bullet>"
    surfaces = ("", f"{bullet}<ode><mu>0</mu></ode>", bullet, "<ode><mu>-1</mu></ode>", "<ode><mu>nan</mu></ode>")
    shapes = (f"<collision>{SDF_BALL}<surface><friction>{each}</friction></surface></collision>" for each in surfaces)
    assert [shape.friction for shape in sdf(words(shapes)).links[0].shapes] == [None, 0, 0.6, None, None]


@pytest.mark.parametrize(
    ("given", "read"),
    [((7, 0.5, 0.25), (7, 0.5, 0.25)), ((-1, -1, "x"), (math.inf, 0, 0)), ((0, 0, 0), (math.inf, 0, 0))],
)
def test_a_joint_has_its_effort_damping_and_friction(given, read):
    keys = "<limit effort='{}'/><dynamics damping='{}' friction='{}'/>".format(*given)
    tags = "<limit><effort>{}</effort></limit><dynamics><damping>{}</damping><friction>{}</friction></dynamics>"
    start = "<link name='b'/><joint name='j' type='continuous'>"
    for model in (
        urdf("", f"{start}<parent link='a'/><child link='b'/>{keys}</joint>"),
        sdf("", f"{start}<parent>a</parent><child>b</child><axis>{tags.format(*given)}</axis></joint>"),
    ):
        assert [(joint.effort, joint.damping, joint.friction) for joint in model.joints] == [read]


def part(name, xyz, shape=BALL, axis="0 1 0", parent="a", kind="continuous"):
    return f"""<link name='{name}'>{shape and f"<collision>{shape}</collision>"}</link>
        <joint name='{name}' type='{kind}'><parent link='{parent}'/><child link='{name}'/><origin xyz='{xyz}'/>
        <axis xyz='{axis}'/><limit lower='-1' upper='1'/></joint>"""


LEFT, RIGHT = part("left", "0 0.2 0.1"), part("right", "0 -0.2 0.1", axis="0 -1 0")


@pytest.mark.parametrize(
    "other",
    [
        "",
        part("fork", "0.3 0.1 0.1", "", "0 0 1") + part("caster", "-0.02 0 0", parent="fork"),
        part("steering", "0.3 0.1 0.1", "", "0 0 1", kind="revolute") + part("front", "0 0 0", parent="steering"),
        part("roller", "0.3 0.1 0.4"),
        part("flap", "0.3 0.1 0.1", kind="revolute"),
        part("paddle", "0.3 0.1 0.1", "<geometry><box size='0.2 0.2 0.2'/></geometry>"),
        part("low_caster", "0.8 0 0.08", kind="fixed"),
    ],
)
def test_only_wheels_that_roll_the_robot_are_driven(other):
    assert wheels_of(urdf("", LEFT + RIGHT + other)) == ((0, 1, 0.1, 0.2, 1), (1, 2, 0.1, -0.2, -1))


def test_a_tyre_may_be_welded_to_its_hub():
    hub = part("hub", "0 -0.2 0.1", "") + part("tyre", "0 -0.05 0", parent="hub", kind="fixed")
    assert wheels_of(urdf("", LEFT + hub))[1] == (1, 2, 0.1, -0.25, 1)


def test_wheels_on_one_side_or_in_the_air_drive_nothing():
    assert wheels_of(urdf("", LEFT + part("second", "0.5 0.2 0.1"))) == ()
    casters = part("front", "0.3 0 0.098", kind="fixed") + part("back", "-0.3 0 0.098", kind="fixed")
    assert wheels_of(urdf("", LEFT + RIGHT + casters)) == ()


def measures(model):
    return [(round(wheel.radius, 3), round(wheel.offset, 3)) for wheel in wheels_of(model)]


def test_the_wheels_of_pybullets_robots_are_found():
    pytest.importorskip("pybullet_data")
    with pytest.warns(FleetWarning, match="optenv"):
        husky = load_model("husky")
    assert measures(husky) == [(0.178, 0.285), (0.178, -0.285)] * 2
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FleetWarning)
        racecar = load_model("racecar")
    assert [racecar.links[wheel.link].name for wheel in wheels_of(racecar)] == ["left_rear_wheel", "right_rear_wheel"]
    assert wheels_of(load_model("r2d2")) == ()


@pytest.mark.parametrize(
    ("name", "wheels"),
    [
        ("TinyRobot", [(0.1, 0.163), (0.1, -0.163)]),
        ("CleanerBotA", [(0.1, 0.26), (0.1, -0.26)]),
        ("CleanerBotE", [(0.09, 0.2), (0.09, -0.2)]),
        ("DeliveryRobot", []),
    ],
)
def test_the_wheels_and_casters_of_open_rmfs_robots_are_found(shared, name, wheels):
    model = load_model(name, [shared / "rmf/models"])
    assert measures(model) == wheels
    assert 0 in [shape.friction for link in model.links for shape in link.shapes]


def test_the_models_of_an_older_snapshot_keep_their_hashes():
    data = (Path(__file__).parent / "data" / "format_3.snapshot").read_bytes()
    systems = {"planner": lambda request, state: None}
    sim = Simulation.from_snapshot(data, systems=systems)
    digests = [digest_of(model) for model in sim._engine.state.models.values()]
    assert digests
    assert all(digest.encode() in data for digest in digests)
    assert Simulation.from_snapshot(sim.snapshot(), systems=systems).state_hash() == sim.state_hash()


def test_models_that_differ_only_in_their_dynamics_stay_apart():
    links = (f"{extra}<collision>{BALL}</collision>" for extra in ("", contact(0), contact(0.5)))
    sim = Simulation()
    for at, link in enumerate(links):
        sim.add_objects(f"<robot name='r'><link name='a'>{link}</link></robot>", [Pose((at, 0, 0))], names=[f"o{at}"])
    copy = Simulation.from_snapshot(sim.snapshot())
    assert [copy[f"o{at}"].shapes[0].friction for at in range(3)] == [None, 0, 0.5]
