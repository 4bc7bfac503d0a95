"""SDF as its specification has it. The expected values are worked out from that, with quarter turns."""

import math

import numpy as np
import pytest
from scenes import at, go, robot, run, write_walls

from pybullet_fleet_core import SimObject, Simulation
from pybullet_fleet_core._models import load_model, load_world
from pybullet_fleet_core._models.description import Drive
from pybullet_fleet_core._models.report import describe, with_joints
from pybullet_fleet_core.errors import FleetWarning
from pybullet_fleet_core.geometry import Pose

pytestmark = pytest.mark.filterwarnings("error::pybullet_fleet_core.errors.FleetWarning")

QUARTER = math.pi / 2
BOX = "<collision name='c'><geometry><box><size>1 1 1</size></box></geometry></collision>"
LINKS = "<link name='a'/><link name='b'/>"
SLOTCAR = "<plugin name='slotcar' filename='libslotcar.so'>{}</plugin>"


def model(body, version="1.9"):
    return f"<sdf version='{version}'><model name='m'>{body}</model></sdf>"


def joint(kind="revolute", body="", parent="a", child="b", name="j"):
    return f"<joint name='{name}' type='{kind}'><parent>{parent}</parent><child>{child}</child>{body}</joint>"


def shaped(geometry, extra=""):
    return f"<link name='a'><collision name='c'><geometry>{geometry}</geometry>{extra}</collision></link>"


def population(kind, region, count=4):
    settings = f"<model_count>{count}</model_count><distribution><type>{kind}</type></distribution>"
    clone = f"<model name='c'>{LINKS}</model>"
    return f"<population name='p'><pose>10 20 30 0 0 0</pose>{clone}{settings}{region}</population>"


@pytest.fixture
def world(tmp_path):
    """Loads a world's body, beside model files that are given by name."""

    def load(body, **files):
        for name, text in files.items():
            (tmp_path / name).mkdir()
            (tmp_path / name / ("model.urdf" if text.startswith("<robot") else "model.sdf")).write_text(text)
        (tmp_path / "w.world").write_text(f"<sdf version='1.9'><world name='w'>{body}</world></sdf>")
        return load_world(tmp_path / "w.world")

    return load


def positions(world, **joints):
    links = describe(with_joints(world, {f"m::{name}": value for name, value in joints.items()}))["links"]
    return {name: [round(value, 9) for value in pose["xyz"]] for name, pose in links.items()}


@pytest.mark.parametrize(
    ("version", "axis", "expected"),
    [
        ("1.4", "<xyz>2 0 0</xyz>", (1, 0, 0)),
        ("1.5", "<xyz>1 0 0</xyz>", (0, 1, 0)),
        ("1.6", "<xyz>1 0 0</xyz><use_parent_model_frame>True</use_parent_model_frame>", (1, 0, 0)),
        ("1.7", "<xyz>1 0 0</xyz>", (0, 1, 0)),
        ("1.7", "<xyz expressed_in='__model__'>1 0 0</xyz>", (1, 0, 0)),
        ("1.11", "", (0, 0, 1)),
    ],
)
def test_each_version_has_its_own_frame_for_joint_axes(version, axis, expected):
    links = f"<link name='a'/><link name='b'><pose>1 0 0 0 0 {QUARTER}</pose></link>"
    (found,) = load_model(model(links + joint(body=f"<pose>2 0 0 0 0 0</pose><axis>{axis}</axis>"), version)).joints
    assert found.axis == pytest.approx(expected)
    assert found.origin == pytest.approx((1, 2, 0))


def test_huge_limits_and_a_negative_speed_mean_no_limit():
    limit = "<axis><limit><lower>-1e16</lower><upper>inf</upper><velocity>-1</velocity></limit></axis>"
    (found,) = load_model(model(LINKS + joint(body=limit))).joints
    assert (found.lower, found.upper, found.velocity) == (-math.inf, math.inf, math.inf)


def test_a_mimic_counts_from_its_reference():
    rule = "<mimic joint='j'><multiplier>2</multiplier><offset>0.5</offset><reference>1</reference></mimic>"
    follower = joint("prismatic", f"<axis>{rule}</axis>", child="c", name="k")
    assert load_model(model(LINKS + "<link name='c'/>" + joint() + follower, "1.11")).joints[1].mimic == ("j", 2, -1.5)


def test_joints_may_come_before_the_joints_that_carry_them(world):
    slide = "<axis><xyz>1 0 0</xyz></axis>"
    body = LINKS + "<link name='c'/>" + joint("prismatic", slide, "b", "c", "k") + joint()
    assert positions(world(f"<model name='m'>{body}</model>"), j=QUARTER, k=2)["m::c"] == [0, 2, 0]


def test_before_1_7_a_joint_may_share_its_name_with_a_link():
    assert load_model(model(LINKS + joint(name="b"), "1.6")).joints[0].name == "b"


def test_a_placement_frame_is_what_the_pose_places(world):
    table = model(f"<link name='a'/><frame name='corner'><pose>1 0 0 0 0 {QUARTER}</pose></frame>")
    include = "<include><uri>model://t</uri><placement_frame>corner</placement_frame><pose>5 5 0 0 0 0</pose></include>"
    assert positions(world(include, t=table)) == {"m::a": [5, 6, 0]}


def test_a_model_can_stand_on_a_frame_of_another_or_of_the_world(world):
    body = f"""
        <model name='cup'><pose relative_to='m::top'>1 0 0 0 0 0</pose><link name='a'/></model>
        <include><uri>model://t</uri><pose relative_to='room'/></include>
        <frame name='room'><pose>10 0 0 0 0 {QUARTER}</pose></frame>"""
    table = model("<link name='a'/><frame name='top'><pose>0 0 1 0 0 0</pose></frame>")
    assert positions(world(body, t=table)) == {"cup::a": [10, 1, 1], "m::a": [10, 0, 0]}


def test_a_merged_include_adds_its_links_under_their_own_names(world):
    include = "<include merge='true'><uri>model://arm</uri><pose>0 0 1 0 0 0</pose></include>"
    arm = model("<link name='b'><pose>1 0 0 0 0 0</pose></link>")
    loaded = world(f"<model name='m'><link name='a'/>{include}{joint('prismatic')}</model>", arm=arm)
    assert positions(loaded, j=2) == {"m::a": [0, 0, 0], "m::b": [1, 0, 3]}


def test_a_joint_to_a_nested_model_holds_its_canonical_link():
    nested = "<model name='n' canonical_link='y'><link name='x'/><link name='y'/></model>"
    found = load_model(model(f"<link name='a'/>{nested}{joint(child='n')}"))
    assert found.links[found.joints[0].child].name == "n::y"


def test_a_urdf_can_be_included(world):
    include = "<include><uri>model://r</uri><pose>1 2 3 0 0 0</pose></include>"
    assert positions(world(include, r="<robot name='r'><link name='a'/></robot>")) == {"r::a": [1, 2, 3]}


def test_a_slotcar_without_parameters_has_the_defaults_of_open_rmf():
    drive = load_model(model(LINKS + SLOTCAR.format(""))).drive
    assert drive == Drive("differential", 0.5, 0.05, math.pi / 8, math.pi / 10, auto_reverse=True)


def test_a_plugin_on_an_include_changes_only_that_instance(world):
    fast = SLOTCAR.format("<nominal_drive_speed>2</nominal_drive_speed>")
    body = f"<include><uri>model://r</uri></include><include><uri>model://r</uri><name>n</name>{fast}</include>"
    plain, driven = world(body, r=model(LINKS)).placements
    assert (plain.model.drive, driven.model.drive.max_speed) == (None, 2)


def test_a_bare_wrapper_is_as_static_and_as_much_a_robot_as_what_it_wraps(world):
    body = "".join(f"<model name='{name}'><include><uri>model://{name}</uri></include></model>" for name in "sr")
    shelf, robot = world(body, s=model(LINKS + "<static>1</static>"), r=model(LINKS + SLOTCAR.format(""))).placements
    assert (shelf.static, robot.static, robot.model.drive.kind) == (True, False, "differential")


def test_a_robot_loads_without_a_part_that_is_missing(world):
    body = "<link name='a'/><include><uri>model://no_lidar</uri></include>" + joint("fixed", child="no_lidar::base")
    with pytest.warns(FleetWarning, match="1 included model was not found"):
        loaded = world(f"<model name='m'>{body}</model>")
    assert loaded.missing == (("m::no_lidar", "model://no_lidar"),)
    assert len(loaded.placements[0].model.joints) == 1


def test_a_saved_state_moves_and_deletes_models_and_moves_loose_links(world):
    state = """<state world_name='w'><deletions><name>gone</name></deletions><model name='m'><pose>5 0 0 0 0 0</pose>
        <link name='a'><pose>5 0 0 0 0 0</pose></link><link name='b'><pose>7 1 0 0 0 0</pose></link></model></state>"""
    loaded = world(f"<model name='m'>{LINKS}</model><model name='gone'>{LINKS}</model>{state}")
    assert positions(loaded) == {"m::a": [5, 0, 0], "m::b": [7, 1, 0]}


def test_a_saved_state_gives_the_joints_that_put_the_links_there(tmp_path):
    hinge = joint(body="<axis><xyz>0 0 1</xyz><limit><lower>0</lower><upper>5</upper></limit></axis>")
    slider = joint("prismatic", "<axis><xyz>1 0 0</xyz></axis>", "b", "c", "k")
    links = (
        "<link name='a'/><link name='b'><pose>1 0 0 0 0 0</pose></link><link name='c'><pose>2 0 0 0 0 0</pose></link>"
    )
    # The model stands at y = 5, the hinge has made three quarter turns, and the slider is 0.5 m out.
    saved = {"a": "0 5 0 0 0 0", "b": f"1 5 0 0 0 {-QUARTER}", "c": f"1 3.5 0 0 0 {-QUARTER}"}
    state = "".join(f"<link name='{name}'><pose>{pose}</pose></link>" for name, pose in saved.items())
    body = f"<model name='m'>{links}{hinge}{slider}</model>"
    body += f"<state><model name='m'><pose>0 5 0 0 0 0</pose>{state}</model></state>"
    (tmp_path / "saved.world").write_text(f"<sdf version='1.7'><world name='w'>{body}</world></sdf>")
    sim = Simulation()
    (loaded,) = SimObject.from_sdf(tmp_path / "saved.world", sim)
    sim.step()
    assert loaded.joint_positions == pytest.approx({"j": 3 * QUARTER, "k": 0.5})
    assert describe(load_world(tmp_path / "saved.world"))["links"]["m::c"]["xyz"] == pytest.approx([1, 3.5, 0])


def test_a_saved_joint_angle_is_read(world):
    state = "<state><model name='m'><joint name='j'><angle axis='0'>2</angle></joint></model></state>"
    assert world(f"<model name='m'>{LINKS}{joint()}</model>{state}").placements[0].joint_values == (2,)


def test_an_include_merged_into_the_world_adds_its_models_one_by_one(world):
    inner = f"<frame name='bay'><pose>1 0 0 0 0 0</pose></frame><model name='rack'><static>1</static>{LINKS}</model>"
    inner += "<include><uri>model://diff_robot</uri><pose relative_to='bay'>1 0 0 0 0 0</pose></include>"
    include = f"<include merge='true'><uri>model://site</uri><pose>0 0 3 0 0 {QUARTER}</pose></include>"
    placed = {
        each.name: (each.kind, each.pose.position) for each in world(include, site=model(inner, "1.10")).placements
    }
    assert placed == {"rack": ("static", (0, 0, 3)), "diff_robot": ("robot", pytest.approx((0, 2, 3)))}


def test_a_room_that_is_welded_to_the_world_is_hollow_and_a_loose_one_is_warned_about(tmp_path):
    room = shaped(f"<mesh><uri>{write_walls(tmp_path / 'room.obj', (-5, -5, -5, 5), (5, -5, 5, 5))}</uri></mesh>")
    (tmp_path / "room.sdf").write_text(model(room + joint("fixed", parent="world", child="a")))
    sim = Simulation(blocked_timeout=1)
    SimObject.from_sdf(tmp_path / "room.sdf", sim)
    move = go(robot(sim, "a", at(0, 0)), at(8, 0))
    run(sim, move)
    assert (move.error_code.name, sim["a"].pose.position[0]) == ("BLOCKED", pytest.approx(4.9, abs=0.01))
    with pytest.warns(FleetWarning, match="'m' is not static.*convex hull"):
        load_model(model(room))


def clones(loaded):
    assert [each.name for each in loaded.placements][:2] == ["c_clone_0", "c_clone_1"]
    return np.array([each.pose.position for each in loaded.placements]) - (10, 20, 30)


@pytest.mark.parametrize("axis", range(3))
def test_a_linear_population_starts_at_the_side_of_its_box(world, axis):
    offsets = clones(world(population(f"linear-{'xyz'[axis]}", "<box><size>8 8 8</size></box>")))
    np.testing.assert_allclose(offsets, np.outer([-4, -2, 0, 2], np.eye(3)[axis]))


@pytest.mark.parametrize("kind", ["random", "uniform"])
def test_a_scattered_population_fills_its_region_and_is_the_same_each_time(world, kind):
    box, cylinder = "<box><size>8 4 2</size></box>", "<cylinder><radius>3</radius><length>2</length></cylinder>"
    with pytest.warns(FleetWarning, match="not as Gazebo would draw it"):
        in_box, again, in_cylinder = (clones(world(population(kind, region, 400))) for region in (box, box, cylinder))
    assert (np.abs(in_box) <= (4, 2, 1)).all()
    assert np.histogram2d(*in_box.T[:2], bins=2, range=[(-4, 4), (-2, 2)])[0].min() > 70
    radii = np.hypot(*in_cylinder.T[:2])
    assert (radii.max() <= 3, in_cylinder[:, 2].min() >= 0, in_cylinder[:, 2].max() <= 2) == (True, True, True)
    assert np.median(radii) == pytest.approx(3 / np.sqrt(2), abs=0.2)
    np.testing.assert_array_equal(in_box, again)


def test_a_plane_faces_along_its_normal():
    for normal in ((0, 0, 1), (0, 0, -1), (0.6, 0.8, 0)):
        geometry = f"<plane><normal>{' '.join(map(str, normal))}</normal><size>2 3</size></plane>"
        (shape,) = load_model(model(shaped(geometry))).links[0].shapes
        assert shape.size == (2, 3, 0)
        assert (shape.pose * Pose((0, 0, 1))).position == pytest.approx(normal)


def polyline(*points):
    return f"<polyline>{''.join(f'<point>{x} {y}</point>' for x, y in points)}<height>2</height></polyline>"


@pytest.mark.parametrize(
    ("geometry", "volume"),
    [
        (polyline((0, 0), (0, 3), (1, 3), (1, 1), (3, 1), (3, 0), (0, 0)), 10),
        (polyline((0, 0), (4, 0), (4, 4), (0, 4)) + polyline((1, 1), (3, 1), (2, 3)), 28),
        ("<cone><radius>1</radius><length>3</length></cone>", math.pi),
    ],
)
def test_generated_solids_have_their_volume_and_face_outward(geometry, volume):
    mesh = load_model(model(shaped(geometry), "1.11")).links[0].shapes[0].mesh
    # Off the origin, every face adds to the signed volume.
    assert np.linalg.det(mesh.vertices[mesh.faces] + 7).sum() / 6 == pytest.approx(volume, rel=2e-3)


@pytest.mark.parametrize(
    ("contact", "mask"),
    [
        ("<collide_bitmask>0x12</collide_bitmask>", 18),
        ("<collide_bitmask>12</collide_bitmask>", 12),
        ("<collide_without_contact>true</collide_without_contact>", 0),
        ("", 0xFFFF),
    ],
)
def test_collision_masks(contact, mask):
    link = shaped("<sphere><radius>1</radius></sphere>", f"<surface><contact>{contact}</contact></surface>")
    assert load_model(model(link)).links[0].shapes[0].mask == mask


@pytest.mark.parametrize(
    ("material", "color"),
    [
        ("<ambient>0 0 1 1</ambient><diffuse>1 0.5 0</diffuse>", (1, 0.5, 0, 1)),
        ("<diffuse>1 1 1</diffuse><pbr><metal><albedo_map>none.png</albedo_map></metal></pbr>", None),
        ("<diffuse>red</diffuse>", None),
    ],
)
def test_a_visual_gives_its_plain_colour_and_its_mesh_is_never_read(material, color):
    visual = (
        f"<visual name='v'><geometry><mesh><uri>no.dae</uri></mesh></geometry><material>{material}</material></visual>"
    )
    assert load_model(model(f"<link name='a'>{visual}{BOX}</link>")).links[0].shapes[0].color == color


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (LINKS + joint("ball"), "ball joint 'j' is held still"),
        (LINKS + joint("gearbox"), "gearbox joint 'j'"),
        (LINKS + joint() + joint(parent="b", child="a", name="back"), "'back' closes a kinematic loop"),
        (LINKS + joint(body="<axis><use_parent_model_frame>1</use_parent_model_frame></axis>"), "expressed_in"),
        (LINKS + joint(body="<axis><initial_position>1</initial_position></axis>"), "initial_position"),
        (LINKS + "<plugin name='p' filename='libconveyor.so'/>", "libconveyor.so"),
        (LINKS + SLOTCAR.format("<steering>ackermann</steering>"), "ackermann"),
        (LINKS + "<model name='n'><static>true</static><link name='a'/></model>", "static model 'n'"),
        (LINKS + "<pose>1 0 0 0 0 0</pose><pose>2 0 0 0 0 0</pose>", "second <pose>"),
        (shaped("<heightmap/>"), "heightmap"),
        (shaped("<box/>"), "no <size>"),
        ("<link name='a'><colision/></link>", "<collision> may be meant"),
        ("<link name='a'><pose relativeto='b'/></link>", "'relative_to' may be meant"),
    ],
)
def test_what_a_model_loses_is_warned_about_by_name(body, named):
    with pytest.warns(FleetWarning, match=named):
        load_model(model(body))


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("<link name='stray'/>", "<link> directly inside <world>"),
        ("<include><uri>model://cube</uri><scale>2 2 2</scale></include>", "<scale> directly inside <include>"),
        ("<include><uri>model://diff_robot</uri><static>1</static></include>", "static, so it is no robot"),
        ("<state><model name='m'><model name='in'><pose>5 0 0 0 0 0</pose></model></model></state>", "pose of 'in'"),
        ("<actor name='walker'/>", "actors"),
        (joint(), "joints between models"),
        (population("random", "<box><size>1 1 1</size></box>"), "not as Gazebo would draw it"),
        ("<state><model name='m'><scale>2 2 2</scale></model></state>", "saved scale"),
        ("<state><model name='m'><link name='b'><pose>0 0 0 1 0 0</pose></link></model></state>", "no position"),
    ],
)
def test_what_a_world_loses_is_warned_about_by_name(world, body, named):
    with pytest.warns(FleetWarning, match=named):
        world(f"<model name='m'>{LINKS}{joint()}</model>{body}")
