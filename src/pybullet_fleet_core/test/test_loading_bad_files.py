"""Files as editors save them load the same; damaged and hostile ones get one clear error."""

import random
import re

import numpy as np
import pytest

from pybullet_fleet_core._models import load_model, load_world
from pybullet_fleet_core._models.report import describe
from pybullet_fleet_core.errors import ModelError

SDF = """<?xml version="1.0" encoding="UTF-8"?>
<sdf version="1.9"><world name="w">
  <frame name="room"><pose degrees="true">1 2 0 0 0 90</pose></frame>
  <include merge="false"><uri>model://diff_robot</uri><name>robot</name><static>false</static></include>
  <model name="Tür" canonical_link="a">
    <pose relative_to="room">1 0 0 0 0 0</pose>
    <link name="a">
      <collision name="c"><geometry><box><size>1 2 3</size></box></geometry></collision>
      <collision name="d"><geometry><plane><normal>0 0 1</normal><size>5 5</size></plane></geometry>
        <surface><contact><collide_bitmask>0x02</collide_bitmask></contact></surface></collision>
    </link>
    <model name="n"><link name="b"><pose rotation_format="quat_xyzw">0 0 1 0 0 0 1</pose>
      <collision name="e"><geometry><polyline>
        <point>0 0</point><point>1 0</point><point>0 1</point><height>1</height>
      </polyline></geometry></collision></link></model>
    <joint name="j" type="revolute"><parent>a</parent><child>n::b</child>
      <axis><xyz expressed_in="a">0 0 1</xyz><limit><lower>-1</lower><upper>1</upper></limit></axis></joint>
  </model>
  <population name="p"><model name="post"><link name="a"/></model>
    <distribution><type>grid</type><rows>2</rows><cols>2</cols><step>1 1 0</step></distribution></population>
  <state><model name="robot"><pose>1 1 0 0 0 0</pose></model></state>
</world></sdf>
"""
URDF = """<robot name="r">
  <link name="world"/>
  <link name="a"><collision><origin xyz="0 0 1" rpy="0 1 0"/>
    <geometry><cylinder radius="0.5" length="1"/></geometry></collision></link>
  <link name="b"><visual><material name="m"><color rgba="1 0 0 1"/></material></visual>
    <collision><geometry><box size="1 1 1"/></geometry></collision></link>
  <joint name="j" type="prismatic"><parent link="world"/><child link="a"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1" velocity="1"/></joint>
  <joint name="k" type="continuous"><parent link="a"/><child link="b"/><mimic joint="j" multiplier="2"/></joint>
  <gazebo><plugin filename="libslotcar.so"><nominal_drive_speed>1</nominal_drive_speed></plugin></gazebo>
</robot>
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "file.xml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_world(tmp_path / "file.xml")

    return load


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        *(SDF.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        SDF.replace("UTF-8", "IBM850").encode("cp850"),
        SDF.replace("\n", "\r\n"),
        SDF.replace("\n", "\r"),
        "\n<!-- one -- two --->\n" + SDF,
        SDF.replace("<sdf", '<!DOCTYPE sdf SYSTEM "sdf.dtd"><sdf'),
        SDF.replace("1 2 3", "<![CDATA[ 1.\t+2e0\n]]><!-- high -->3"),
        SDF.replace("Tür", "T&#252;r"),
    ],
    ids=lambda content: "",
)
def test_the_way_a_file_is_saved_changes_nothing(load, content):
    # The box and the polyline, turned a quarter and moved to (1, 3).
    np.testing.assert_allclose(describe(load(content))["aabb"]["Tür"], [[0, 2.5, -1.5], [2, 4, 2]], atol=1e-9)


@pytest.mark.parametrize(
    ("original", "old", "new", "message"),
    [
        (SDF, "1 2 3", "1 2", r":8: <size>: .*3 numbers, got '1 2'"),
        (SDF, "1 2 3", "1 2 3,5", r":8: .*'1 2 3,5'.*point"),
        (SDF, "1 2 3", "1 nan 3", r":8: .*nan"),
        (SDF, "1 2 3", "1 1_0 3", r":8: .*1_0"),
        (SDF, "1 2 3", "1 0 3", r":8: .*positive"),
        (SDF, "1 2 3", "1 2e6 3", r":8: .*within 1e\+06"),
        (SDF, "1 0 0 0 0 0", "1e6 0 0 0 0 0", r"'Tür' reaches beyond"),
        (SDF, "</box>", "", r":8: not well-formed XML: mismatched tag, inside the <box> of line 8"),
        (SDF, "box>", "cube>", r":8: <cube>: a shape must be one of box"),
        (SDF, ">false<", ">no<", r":4: <static>: .*'no'"),
        (SDF, ">robot<", ">Tür<", r":5: .*taken by the <include> on line 4"),
        (SDF, 'to="room"', 'to="rom"', r":5: .*'rom'.*room"),
        (SDF, '<pose degrees="true"', '<pose relative_to="Tür"', r"cycle: .*Tür -> room"),
        (SDF, "n::b<", "n::c<", r":16: .*'n::c'"),
        (SDF, "n::b<", "world<", r":16: .*not its child"),
        (SDF, '"revolute"', '"hinge"', r":16: .*revolute.*'hinge'"),
        (SDF, '"a">0 0 1', '"a">0 0 0', r":17: <xyz>: .*zero"),
        (SDF, "0 0 1 0 0 0 1", "0 0 1 0 0 0 0", r":12: .*quaternion"),
        (SDF, "<point>0 1", "<point>2 0", r":13: .*no area"),
        (SDF, "<rows>2", "<rows>200000", r":20: .*rows"),
        (SDF, ' version="1.9"', "", r":2: <sdf>: .*version"),
        (SDF, "sdf", "html", r":2: .*neither SDF"),
        (SDF, SDF, "", "empty"),
        (URDF, '<link name="world"/>', "", r":7: .*no link called 'world'"),
        (URDF, '<link name="world"/>', '<link name="world"/><link name="x"/>', r"one root link.*'x'"),
        (URDF, '<link name="world"/>', '<link name="a"/>', r"more than one link is called 'a'"),
        (URDF, 'name="k"', 'name="j"', r"more than one joint is called 'j'"),
        (URDF, '<parent link="world"', '<parent link="b"', r"form a loop"),
        (URDF, '<child link="b"', '<child link="a"', r":9: .*already the child"),
        (URDF, 'joint="j"', 'joint="k"', r"'k' mimics itself"),
        (URDF, 'joint="j"', 'joint="x"', r"'k' mimics 'x'"),
        (URDF, "<limit", "<dynamics", r":7: .*<limit> is missing"),
        (URDF, "speed>1", "speed>0", r":10: .*positive"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_an_error_gives_the_file_the_place_and_the_cause(load, original, old, new, message):
    with pytest.raises(ModelError, match=rf"file\.xml.*{message}"):
        load(original.replace(old, new))


@pytest.mark.parametrize("definition", ['"text"', 'SYSTEM "other.txt"'])
def test_entities_are_refused(definition):
    with pytest.raises(ModelError, match="entity 'e' is refused"):
        load_model(f"<!DOCTYPE robot [<!ENTITY e {definition}>]><robot name='r'><link name='a'>&e;</link></robot>")


def nested(depth):
    return "<model name='m'>" * depth + "<link name='a'/>" + "</model>" * depth


@pytest.mark.parametrize("depth", [40, 5000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(ModelError, match="deeper than the limit"):
        load_model(f"<sdf version='1.9'>{nested(depth)}</sdf>")


def test_a_frame_deep_within_the_limit_is_found():
    frame = f"<frame name='f' attached_to='{'m::' * 30}a'/>"
    assert len(load_model(f"<sdf version='1.9'><model name='m'>{nested(30)}{frame}</model></sdf>").links) == 1


def test_a_long_chain_of_links_loads():
    links = "".join(f"<link name='l{at}'><pose relative_to='l{at + 1}'/></link>" for at in range(3000))
    assert (
        len(load_model(f"<sdf version='1.9'><model name='m'>{links}<link name='l3000'/></model></sdf>").links) == 3001
    )


@pytest.mark.parametrize(("files", "copies", "limit"), [(8, 10, "links, shapes and joints"), (50, 1, "deeper")])
def test_files_that_include_each_other_without_end_are_refused(tmp_path, load, files, copies, limit):
    for at in range(files):
        body = "".join(f"<include><uri>{at - 1}.sdf</uri><name>n{copy}</name></include>" for copy in range(copies))
        model = f"<model name='m{at}'><link name='a'/>{body if at else ''}</model>"
        (tmp_path / f"{at}.sdf").write_text(f"<sdf version='1.9'>{model}</sdf>")
    includes = "".join(f"<include><uri>{at}.sdf</uri></include>" for at in range(files))
    with pytest.raises(ModelError, match=limit):
        load(f"<sdf version='1.9'><world name='w'>{includes}</world></sdf>")


def test_a_file_that_includes_itself_is_refused(load):
    with pytest.raises(ModelError, match=r"cycle: .*file\.xml -> .*file\.xml"):
        load("<sdf version='1.9'><model name='m'><include><uri>./file.xml</uri></include></model></sdf>")


def mutated(text, rng):
    values = ["", "0", "-1", "nan", "inf", "-inf", "1e999", "1e-320", "999999", "a", "b", "j", "n", "world", "::", "\0"]
    values += ["__model__", "true", "fixed", "ball", "model://cube", "model://sun", "..", "1.4"]
    for _ in range(rng.randint(1, 3)):
        pattern, choices = rng.choice(
            [
                (r'(?<==")[^"]*|(?<=>)[^<\s][^<]*', values),
                (r"-?\b\d[\d.]*", values[:9]),
                (r' \w+="[^"]*"', [""]),
                (r"(?=(<(\w+)\b[^>/]*>.*?</\2>|<[^>]*/>))", None),
            ]
        )
        match = rng.choice(list(re.finditer(pattern, text, re.DOTALL)) or [None])
        if match is None:
            break
        # A whole element is dropped, doubled or emptied.
        start, end = match.span(0 if choices else 1)
        text = text[:start] + rng.choice(choices or ["", match[1] * 2, f"<{match[2]}/>"]) + text[end:]
    return text


def assert_sound(world):
    for placement in world.placements:
        shapes = [shape for link in placement.model.links for shape in link.shapes]
        for part in (placement, *placement.model.links, *shapes):
            assert np.abs(part.pose.position).max() <= 1e6
        for shape in shapes:
            assert shape.mesh or 0 < min(shape.size[: 2 if shape.kind == "plane" else 3]) <= max(shape.size) <= 1e6
        children = [joint.child for joint in placement.model.joints]
        for at, joint in enumerate(placement.model.joints):
            assert joint.parent not in children[at:]
            assert joint.child not in children[:at]
            assert np.linalg.norm(joint.axis) == pytest.approx(1)
            assert joint.lower <= joint.upper
            assert joint.velocity > 0
    assert len(describe(world)["static"]) == len(world.placements)


@pytest.mark.filterwarnings("ignore::pybullet_fleet_core.errors.FleetWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("count", [200, pytest.param(10_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("original", [SDF, URDF], ids=["sdf", "urdf"])
def test_a_mutated_file_loads_soundly_or_is_refused(load, original, count):
    refused = 0
    for seed in range(count):
        try:
            world = load(mutated(original, random.Random(seed)))
        except ModelError:
            refused += 1
        else:
            assert_sound(world)
    assert count / 10 < refused < count * 0.95
