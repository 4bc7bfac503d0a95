"""Real worlds, against the facts that come with them."""

import json
import math
import warnings
from collections import Counter

import numpy as np
import pytest

from pybullet_fleet_core._models import load_model, load_world
from pybullet_fleet_core._models.report import describe
from pybullet_fleet_core.errors import FleetWarning, ModelError
from pybullet_fleet_core.geometry import quat_rotate_vector

pytestmark = pytest.mark.usefixtures("no_installed_models")


@pytest.fixture(scope="module", params=["office", "hotel", "airport_terminal"])
def rmf(request, shared, no_installed_models):
    folder = shared / "rmf/worlds" / request.param
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        world = load_world(folder / f"{request.param}.world")
    return world, json.loads((folder / "facts.json").read_text()), caught


def by_name(world):
    return {placement.name: placement for placement in world.placements}


def triangles(placement, link_prefix=""):
    found = []
    for link in placement.model.links:
        for shape in link.shapes if link.name.startswith(link_prefix) else ():
            pose = placement.pose * link.pose * shape.pose
            found.append((quat_rotate_vector(pose.orientation, shape.mesh.vertices) + pose.position)[shape.mesh.faces])
    return np.concatenate(found)


def test_every_model_is_either_placed_or_missing(rmf):
    world, facts, _ = rmf
    assert Counter(uri.removeprefix("model://") for _, uri in world.missing) == facts["includes_unresolved"]
    assert len(by_name(world).keys() | dict(world.missing).keys()) == facts["counts"]["top_level_models"]


def test_one_warning_lists_what_is_missing_and_where_we_looked(rmf, shared):
    _, facts, (warning,) = rmf
    assert warning.category is FleetWarning
    assert warning.filename == __file__
    for text in (*facts["includes_unresolved"], str(shared / "rmf/models")):
        assert text in str(warning.message)


def test_only_missing_items_that_can_move_get_a_stand_in(rmf):
    world, facts, _ = rmf
    stand_ins = [by_name(world)[name] for name, _ in world.missing if name in by_name(world)]
    assert [item.name for item in stand_ins] == [item["name"] for item in facts["non_static_items"]]
    assert all(item.model.links[0].shapes and not item.static for item in stand_ins)


def test_models_stand_where_the_file_says(rmf):
    world, facts, _ = rmf
    for kind in ("robots", "readonly_robots", "doors", "lifts", "workcells", "non_static_items"):
        for entry in facts[kind]:
            pose, expected = by_name(world)[entry["name"]].pose, entry["pose"]
            assert pose.position == pytest.approx([expected[axis] for axis in "xyz"], abs=1e-5)
            assert math.remainder(pose.yaw - expected["yaw"], math.tau) == pytest.approx(0, abs=1e-5)


def test_robots_have_their_nominal_limits_and_share_their_model(rmf):
    world, facts, _ = rmf
    models = {}
    for robot in facts["robots"]:
        model, slotcar = by_name(world)[robot["name"]].model, robot["slotcar"]
        assert models.setdefault(robot["model"], model) is model
        assert vars(model.drive) == {
            "kind": "differential",
            "max_speed": slotcar["nominal_drive_speed"],
            "max_accel": slotcar["nominal_drive_acceleration"],
            "max_angular_speed": slotcar["nominal_turn_speed"],
            "max_angular_accel": slotcar["nominal_turn_acceleration"],
            "auto_reverse": slotcar["reversible"],
        }


def test_robots_and_devices_are_told_apart(rmf):
    world, facts, _ = rmf
    report = describe(world)
    for kind in ("robots", "doors", "lifts"):
        assert sorted(report[kind]) == sorted(entry["name"] for entry in facts[kind])
    for kind in ("dispenser", "ingestor"):
        assert sorted(report[f"{kind}s"]) == sorted(cell["name"] for cell in facts["workcells"] if cell["kind"] == kind)


def test_door_joints_have_their_range(rmf):
    world, facts, _ = rmf
    for door in facts["doors"]:
        joints = {joint.name: joint for joint in by_name(world)[door["name"]].model.joints}
        for expected in door["joints"]:
            joint = joints[expected["name"]]
            assert (joint.kind, joint.parent) == (expected["type"], -1)
            assert [joint.lower, joint.upper] == pytest.approx(sorted([expected["closed"], expected["open"]]), abs=1e-5)


@pytest.mark.parametrize("kind", ["wall", "floor"])
def test_levels_have_all_their_triangles_in_the_right_place(rmf, kind):
    world, facts, _ = rmf
    for level in facts["levels"]:
        placement = by_name(world)[level["model"]]
        found = triangles(placement, kind)
        assert placement.static
        assert len(found) == level[f"{kind}_triangles"]
        assert found.min(axis=(0, 1)) == pytest.approx(level[f"{kind}_bbox"]["min"], abs=1e-4)
        assert found.max(axis=(0, 1)) == pytest.approx(level[f"{kind}_bbox"]["max"], abs=1e-4)
        assert {shape.mask for link in placement.model.links for shape in link.shapes} == {0x01}


def test_strict_makes_missing_includes_an_error(shared):
    with pytest.raises(ModelError, match=r"84 included models were not found.*model://Coke"):
        load_world(shared / "rmf/worlds/office/office.world", strict=True)


@pytest.mark.parametrize("source", ["TinyRobot", "model://TinyRobot"])
def test_a_request_can_name_a_robot_on_the_resource_paths(shared, source):
    model = load_model(source, [shared / "rmf/models"], trusted=False)
    assert max(len(link.shapes) for link in model.links) == 12
    assert model.drive.max_speed == 0.5


@pytest.mark.filterwarnings("error::pybullet_fleet_core.errors.FleetWarning")
@pytest.mark.parametrize("name", ["small_warehouse", "no_roof_small_warehouse"])
def test_the_aws_warehouse_is_static_and_as_large_as_its_occupancy_map(shared, name):
    world = load_world(shared / "aws_warehouse/worlds" / name / f"{name}.world")
    assert all(placement.static for placement in world.placements)
    walls = triangles(by_name(world)["aws_robomaker_warehouse_WallB_01_001"])
    # The origin in the map's YAML file, which is its lower left corner.
    assert walls.min(axis=(0, 1))[:2] == pytest.approx([-7.0, -10.5], abs=0.1)
    assert walls.max(axis=(0, 1))[:2] == pytest.approx([7.0, 10.5], abs=0.1)
