"""The standard simulation_interfaces: entities and features."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose, Quaternion, Twist, Vector3
from ros_support import at, attached, box_urdf, ok, ros_names_with, xyz
from simulation_interfaces import srv
from simulation_interfaces.action import SimulateSteps
from simulation_interfaces.msg import Bounds, EntityCategory, EntityFilters, Result, SimulationState, TagsFilter
from simulation_interfaces.msg import SimulatorFeatures as Features
from standard_support import SERVICES, good, stamped

import pybullet_fleet_core as core

SPAWN, RESET = srv.SpawnEntity.Response, srv.ResetSimulation.Request
WORLD = ["pillar", "resident"]


def bounds(kind, *points):
    return Bounds(type=kind, points=[Vector3(x=float(x), y=float(y), z=float(z)) for x, y, z in points])


def category(standard, *kinds):
    return standard.names(categories=[EntityCategory(category=kind) for kind in kinds])


def with_mesh(uri):
    return box_urdf().replace('<box size="0.2 0.2 0.2"/>', f'<mesh filename="{uri}"/>')


def with_include(uri):
    return f'<sdf version="1.9"><model name="m"><link name="l"/><include><uri>{uri}</uri></include></model></sdf>'


def test_each_listed_feature_works_and_each_other_one_is_unsupported_or_has_no_service(standard):
    def call(service, **fields):
        return lambda: standard.call(service, **fields).result.result

    def choose(**filters):
        return call("get_entities", filters=EntityFilters(**filters))

    def by_action():
        goal = standard.send(SimulateSteps, "simulate_steps", steps=2)
        return standard.wait_for(lambda: goal.result).result.result

    trials = {
        "SPAWNING": call("spawn_entity", name="a", uri="cube"),
        "SPAWNING_RESOURCE_STRING": call("spawn_entity", resource_string=box_urdf()),
        "DELETING": call("delete_entity", entity="a"),
        "ENTITY_TAGS": choose(tags=TagsFilter(tags=["red"])),
        "ENTITY_BOUNDS_BOX": choose(bounds=bounds(Bounds.TYPE_BOX, (1, 1, 1), (0, 0, 0))),
        "ENTITY_BOUNDS_CONVEX": choose(bounds=bounds(Bounds.TYPE_CONVEX_HULL, (0, 0, 0), (1, 0, 0), (0, 1, 0))),
        "ENTITY_CATEGORIES": choose(categories=[EntityCategory()]),
        "ENTITY_STATE_GETTING": call("get_entity_state", entity="pillar"),
        "ENTITY_STATE_SETTING": call("set_entity_state", entity="box"),
        "SIMULATION_RESET": call("reset_simulation"),
        "SIMULATION_RESET_TIME": call("reset_simulation", scope=RESET.SCOPE_TIME),
        "SIMULATION_RESET_STATE": call("reset_simulation", scope=RESET.SCOPE_STATE),
        "SIMULATION_RESET_SPAWNED": call("reset_simulation", scope=RESET.SCOPE_SPAWNED),
        "SIMULATION_STATE_GETTING": call("get_simulation_state"),
        "SIMULATION_STATE_SETTING": lambda: standard.switch(SimulationState.STATE_PLAYING).result.result,
        "SIMULATION_STATE_PAUSE": lambda: standard.switch(SimulationState.STATE_PAUSED).result.result,
        "STEP_SIMULATION_SINGLE": call("step_simulation"),
        "STEP_SIMULATION_MULTIPLE": call("step_simulation", steps=2),
        "STEP_SIMULATION_ACTION": by_action,
    }
    features = standard.call("get_simulator_features").features
    listed = {name for name in dir(Features) if name.isupper() and getattr(Features, name) in list(features.features)}
    assert len(listed) == len(features.features)
    assert listed <= trials.keys()
    assert {name: trial() for name, trial in trials.items()} == {
        name: Result.RESULT_OK if name in listed else Result.RESULT_FEATURE_UNSUPPORTED for name in trials
    }
    assert features.spawn_formats == ["sdf", "urdf"]
    # The features without a trial are those of further services.
    offered = standard.client.node.get_service_names_and_types()
    standards = {name for name, (kind,) in offered if kind.startswith("simulation_interfaces/srv/")}
    assert standards == {f"/sim/{name}" for name in SERVICES}


def test_a_model_is_spawned_by_name_uri_file_or_text(standard, models):
    crate = models / "crate"
    for index, uri in enumerate(["crate", "model://crate", f"file://{crate}/model.urdf", str(crate)]):
        assert standard.spawn(f"c{index}", uri, at(index, 1, 2)).entity_name == f"c{index}"
        assert standard.position(f"c{index}") == (index, 1, 2)
    assert standard.spawn("", "", resource_string=box_urdf("own name")).entity_name == "own name"
    assert [standard.spawn("", "crate", allow_renaming=True).entity_name for _ in "ab"] == ["crate", "crate_1"]


def test_what_has_a_drive_joints_or_a_namespace_becomes_a_robot(standard):
    link = '<link name="l"><collision name="c"><geometry><box><size>1 1 1</size></box></geometry></collision></link>'
    wall = f'<sdf version="1.9"><model name="m"><static>true</static>{link}</model></sdf>'
    for name, uri in (("amr", "diff_robot"), ("arm", "arm"), ("tote", "tote")):
        standard.spawn(name, uri)
    standard.spawn("wall", "", resource_string=wall)
    standard.spawn("turret", "", resource_string=box_urdf(extra=attached("top", 0, "continuous")))
    standard.spawn("puck", "cube", entity_namespace="/sim/bot")
    assert category(standard, EntityCategory.CATEGORY_ROBOT) == ["amr", "arm", "puck", "resident", "turret"]
    assert category(standard, EntityCategory.CATEGORY_STATIC_OBJECT) == ["pillar", "wall"]
    assert category(standard, EntityCategory.CATEGORY_OBJECT, EntityCategory.CATEGORY_HUMAN) == ["tote"]
    tokens = ros_names_with(standard.client, "puck")
    assert tokens == {"resident": "resident", "amr": "amr", "arm": "arm", "turret": "turret", "puck": "bot"}


def test_awkward_names_get_valid_namespaces_and_can_be_asked_for(standard):
    names = ["amr-1", "3", "my robot", "cell::arm"]
    for index, name in enumerate(names):
        standard.spawn(name, pose=at(index))
    assert [standard.position(name)[0] for name in names] == [0, 1, 2, 3]
    tokens = ros_names_with(standard.client, names[-1])
    assert list(tokens.values()) == ["resident", "amr_1", "robot_3", "my_robot", "cell_arm"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"name": "pillar"}, SPAWN.NAME_NOT_UNIQUE),
        ({"name": "a\nb"}, SPAWN.NAME_INVALID),
        ({"uri": ""}, SPAWN.NO_RESOURCE),
        ({"uri": "robot.usd"}, SPAWN.UNSUPPORTED_FORMAT),
        ({"uri": "", "resource_string": "<mujoco/>"}, SPAWN.UNSUPPORTED_FORMAT),
        ({"uri": "", "resource_string": "/etc/robot.urdf"}, SPAWN.UNSUPPORTED_FORMAT),
        ({"uri": "", "resource_string": "<robot"}, SPAWN.RESOURCE_PARSE_ERROR),
        ({"uri": "", "resource_string": '<robot name="mesh format not found"/>'}, SPAWN.RESOURCE_PARSE_ERROR),
        ({"uri": "", "resource_string": box_urdf(extra='<xacro:a xmlns:xacro="x"/>')}, SPAWN.UNSUPPORTED_FORMAT),
        ({"uri": "", "resource_string": with_include("model://none")}, SPAWN.MISSING_ASSETS),
        ({"uri": "", "resource_string": with_mesh("model://crate/none.stl")}, SPAWN.MISSING_ASSETS),
        ({"uri": "", "resource_string": with_mesh("model://crate/model.urdf")}, SPAWN.UNSUPPORTED_ASSETS),
        ({"uri": "no_such_model"}, Result.RESULT_NOT_FOUND),
        ({"uri": "folder/robot.urdf"}, Result.RESULT_NOT_FOUND),
        ({"uri": "/no  such/a&b.urdf"}, Result.RESULT_NOT_FOUND),
        ({"uri": "package://no_such/robot.urdf"}, Result.RESULT_NOT_FOUND),
        ({"entity_namespace": "two words"}, SPAWN.NAMESPACE_INVALID),
        ({"entity_namespace": "resident"}, SPAWN.NAMESPACE_INVALID),
        ({"entity_namespace": "fleet"}, SPAWN.NAMESPACE_INVALID),
        ({"initial_pose": stamped(Pose(orientation=Quaternion(w=0.0)))}, SPAWN.INVALID_POSE),
        ({"initial_pose": stamped(Pose(position=Point(x=math.nan)))}, SPAWN.INVALID_POSE),
        ({"initial_pose": stamped(at(1e9))}, SPAWN.INVALID_POSE),
        ({"initial_pose": stamped(at(0), "nowhere")}, Result.RESULT_NOT_FOUND),
    ],
)
def test_a_bad_spawn_gets_the_standards_code_and_adds_nothing(standard, fields, code):
    answer = standard.call("spawn_entity", **{"name": "new", "uri": "cube"} | fields)
    assert (answer.result.result, answer.entity_name) == (code, ""), answer.result.error_message
    assert answer.result.error_message
    assert standard.names() == WORLD


def test_a_uri_reaches_no_file_outside_the_resource_paths(standard, models, tmp_path):
    (file := tmp_path / "private.urdf").write_text(box_urdf())
    (link := models / "link.urdf").symlink_to(file)
    upward = f"{models}/../{tmp_path.name}/private.urdf"
    for uri in (str(file), f"file://{file}", upward, str(link), f"model://crate/../../{tmp_path.name}/private.urdf"):
        assert standard.call("spawn_entity", uri=uri).result.result == Result.RESULT_NOT_FOUND, uri
    link.unlink()
    assert standard.names() == WORLD


def test_names_are_filtered_by_a_posix_extended_expression(standard):
    for name in ("box1", "box22", "a" * 60, "sandbox"):
        standard.spawn(name, "cube")
    assert standard.names(filter="box") == ["box1", "box22", "sandbox"]
    assert standard.names(filter="^box[[:digit:]]{2}$|^pil+") == ["box22", "pillar"]
    assert standard.names(filter="^(a+)+b") == []
    for pattern in ("(", "[[:nothing:]]", r"box\d", "((a{99}){99}){99}", "a" + "+" * 50, "(" * 9999):
        result = standard.call("get_entities", filters=EntityFilters(filter=pattern)).result
        assert (result.result, "filter" in result.error_message) == (Result.RESULT_OPERATION_FAILED, True)


def test_bounds_choose_what_overlaps_them_and_filters_apply_together(standard):
    # The pillar spans 9.5 to 10.5 in x, and -0.5 to 0.5 in y and z.
    assert standard.names(bounds=bounds(Bounds.TYPE_SPHERE, (12.5, 0, 0), (2.01, 0, 0))) == ["pillar"]
    assert standard.names(bounds=bounds(Bounds.TYPE_SPHERE, (12.5, 1, 0), (2.01, 0, 0))) == []
    assert standard.names(bounds=bounds(Bounds.TYPE_BOX, (11, 1, 1), (10.4, 0.4, 0.4))) == ["pillar"]
    assert standard.names(bounds=bounds(Bounds.TYPE_BOX, (11, 1, 1), (10.4, 0.4, 0.6))) == []
    everywhere = bounds(Bounds.TYPE_SPHERE, (0, 0, 0), (99, 0, 0))
    both = good(standard.call("get_entities_states", filters=EntityFilters(filter="ar$", bounds=everywhere)))
    assert (both.entities, xyz(both.states[0].pose.position)) == (["pillar"], (10, 0, 0))
    lacking = standard.call("get_entities", filters=EntityFilters(bounds=bounds(Bounds.TYPE_BOX, (0, 0, 0))))
    assert lacking.result.result == Result.RESULT_OPERATION_FAILED


def test_a_pose_may_be_given_in_the_frame_of_an_entity_or_of_a_robot(standard):
    good(standard.put("resident", at(1, 2, yaw=math.pi / 2), "world"))
    good(standard.call("spawn_entity", name="ahead", uri="cube", initial_pose=stamped(at(3), "resident")))
    assert standard.position("ahead") == pytest.approx((1, 5, 0))
    good(standard.put("ahead", at(0, 1), "resident/base_link"))
    assert standard.position("ahead") == pytest.approx((0, 2, 0))


def test_a_pose_of_ints_and_numpy_scalars_is_reported_with_its_values(standard, snapshots):
    sim = core.Simulation()
    sim.spawn("cube", [core.Pose((1, np.int32(2), np.float32(0.5)), (0, 0, 1, 0))], names=["whole"])
    sim.save_snapshot(snapshots / "whole.snapshot")
    ok(standard.client.call("fleet/load_snapshot", name="whole"))
    pose = standard.state_of("whole").pose
    assert (*xyz(pose.position), pose.orientation.z) == (1, 2, 0.5, 1)


def test_a_robot_takes_up_a_twist_and_keeps_it_until_it_is_given_none(standard):
    north = Twist(linear=Vector3(y=0.2))
    good(standard.put("resident", at(0, yaw=math.pi / 2), twist=north))
    standard.step(100)
    state = standard.state_of("resident")
    assert (state.header.frame_id, xyz(state.twist.linear)) == ("map", pytest.approx((0, 0.2, 0)))
    good(standard.put("resident", at(3)))
    standard.step(10)
    assert standard.position("resident") == (3, 0, 0)


def test_a_state_that_cannot_be_set_changes_nothing(standard):
    standard.spawn("tote", "tote")
    sideways, before = Twist(linear=Vector3(y=1.0)), standard.call("get_entities_states")
    assert standard.put("resident", at(1), twist=sideways).result.result == Result.RESULT_OPERATION_FAILED
    assert standard.put("pillar", at(1), twist=sideways).result.result == Result.RESULT_OPERATION_FAILED
    assert standard.put("tote", at(1), twist=sideways).result.result == Result.RESULT_FEATURE_UNSUPPORTED
    assert standard.put("tote", at(math.inf)).result.result == srv.SetEntityState.Response.INVALID_POSE
    for service in ("get_entity_state", "set_entity_state", "delete_entity"):
        assert standard.call(service, entity="nobody").result.result == Result.RESULT_NOT_FOUND
    assert standard.call("get_entities_states") == before
