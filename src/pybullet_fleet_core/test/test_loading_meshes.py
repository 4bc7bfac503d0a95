"""Mesh files and hulls, against trimesh and against shapes whose measures are known."""

import json

import numpy as np
import pytest
import trimesh

from pybullet_fleet_core._models import hull_vertices, load_mesh, load_model
from pybullet_fleet_core._models.description import Mesh
from pybullet_fleet_core.errors import ModelError

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.5"/><up_axis>Y_UP</up_axis></asset>
<library_materials><material id="broken"><instance_effect url="#nowhere"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
  <source id="p"><float_array id="a" count="12">0 0 0 2 0 0 2 4 0 0 4 0</float_array><technique_common>
    <accessor source="#a" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
  </technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <polylist count="1"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s">
  <node name="low"><instance_geometry url="#g"/></node>
  <node name="high"><translate>0 0 6</translate>
    <node><rotate>0 0 1 90</rotate><instance_geometry url="#g"/></node></node>
</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def solid(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def sdf(*meshes):
    collisions = "".join(f"<collision name='c'><geometry><mesh>{mesh}</mesh></geometry></collision>" for mesh in meshes)
    return f"<sdf version='1.7'><model name='m'><link name='a'>{collisions}</link></model></sdf>"


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, -3, 0.5)])
@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "dae", "glb"])
def test_each_format_keeps_the_solid_when_scaled_and_mirrored(tmp_path, kind, scale):
    original = trimesh.creation.annulus(1, 2, 3).apply_translation([1, 2, 3])
    mesh = solid(load_mesh(written(tmp_path, f"m.{kind[:3].upper()}", original.export(file_type=kind)), scale))
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(original.volume * abs(np.prod(scale)), rel=1e-5)
    np.testing.assert_allclose(mesh.bounds, np.sort(original.bounds * scale, axis=0), atol=1e-5)


def test_gltf_nodes_place_their_meshes(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), transform=trimesh.transformations.translation_matrix([0, 5, 0]))
    for name, content in trimesh.exchange.gltf.export_gltf(scene).items():
        written(tmp_path, name, content)
    np.testing.assert_allclose(solid(load_mesh(tmp_path / "model.gltf")).bounds, [[-0.5, 4.5, -0.5], [0.5, 5.5, 0.5]])


def test_collada_has_units_and_nested_nodes_and_its_materials_do_not_matter(tmp_path):
    mesh = solid(load_mesh(written(tmp_path, "m.dae", COLLADA)))
    np.testing.assert_allclose(mesh.bounds, [[-2, 0, 0], [1, 2, 3]], atol=1e-6)
    assert mesh.area == pytest.approx(4)


@pytest.mark.parametrize("hole", ["4 9 5 9 6 9 7 9", "7 9 6 9 5 9 4 9"])
def test_a_collada_polygon_keeps_its_hole_and_what_is_no_surface_does_not_matter(tmp_path, hole):
    inputs = '<input semantic="VERTEX" source="#v" offset="0"/><input semantic="TEXCOORD" source="#gone" offset="1"/>'
    faces = f'<polygons count="1">{inputs}<ph><p>0 9 1 9 2 9 3 9</p><h>{hole}</h></ph></polygons>'
    faces += f'<linestrips count="1">{inputs}<p>0 0 1 0</p></linestrips><triangles count="0">{inputs}</triangles>'
    text = COLLADA[: COLLADA.index("<polylist")] + faces + COLLADA[COLLADA.index("</mesh>") :]
    text = text.replace("0 4 0</float", "0 4 0 .5 1 0 1.5 1 0 1.5 3 0 .5 3 0</float").replace('count="4"', 'count="8"')
    # Two instances, each 2 x 4 less 1 x 2, in units of half a metre.
    assert solid(load_mesh(written(tmp_path, "m.dae", text))).area == pytest.approx(2 * (8 - 2) / 4)


def test_a_gltf_triangle_fan_is_refused_and_not_dropped(tmp_path):
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(trimesh.creation.box()))
    content = json.loads(files["model.gltf"])
    primitives = content["meshes"][0]["primitives"]
    primitives.append({**primitives[0], "mode": 6})
    for name, data in {**files, "model.gltf": json.dumps(content)}.items():
        written(tmp_path, name, data)
    with pytest.raises(ModelError, match="triangle fans"):
        load_mesh(tmp_path / "model.gltf")


@pytest.mark.parametrize(("center", "bounds"), [(0, [[-4, 0, 6], [0, 2, 6]]), (1, [[-2, -1, 0], [2, 1, 0]])])
def test_a_submesh_is_chosen_by_its_node_and_can_be_centred(tmp_path, center, bounds):
    written(tmp_path, "m.dae", COLLADA)
    text = sdf(f"<uri>m.dae</uri><scale>2 2 2</scale><submesh><name>high</name><center>{center}</center></submesh>")
    np.testing.assert_allclose(solid(load_model(text, [tmp_path]).links[0].shapes[0].mesh).bounds, bounds, atol=1e-6)


def test_an_unknown_submesh_is_answered_with_the_known_ones(tmp_path):
    written(tmp_path, "m.obj", "o body\n" + TRIANGLE)
    with pytest.raises(ModelError, match=r"'wheel'.*body"):
        load_model(sdf("<uri>m.obj</uri><submesh><name>wheel</name></submesh>"), [tmp_path])


def test_uses_of_one_file_share_their_mesh(tmp_path):
    written(tmp_path, "m.obj", TRIANGLE)
    first, second = load_model(sdf("<uri>m.obj</uri>", "<uri>file://./m.obj</uri>"), [tmp_path]).links[0].shapes
    assert first.mesh is second.mesh


@pytest.mark.parametrize("start", range(6))
def test_a_concave_face_keeps_its_notch_whichever_corner_comes_first(tmp_path, start):
    corners = np.roll([(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)], start, axis=0)
    text = "".join(f"v {x} {y} 1\n" for x, y in corners) + "f 1 2 3 4 5 6\n"
    mesh = solid(load_mesh(written(tmp_path, "m.obj", text)))
    assert mesh.area == pytest.approx(5)
    assert (mesh.face_normals[:, 2] >= 0).all()


def test_obj_as_exporters_write_it(tmp_path):
    text = "\ufeff# Größe\r\nmtllib no.mtl\r\nv 9 9 9\r\nv 0 0 0 1 0 0\r\nv\t1 0 0\r\n"
    text += "v 0 1 0 # top\r\nf -3/1/1 -2//1 \\\r\n-1"
    assert load_mesh(written(tmp_path, "m.obj", text)).vertices.tolist() == [[0, 0, 0], [0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.obj", "", "no triangles"),
        ("m.obj", TRIANGLE.replace("1 0 0", "1,5 0 0"), "line 2"),
        ("m.obj", TRIANGLE.replace("1 0 0", "nan 0 0"), "finite"),
        ("m.obj", TRIANGLE.replace("1 0 0", "1e7 0 0"), "within"),
        ("m.obj", TRIANGLE.replace("2 3", "2 4"), "not among the 3"),
        ("m.stl", trimesh.creation.box().export(file_type="stl")[:-60], "cut short"),
        ("m.stl", trimesh.creation.box().export(file_type="stl_ascii")[:-200], "cut short"),
        ("m.stl", "version https://git-lfs.example/spec/v1\n", "git lfs pull"),
        ("m.dae", COLLADA.replace("2 4 0", "nan 4 0"), "finite"),
        ("m.dae", COLLADA.replace("0 0 6", "0 0 6,5"), "6,5"),
        ("m.dae", COLLADA.replace("0 1 2 3", "0 1 2 3x"), "whole number"),
        ("m.dae", COLLADA.replace('"0.5"', '"0"'), "unit"),
        ("m.dae", COLLADA.replace('url="#g"', 'url="#none"', 1), "none"),
        ("m.glb", "glTF", "not a valid mesh"),
        ("m.fbx", "", "format is not read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_mesh_is_refused_with_its_name_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ModelError, match=f"{name}: .*{cause}"):
        load_mesh(written(tmp_path, name, content))


@pytest.mark.parametrize("scale", [(1, 0, 1), (1, float("nan"), 1), (1, 1), 2, None])
def test_a_bad_scale_is_refused(tmp_path, scale):
    with pytest.raises(ModelError, match="scale"):
        load_mesh(written(tmp_path, "m.obj", TRIANGLE), scale)


@pytest.mark.parametrize("dimensions", [0, 1, 2, 3])
def test_a_hull_keeps_the_corners_of_a_point_a_line_a_square_and_a_cube(dimensions):
    random = np.random.default_rng(dimensions)
    corners = np.unique([[(row >> axis & 1) * (axis < dimensions) for axis in range(3)] for row in range(8)], axis=0)
    inside = random.uniform(0.1, 0.9, (50, 3)) * (np.arange(3) < dimensions)
    turn = trimesh.transformations.euler_matrix(0.3, 0.5, 0.7)[:3, :3]
    points = np.concatenate([corners, inside]) @ turn.T + 5
    for _ in range(2):
        hull = hull_vertices(Mesh(random.permutation(points), np.zeros((1, 3))))
        assert hull.tolist() == sorted(points[: len(corners)].tolist())
        assert not hull.flags.writeable


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "dae", "glb"])
def test_a_damaged_mesh_loads_or_is_refused(tmp_path, kind):
    content = trimesh.creation.box().export(file_type=kind)
    original = np.frombuffer(content if isinstance(content, bytes) else content.encode(), np.uint8)
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(100):
        damaged = original[: random.integers(1, len(original)) if random.random() < 0.2 else None].copy()
        damaged[random.integers(len(damaged), size=2)] = random.choice(list(b"0189-e. \n\xff\0"), 2)
        try:
            mesh = load_mesh(written(tmp_path, f"m.{kind[:3]}", damaged.tobytes()))
        except ModelError:
            refused += 1
        else:
            assert (np.abs(mesh.vertices[mesh.faces]) <= 1e6).all()
            assert len(hull_vertices(mesh)) > 0
    assert 0 < refused < 100
