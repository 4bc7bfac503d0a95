"""URDF, against PyBullet and yourdfpy."""

import math
from pathlib import Path

import numpy as np
import pytest

from pybullet_fleet_core import Pose, SimObject, Simulation
from pybullet_fleet_core._models import load_model, load_world
from pybullet_fleet_core._models.kinematics import follow_mimics, link_poses
from pybullet_fleet_core.errors import FleetWarning, ModelError
from pybullet_fleet_core.geometry import quat_to_matrix

LINKS = "<link name='a'/><link name='b'/><link name='c'/><link name='d'/>"
MACRO = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="r" value="0.25"/>
<link name="a"><collision><geometry><sphere radius="${2 * r}"/></geometry></collision></link></robot>"""


def robot(body):
    return f"<robot name='r'>{body}</robot>"


def joint(child, body="", kind="continuous", parent="a"):
    return f"<joint name='{child}' type='{kind}'><parent link='{parent}'/><child link='{child}'/>{body}</joint>"


def random_robot(random):
    def numbers():
        return " ".join(map(str, random.uniform(-2, 2, 3)))

    elements = [f"<link name='l{row}'/>" for row in range(12)]
    for row in range(1, 12):
        axis = random.normal(size=3)
        body = f"""<origin xyz='{numbers()}' rpy='{numbers()}'/><limit lower='-3' upper='3' effort='1' velocity='1'/>
            <axis xyz='{" ".join(map(str, axis / np.linalg.norm(axis)))}'/>"""
        kind = random.choice(["fixed", "revolute", "continuous", "prismatic"])
        elements.append(joint(f"l{row}", body, kind, f"l{random.integers(row)}"))
    return robot("".join(random.permutation(elements)))


@pytest.mark.parametrize("seed", range(10))
def test_random_trees_in_any_order_agree_with_yourdfpy(tmp_path, seed):
    yourdfpy = pytest.importorskip("yourdfpy")
    random = np.random.default_rng(seed)
    (tmp_path / "r.urdf").write_text(random_robot(random))
    model, oracle = load_model(tmp_path / "r.urdf"), yourdfpy.URDF.load(str(tmp_path / "r.urdf"), load_meshes=False)
    values = random.uniform(-3, 3, (1, len(model.movable_joints)))
    oracle.update_cfg({each.name: value for each, value in zip(model.movable_joints, values[0], strict=True)})
    (positions,), (orientations,) = link_poses(model, values)
    expected = np.array([oracle.get_transform(link.name, "l0") for link in model.links])
    np.testing.assert_allclose(positions, expected[:, :3, 3], atol=1e-9)
    np.testing.assert_allclose(quat_to_matrix(orientations), expected[:, :3, :3], atol=1e-9)


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.errors.FleetWarning")
@pytest.mark.parametrize(
    "name", ["r2d2.urdf", "husky/husky.urdf", "franka_panda/panda.urdf", "kuka_iiwa/model.urdf", "racecar/racecar.urdf"]
)
def test_the_robots_of_pybullet_agree_with_it_at_random_joint_positions(name):
    pybullet = pytest.importorskip("pybullet")
    path = Path(pytest.importorskip("pybullet_data").getDataPath()) / name
    model = load_model(path)
    values = follow_mimics(model, np.random.default_rng(1).uniform(-1, 1, (1, len(model.movable_joints))))
    by_joint = {each.name: value for each, value in zip(model.movable_joints, values[0], strict=True)}
    (positions,), (orientations,) = link_poses(model, values)
    rows = {link.name: row for row, link in enumerate(model.links)}
    client = pybullet.connect(pybullet.DIRECT)
    try:
        body = pybullet.loadURDF(str(path), physicsClientId=client)
        joints = [pybullet.getJointInfo(body, at, client) for at in range(pybullet.getNumJoints(body, client))]
        for info in joints:
            pybullet.resetJointState(body, info[0], by_joint.get(info[1].decode(), 0), physicsClientId=client)
        states = [pybullet.getLinkState(body, info[0], 0, 1, client) for info in joints]
    finally:
        pybullet.disconnect(client)
    assert len(states) == len(model.links) - 1
    for info, state in zip(joints, states, strict=True):
        row = rows[info[12].decode()]
        # PyBullet reads the Husky's unexpanded $(optenv ...) as arbitrary numbers.
        if model.links[row].name != "imu_link":
            np.testing.assert_allclose(positions[row], state[4], atol=1e-5)
            assert abs(np.dot(orientations[row], state[5])) == pytest.approx(1, abs=1e-6)


# Of the grippers, wsg50_one_motor_gripper_free_base.sdf is left out because it crashes PyBullet.
PYBULLET_SDF = [
    *(f"gripper/wsg50_one_motor_gripper{end}.sdf" for end in ("", "_new", "_new_free_base", "_no_finger")),
    *("gripper/wsg50_with_r2d2_gripper.sdf", "kiva_shelf/model.sdf", "stadium.sdf"),
    *(f"kuka_iiwa/{name}.sdf" for name in ("model", "kuka_with_gripper", "kuka_with_gripper2")),
]


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.errors.FleetWarning")
@pytest.mark.parametrize("name", PYBULLET_SDF)
def test_the_sdf_models_of_pybullet_agree_with_it_at_random_joint_positions(name):
    pybullet = pytest.importorskip("pybullet")
    path = Path(pytest.importorskip("pybullet_data").getDataPath()) / name
    random, objects = np.random.default_rng(2), SimObject.from_sdf(path, Simulation())
    client = pybullet.connect(pybullet.DIRECT)
    try:
        bodies = pybullet.loadSDF(str(path), physicsClientId=client)
        for ours, placement, body in zip(objects, load_world(path).placements, bodies, strict=True):
            values = {
                each.name: random.uniform(max(each.lower, -2), min(each.upper, 2))
                for each in placement.model.movable_joints
            }
            ours.set_joint_positions(values)
            centre, inertial = (
                Pose(*pybullet.getBasePositionAndOrientation(body, client)),
                pybullet.getDynamicsInfo(body, -1, client),
            )
            theirs = {pybullet.getBodyInfo(body, client)[0].decode(): centre * Pose(*inertial[3:5]).inverse()}
            joints = [pybullet.getJointInfo(body, at, client) for at in range(pybullet.getNumJoints(body, client))]
            for info in joints:
                pybullet.resetJointState(body, info[0], values.get(info[1].decode(), 0), physicsClientId=client)
            theirs |= {
                info[12].decode(): Pose(*pybullet.getLinkState(body, info[0], 0, 1, client)[4:6]) for info in joints
            }
            assert theirs.keys() == ours.link_poses.keys()
            for link, pose in ours.link_poses.items():
                assert pose.position == pytest.approx(theirs[link].position, abs=1e-4), link
                assert abs(np.dot(pose.orientation, theirs[link].orientation)) == pytest.approx(1, abs=1e-6), link
    finally:
        pybullet.disconnect(client)


@pytest.mark.parametrize(
    ("masses", "static"), [(["0"], True), ([".0", "0.00"], True), (["0", "0.1"], False), ([], False)]
)
def test_a_rigid_urdf_that_says_it_has_no_mass_is_scenery(tmp_path, masses, static):
    a, b = [f"<inertial><mass value='{mass}'/></inertial>" for mass in masses] + [""] * (2 - len(masses))
    weld = "<joint name='j' type='fixed'><parent link='a'/><child link='b'/></joint>"
    (tmp_path / "r.urdf").write_text(
        f"<robot name='r'><link name='a'>{a}</link><link name='b'>{b}</link>{weld}</robot>"
    )
    assert load_world(tmp_path / "r.urdf").placements[0].static == static


def test_a_chain_of_mimics_follows_its_first_leader():
    body = joint("d", "<mimic joint='c' multiplier='3' offset='1'/>") + joint("b")
    body += joint("c", "<mimic joint='b' multiplier='2' offset='0.5'/>")
    assert [each.mimic for each in load_model(robot(LINKS + body)).joints] == [("b", 6, 2.5), None, ("b", 2, 0.5)]


def test_limits_and_speeds():
    limit = "<limit lower='-1' upper='2' effort='1' velocity='{}'/>"
    body = joint("b", limit.format(3), "revolute") + joint("c", limit.format(4))
    found = load_model(robot(LINKS + body + joint("d", limit.format(0), "prismatic"))).joints
    expected = [(-1, 2, 3), (-math.inf, math.inf, 4), (-1, 2, math.inf)]
    assert [(each.lower, each.upper, each.velocity) for each in found] == expected


def test_a_named_material_colours_the_collisions():
    link = """<link name='a'><visual><material name='red'/></visual>
        <collision><geometry><capsule radius='0.5' length='2'/></geometry></collision></link>"""
    (shape,) = load_model(robot(link + "<material name='red'><color rgba='1 0 0 0.5'/></material>")).links[0].shapes
    assert (shape.color, shape.size) == ((1, 0, 0, 0.5), (1, 1, 3))


def test_gazebo_can_mark_a_robot_static(tmp_path):
    (tmp_path / "r.urdf").write_text(robot("<link name='a'/><gazebo><static>true</static></gazebo>"))
    assert load_world(tmp_path / "r.urdf").placements[0].static


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (joint("b", kind="floating"), "floating joint 'b' is held still"),
        (joint("b", "<limit lower='1' upper='-1'/>", "revolute"), "has no limits"),
        (joint("b", "<origin xzy='1 0 0'/>"), "<origin>"),
        (joint("b", "<origin xyz='$(optenv MOUNT 1 0 0)'/>"), "MOUNT"),
        (
            joint("b") + "<gazebo reference='a'><collision><surface><contact><collide_bitmask>0</collide_bitmask>"
            "</contact></surface></collision></gazebo>",
            "collide_bitmask",
        ),
        (joint("b") + "<gazebo><joint name='loop'/></gazebo>", "inside <gazebo>"),
    ],
)
def test_what_is_lost_is_warned_about_by_name(body, named):
    with pytest.warns(FleetWarning, match=named):
        load_model(robot("<link name='a'/><link name='b'/>" + body))


def test_xacro_in_a_local_file_is_expanded(tmp_path):
    pytest.importorskip("xacro")
    (tmp_path / "r.urdf").write_text(MACRO)
    assert load_model(tmp_path / "r.urdf").links[0].shapes[0].size == (1, 1, 1)


def test_xacro_finds_packages_where_uris_do(tmp_path):
    pytest.importorskip("xacro")
    (tmp_path / "ws/parts").mkdir(parents=True)
    (tmp_path / "ws/parts/m.obj").write_text("v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n")
    mesh = "<collision><geometry><mesh filename='file://$(find parts)/m.obj'/></geometry></collision>"
    (tmp_path / "r.urdf.xacro").write_text(robot(f"<link name='a'>{mesh}</link>"))
    assert load_model(tmp_path / "r.urdf.xacro", [tmp_path / "ws"]).links[0].shapes[0].mesh.width == 2
    with pytest.raises(ModelError, match="package 'parts' was not found"):
        load_model(tmp_path / "r.urdf.xacro")


def test_xacro_is_never_run_for_text_or_for_a_request(tmp_path):
    (tmp_path / "r").mkdir()
    (tmp_path / "r/model.urdf").write_text(MACRO)
    for source, trusted in ((MACRO, True), (MACRO, False), ("r", False)):
        with pytest.raises(ModelError, match="xacro can run code"):
            load_model(source, [tmp_path], trusted=trusted)
