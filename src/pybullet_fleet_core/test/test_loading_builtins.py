"""The models and the world that come with the package."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

import pybullet_fleet_core
from pybullet_fleet_core._models import builtin_names, builtin_world_path, load_model, load_world
from pybullet_fleet_core._models.report import describe
from pybullet_fleet_core.errors import UnknownNameError

pytestmark = pytest.mark.filterwarnings("error::pybullet_fleet_core.errors.FleetWarning")

TURNING_RADIUS = np.hypot(0.3, 0.225)


@pytest.fixture(scope="module")
def graph():
    level = json.loads((builtin_world_path("warehouse").parent / "nav_graphs/0.yaml").read_text())["levels"]["L1"]
    return np.array([vertex[:2] for vertex in level["vertices"]]), np.array([lane[:2] for lane in level["lanes"]])


def along_lanes(graph):
    """Points of shape (10 loops, n, 2), every 10 cm."""
    vertices, lanes = graph
    return np.linspace(vertices[lanes[:, 0]], vertices[lanes[:, 1]], 41, axis=1).reshape(10, -1, 2)


def test_the_names_are_listed():
    assert builtin_names() == (
        "arm",
        "cube",
        "diff_robot",
        "lidar_robot",
        "mobile_manipulator",
        "omni_robot",
        "pallet",
        "physics_manipulator",
        "physics_robot",
        "rack",
        "rack_lifter",
        "tote",
    )
    assert builtin_names("world") == ("warehouse",)


@pytest.mark.parametrize(
    ("name", "box", "drive"),
    [
        ("cube", [[-0.05] * 3, [0.05] * 3], None),
        ("diff_robot", [[-0.3, -0.225, 0], [0.3, 0.225, 0.3]], "differential"),
        ("lidar_robot", [[-0.3, -0.225, 0], [0.3, 0.225, 0.3]], "differential"),
        ("omni_robot", [[-0.3, -0.225, 0], [0.3, 0.225, 0.3]], "omni"),
        ("rack_lifter", [[-0.33, -0.33, 0], [0.33, 0.33, 0.3]], "differential"),
        ("arm", [[-0.15, -0.15, 0], [0.15, 0.15, 1.77]], None),
        ("mobile_manipulator", [[-0.35, -0.25, 0], [0.35, 0.25, 1.77]], "differential"),
        ("physics_robot", [[-0.3, -0.26, 0], [0.3, 0.26, 0.25]], "differential"),
        ("physics_manipulator", [[-0.35, -0.31, 0], [0.35, 0.31, 1.77]], "differential"),
        ("rack", [[-0.45, -0.45, 0], [0.45, 0.45, 1.8]], None),
        ("pallet", [[-0.45, -0.45, 0], [0.45, 0.45, 0.4]], None),
        ("tote", [[-0.2, -0.15, 0], [0.2, 0.15, 0.2]], None),
    ],
)
def test_each_model_has_its_size_drive_and_colours(name, box, drive):
    model = load_model(name)
    np.testing.assert_allclose(describe(load_world(name))["aabb"][name], box, atol=1e-9)
    assert (model.drive and model.drive.kind) == drive
    assert all(shape.color for link in model.links for shape in link.shapes)
    assert load_model(name, trusted=False) is model


def test_the_cube_and_the_warehouse_load_without_the_heavy_libraries():
    code = (
        "import sys; from pybullet_fleet_core._models import load_model, load_world;"
        "load_model('cube'); load_world('warehouse'); print({'scipy', 'trimesh', 'collada'} & set(sys.modules))"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(pybullet_fleet_core.__file__).parent.parent)}
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=environment).strip() == "set()"


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(UnknownNameError, match="diff_robot"):
        load_model("dif_robot")
    with pytest.raises(UnknownNameError, match="warehouse"):
        load_world("warehose")
    with pytest.raises(UnknownNameError, match="warehouse"):
        builtin_world_path("warehose")


def test_the_warehouse_holds_only_static_scenery():
    world = load_world("warehouse", strict=True)
    assert world.placements[0].name == "warehouse_L1"
    assert all(placement.static and not placement.model.drive for placement in world.placements)


def test_the_graph_is_ten_one_way_loops_of_ten_vertices(graph):
    _, lanes = graph
    assert lanes.tolist() == [[10 * loop + at, 10 * loop + (at + 1) % 10] for loop in range(10) for at in range(10)]


def test_robots_on_different_loops_never_meet(graph):
    loops = along_lanes(graph)
    gaps = [np.linalg.norm(loops[a, :, None] - loops[b], axis=-1).min() for a in range(10) for b in range(a)]
    assert min(gaps) >= 1.5


def test_a_robot_can_turn_anywhere_on_a_lane(graph):
    boxes = describe(load_world("warehouse"))["aabb"]
    del boxes["warehouse_L1"]
    low, high = np.array(list(boxes.values()))[..., :2].transpose(1, 0, 2)
    points = along_lanes(graph).reshape(-1, 1, 2)
    assert np.linalg.norm(points - np.clip(points, low, high), axis=-1).min() > TURNING_RADIUS + 0.5
    # The hall's walls are at 20 m and 17 m.
    assert (np.abs(points) < np.array([20, 17]) - TURNING_RADIUS - 0.5).all()


def test_the_floor_and_the_wall_are_closed_concave_solids_that_face_outward():
    outer, inner = 40.2 * 34.2 + 12.2 * 4, 40 * 34 + 12 * 4
    links = load_world("warehouse").placements[0].model.links
    for link, volume in zip(links, (outer * 0.1, (outer - inner) * 2.5), strict=True):
        solid = trimesh.Trimesh(link.shapes[0].mesh.vertices, link.shapes[0].mesh.faces)
        assert solid.is_watertight
        assert not solid.is_convex
        assert solid.volume == pytest.approx(volume)
