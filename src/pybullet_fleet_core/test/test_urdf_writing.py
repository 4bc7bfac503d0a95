"""The URDF that is written of a model, as yourdfpy, PyBullet and trimesh read it."""

import math
import pickle
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_core._models import load_model
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.geometry import quat_to_matrix
from pybullet_fleet_core.ros_format import describe

BOX = "<geometry><box><size>1 2 3</size></box></geometry>"
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def sdf(body):
    return f"<sdf version='1.9'><model name='m'>{body}</model></sdf>"


def spawn(model, **options):
    return Simulation().spawn(model, [Pose()], collision_mode="disabled", **options)[0]


def written(robot, folder):
    return ElementTree.fromstring(describe(robot).urdf(folder))


def file_of(mesh):
    assert mesh.get("filename").startswith("file:///")
    return Path(unquote(mesh.get("filename").removeprefix("file://")))


def random_sdf(random):
    """Several roots, joints to the world, links that turn about another point than their origin, and odd names."""

    def numbers(count):
        return " ".join(map(str, random.uniform(-2, 2, count)))

    names = random.permutation(
        ["base_link", "odom", "my link", "my_link", "3", "a", "a_pivot", "b", "c", "d", "é&amp;"]
    )
    body = "".join(f"<link name='{name}'><pose>{numbers(6)}</pose></link>" for name in names)
    for row, name in enumerate(names):
        if random.random() < 0.8:
            kind = random.choice(["fixed", "revolute", "continuous", "prismatic"])
            limit = random.choice(["", "<lower>-3</lower>", "<lower>-3</lower><upper>3</upper>"])
            body += f"""<joint name='{name}_joint' type='{kind}'><pose>{numbers(6) * random.integers(2)}</pose>
                <parent>{random.choice(["world", *names[:row]])}</parent><child>{name}</child>
                <axis><xyz>{numbers(3)}</xyz><limit>{limit}</limit></axis></joint>"""
    return sdf(body)


def poses_by_yourdfpy(file, values):
    oracle = pytest.importorskip("yourdfpy").URDF.load(str(file), load_meshes=False)
    assert oracle.base_link == "base_link"
    oracle.update_cfg({name: value for name, value in values.items() if name in oracle.actuated_joint_names})
    return {name: oracle.get_transform(name, "base_link")[:3] for name in oracle.link_map}


def poses_by_pybullet(file, values):
    bullet = pytest.importorskip("pybullet")
    client = {"physicsClientId": bullet.connect(bullet.DIRECT)}
    try:
        body = bullet.loadURDF(str(file), flags=bullet.URDF_IGNORE_VISUAL_SHAPES, **client)
        joints = [bullet.getJointInfo(body, index, **client) for index in range(bullet.getNumJoints(body, **client))]
        for joint in joints:
            if joint[2] != bullet.JOINT_FIXED:
                bullet.resetJointState(body, joint[0], values[joint[1].decode()], **client)
        poses = {"base_link": np.eye(4)[:3]}
        for joint in joints:
            position, quat = bullet.getLinkState(body, joint[0], computeForwardKinematics=True, **client)[4:6]
            poses[joint[12].decode()] = np.column_stack([quat_to_matrix(quat), position])
        return poses
    finally:
        bullet.disconnect(**client)


def assert_same_links(robot, oracle, folder, random):
    description, file = describe(robot), folder / "robot.urdf"
    file.write_text(description.urdf(folder), encoding="utf-8")
    for joint in ElementTree.parse(file).iterfind("joint"):
        if joint.get("type") != "fixed" and joint.find("mimic") is None:
            limit = {} if joint.find("limit") is None else joint.find("limit").attrib
            ends = np.clip([float(limit.get("lower", -3)), float(limit.get("upper", 3))], -3, 3)
            robot.set_joint_positions({joint.get("name"): random.uniform(*ends)})
    poses = oracle(file, robot.joint_positions)
    assert poses.keys() == {"base_link", *(frame.name for frame in description.frames)}
    assert len(set(description.links.values())) == len(robot.link_poses)
    for link, pose in robot.link_poses.items():
        expected = np.column_stack([quat_to_matrix(pose.orientation), pose.position])
        np.testing.assert_allclose(poses[description.links[link]], expected, atol=1e-5, err_msg=link)


@pytest.fixture(params=[poses_by_yourdfpy, poses_by_pybullet])
def oracle(request):
    return request.param


@pytest.mark.parametrize("seed", range(8))
def test_any_sdf_tree_has_the_same_link_poses_as_urdf(oracle, tmp_path, seed):
    random = np.random.default_rng(seed)
    assert_same_links(spawn(random_sdf(random)), oracle, tmp_path, random)


@pytest.mark.parametrize("name", ["cube", "diff_robot", "omni_robot", "mobile_manipulator", "physics_manipulator"])
def test_the_built_in_robots_have_the_same_link_poses_as_urdf(oracle, tmp_path, name):
    assert_same_links(spawn(name), oracle, tmp_path, np.random.default_rng(0))


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.errors.FleetWarning")
@pytest.mark.parametrize("name", ["TinyRobot", "DeliveryRobot", "Caddy"])
def test_open_rmf_s_robots_have_the_same_link_poses_and_only_meshes_that_exist(shared, tmp_path, name):
    robot = spawn(name, resource_paths=[shared / "rmf" / "models"])
    assert_same_links(robot, poses_by_yourdfpy, tmp_path, np.random.default_rng(0))
    urdf = written(robot, tmp_path)
    assert urdf.find("link/visual") is not None
    assert all(file_of(mesh).is_file() for mesh in urdf.iter("mesh"))


@pytest.mark.parametrize(("height", "frame"), [(0.1, "base_link_2"), (0, "base_link")])
def test_the_root_is_base_link_and_a_link_of_that_name_elsewhere_is_renamed(oracle, tmp_path, height, frame):
    robot = spawn(f"""<robot name="r"><link name="base_footprint"/><link name="base_link"/><link name="wheel"/>
        <joint name="base" type="fixed"><parent link="base_footprint"/><child link="base_link"/>
        <origin xyz="0 0 {height}"/></joint>
        <joint name="axle" type="continuous"><parent link="base_link"/><child link="wheel"/></joint></robot>""")
    assert describe(robot).links == {"base_footprint": "base_footprint", "base_link": frame, "wheel": "wheel"}
    assert_same_links(robot, oracle, tmp_path, np.random.default_rng(0))


def test_limits_mimics_and_masses_are_written_as_the_file_gives_them(tmp_path):
    body = """<link name='base'><inertial><pose>0 0 0.5 0 0 0</pose><mass>3</mass>
        <inertia><ixx>2</ixx><iyy>3</iyy><izz>4</izz><ixy>0.1</ixy></inertia></inertial></link>
        <link name='a'/><link name='b'/>
        <joint name='lead' type='prismatic'><parent>base</parent><child>a</child><axis><xyz>1 0 0</xyz>
        <limit><lower>-1</lower><upper>2</upper><effort>5</effort><velocity>0.5</velocity></limit></axis></joint>
        <joint name='follow' type='revolute'><parent>base</parent><child>b</child><axis><xyz>0 0 1</xyz>
        <mimic joint='lead'><multiplier>2</multiplier><offset>0.25</offset></mimic></axis></joint>"""
    urdf = written(spawn(sdf(body)), tmp_path)
    lead, follow = urdf.find("joint[@name='lead']"), urdf.find("joint[@name='follow']")
    assert lead.find("limit").attrib == {"lower": "-1", "upper": "2", "effort": "5", "velocity": "0.5"}
    assert follow.get("type") == "continuous"
    assert follow.find("mimic").attrib == {"joint": "lead", "multiplier": "2", "offset": "0.25"}
    origin, mass, inertia = urdf.find("link[@name='base']/inertial")
    assert (origin.get("xyz"), mass.get("value")) == ("0 0 0.5", "3")
    assert inertia.attrib == {"ixx": "2", "iyy": "3", "izz": "4", "ixy": "0.1", "ixz": "0", "iyz": "0"}


@pytest.mark.parametrize(
    ("shape", "extents", "volume"),
    [
        ("<capsule><radius>0.5</radius><length>2</length></capsule>", (1, 1, 3), math.pi * (0.5 + 1 / 3)),
        ("<ellipsoid><radii>1 2 3</radii></ellipsoid>", (2, 4, 6), 8 * math.pi),
        ("<cone><radius>1</radius><length>3</length></cone>", (2, 2, 3), math.pi),
    ],
)
def test_a_link_without_visuals_is_drawn_as_its_collision_shapes(tmp_path, shape, extents, volume):
    yourdfpy = pytest.importorskip("yourdfpy")
    collision = f"<collision name='c'><pose>5 0 0 0 0 0</pose><geometry>{shape}</geometry></collision>"
    (tmp_path / "r.urdf").write_text(describe(spawn(sdf(f"<link name='a'>{collision}</link>"))).urdf(tmp_path / "new"))
    scene = yourdfpy.URDF.load(
        str(tmp_path / "r.urdf"), filename_handler=lambda fname: unquote(fname.removeprefix("file://"))
    ).scene
    np.testing.assert_allclose(scene.extents, extents, rtol=0.02)
    np.testing.assert_allclose(scene.bounds.mean(axis=0), (5, 0, 0), atol=0.02)
    # The caps of a capsule are whole spheres.
    assert sum(part.volume for part in scene.dump()) == pytest.approx(volume, rel=0.05)


@pytest.fixture
def cart(tmp_path):
    """Makes a model in a folder with a space in its name, whose link has the given visual."""
    folder = tmp_path / "my models" / "cart"
    folder.mkdir(parents=True)
    (folder / "shell.obj").write_text(TETRAHEDRON)

    def make(visual):
        link = f"<link name='a'><pose>1 0 0 0 0 0</pose><collision name='c'>{BOX}</collision>{visual}</link>"
        (folder / "model.sdf").write_text(sdf(link))
        return folder

    return make


def mesh_visual(uri="model://cart/shell.obj", more=""):
    geometry = f"<geometry><mesh><uri>{uri}</uri><scale>1 2 3</scale>{more}</mesh></geometry>"
    return f"<visual name='v'><pose relative_to='__model__'>0 0 2 0 0 0</pose>{geometry}</visual>"


def test_a_visual_mesh_is_named_by_its_whole_path_and_is_still_there_after_a_restore(cart, tmp_path):
    folder, sim = cart(mesh_visual()), Simulation()
    (robot,) = sim.spawn(folder, [Pose()], names=["r"])
    (visual,) = written(robot, tmp_path).iter("visual")
    assert file_of(visual.find("geometry/mesh")) == folder / "shell.obj"
    assert (visual.find("origin").get("xyz"), visual.find("geometry/mesh").get("scale")) == ("-1 0 2", "1 2 3")
    saved = sim.snapshot()
    robot.remove()
    sim.restore(saved)
    assert written(sim["r"], tmp_path).find("link/visual/geometry/mesh") is not None


def test_a_mesh_of_an_installed_package_keeps_its_package_uri(cart, tmp_path, monkeypatch):
    for file in ("ament_index/resource_index/packages/carts", "carts/meshes/shell.obj"):
        (path := tmp_path / "prefix" / "share" / file).parent.mkdir(parents=True)
        path.write_text(TETRAHEDRON)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "prefix"))
    urdf = written(spawn(cart(mesh_visual("model://carts/meshes/shell.obj"))), tmp_path)
    assert urdf.find("link/visual/geometry/mesh").get("filename") == "package://carts/meshes/shell.obj"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "visual",
    [
        mesh_visual("model://cart/absent.obj"),
        mesh_visual(more="<submesh><name>wheel</name></submesh>"),
        mesh_visual().replace("0 0 2", "0,0,2"),
        "<visual name='v'/>",
    ],
    ids=["missing", "submesh", "bad pose", "empty"],
)
def test_a_visual_that_urdf_cannot_show_gives_way_to_the_collision_shapes(cart, tmp_path, visual):
    (shown,) = written(spawn(cart(visual)), tmp_path).iterfind("link/visual/geometry/*")
    assert (shown.tag, shown.get("size")) == ("box", "1 2 3")


def test_an_untrusted_model_cannot_name_a_visual_outside_the_resource_paths(cart, tmp_path):
    text = (cart(mesh_visual(f"file://{tmp_path}/my models/cart/shell.obj")) / "model.sdf").read_text()
    assert written(spawn(text), tmp_path).find(".//mesh") is not None
    assert written(spawn(text, trusted=False), tmp_path).find(".//mesh") is None


def test_visuals_are_in_no_state_hash_and_are_not_sent_to_physics_workers(cart):
    hashes = set()
    for visual in ("", mesh_visual()):
        sim = Simulation()
        sim.spawn(cart(visual), [Pose()])
        hashes.add(sim.state_hash())
    assert len(hashes) == 1
    (link,) = load_model(cart(mesh_visual())).links
    assert (len(link.visuals()), pickle.loads(pickle.dumps(link)).visuals()) == (1, ())


def test_a_mesh_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    egg = "<geometry><ellipsoid><radii>1 2 3</radii></ellipsoid></geometry>"
    robot = spawn(sdf(f"<link name='a'><collision name='c'>{egg}</collision></link>"))
    with pytest.raises(InvalidValueError, match="taken"):
        describe(robot).urdf(tmp_path / "taken")
