import json
import math
from importlib.resources import files

import jsonschema
import pytest
from scenes import ARM, at, events_of, go, robot

from pybullet_fleet_core import FleetError, Pose, Simulation, snapshots
from pybullet_fleet_core.recording import Recorder, Recording

SCHEMA = json.loads((files("pybullet_fleet_core") / "data" / "drive.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


@pytest.fixture
def sim():
    sim = Simulation()
    go(robot(sim, "omni", at(0, 0, yaw=math.pi / 2)), at(0, 9))
    robot(sim, "wheeled", at(3, 0), drive="differential")
    robot(sim, "arm", at(9, 9, 0), ARM)
    sim.add_objects(ARM, [at(20, 20, 0)], names=["statue"], collision_mode="static")
    sim.add_object("box", at(6, 0, 0.5), name="the crate", collision_mode="3d")
    sim.step(5)
    return sim


def test_a_document_does_what_the_commands_do(sim):
    document = {
        "version": 1,
        "twist_timeout": None,
        "objects": {
            "omni": {"position": [1, 2, 0.1], "twist": [0.5, 0, 0, 0]},
            "the crate": {"orientation": [0, 0, 2, 0]},
            "arm": {"joints": {"elbow": 1}, "joint_targets": {"shoulder": -1}},
            "wheeled": {},
        },
    }
    VALIDATOR.validate(document)
    other = sim.fork()
    other["omni"].set_velocity((0.5, 0, 0), timeout=None)
    other["omni"].set_pose(at(1, 2, yaw=math.pi / 2))
    other["the crate"].set_pose(Pose((6, 0, 0.5), (0, 0, 1, 0)))
    other["arm"].set_joint_positions({"elbow": 1})
    other["arm"].set_joint_targets({"shoulder": -1})
    snapshots.drive(sim, json.dumps(document))
    assert sim.state_hash() == other.state_hash()
    sim.step(20)
    # From rest it takes 0.5 s and 0.125 m to reach that speed, along its own x axis.
    assert sim["omni"].pose.position == pytest.approx((1, 2 + 0.125 + 1.5 * 0.5, 0.1))


def test_a_twist_ends_after_half_a_second(sim):
    snapshots.drive(sim, {"objects": {"wheeled": {"twist": [0.2, 0, 0, 0]}}})
    sim.step(20)
    assert sim["wheeled"].pose.position[0] == pytest.approx(3 + 0.2 * 0.5)


def test_json_as_people_save_it_reads_as_meant(sim):
    text = '{\r\n\t"version": 1.0,\r\n\t"objects": {"the crate": {"position": [7, -2E+0, 1e-2]}}\r\n}\r\n'
    for form in (text, "\ufeff" + text, text.encode("utf-8-sig"), text.encode("utf-16")):
        copy = sim.fork()
        snapshots.drive(copy, form)
        assert copy["the crate"].pose == at(7, -2, 0.01)


def test_the_poses_and_joints_of_a_snapshot_can_be_sent_to_another_simulation(sim):
    follower = sim.fork()
    sim["arm"].set_joint_targets({"grip": 0.1, "elbow": 2})
    sim.step(3)
    objects = json.loads(snapshots.JsonFeed(sim).full())["state"]["objects"]
    wanted = ("position", "orientation", "joints")
    chosen = {name: {key: each[key] for key in wanted if key in each} for name, each in objects.items()}
    snapshots.drive(follower, {"objects": chosen})
    assert follower["arm"].joint_positions["grip_back"] == pytest.approx(-0.06)
    assert [each.link_poses for each in follower.objects] == [each.link_poses for each in sim.objects]


@pytest.mark.parametrize(
    ("name", "wishes", "code", "message", "by_schema"),
    [
        ("whealed", "{}", "UNKNOWN_NAME", r"^objects.whealed: .*wheeled", False),
        ("wheeled", "null", "INVALID_VALUE", "^objects.wheeled must be a JSON object", True),
        ("wheeled", '{"velocity": [1, 0, 0]}', "INVALID_VALUE", "^objects.wheeled.velocity cannot be set.*twist", True),
        ("wheeled", '{"position": [1, 2]}', "INVALID_VALUE", "wheeled.position must be a list of 3", True),
        ("wheeled", '{"position": null}', "INVALID_VALUE", "wheeled.position must be a list of 3", True),
        ("wheeled", '{"position": [1, true, 0]}', "INVALID_VALUE", r"wheeled.position\[1\] must be a number", True),
        ("wheeled", '{"position": [1, "2", 0]}', "INVALID_VALUE", r"wheeled.position\[1\] must be a number", True),
        ("wheeled", '{"position": [NaN, 0, 0]}', "INVALID_VALUE", r"wheeled.position\[0\] .* got nan", False),
        ("wheeled", '{"twist": [1e999, 0, 0, 0]}', "INVALID_VALUE", r"wheeled.twist\[0\] .* got inf", True),
        ("wheeled", '{"orientation": [0, 0, 0, 0]}', "INVALID_VALUE", "wheeled.orientation is zero", False),
        ("wheeled", '{"twist": [0, 1, 0, 0]}', "UNSUPPORTED", "^objects.wheeled.twist: .*sideways", False),
        ("the crate", '{"twist": [1, 0, 0, 0]}', "UNSUPPORTED", r"^objects\['the crate'\].twist: .*not a robot", False),
        ("statue", '{"joints": {"elbow": 3}}', "INVALID_VALUE", "^objects.statue.joints.elbow: .*-2 to 2", False),
        ("statue", '{"joints": {"knee": 0}}', "UNKNOWN_NAME", "^objects.statue.joints.knee: ", False),
        ("statue", '{"joints": {"grip": 0.1, "grip_back": 0}}', "UNSUPPORTED", "joints.grip_back: .*mimics", False),
        ("statue", '{"joint_targets": {"elbow": 1}}', "UNSUPPORTED", "statue.joint_targets: .*static", False),
        ("omni", "{}", "INVALID_VALUE", "'omni' is given twice", False),
    ],
)
def test_one_fault_refuses_the_whole_document_and_is_named(sim, name, wishes, code, message, by_schema):
    good = '"omni": {"position": [1, 1, 1], "twist": [1, 0, 0, 0]}, "arm": {"joints": {"elbow": 1}}'
    text = f'{{"objects": {{{good}, "{name}": {wishes}}}}}'
    before, ended = sim.state_hash(), events_of(sim, "action_ended")
    with pytest.raises(FleetError, match=message) as refusal:
        snapshots.drive(sim, text)
    assert (refusal.value.code.name, sim.state_hash(), ended) == (code, before, [])
    assert VALIDATOR.is_valid(json.loads(text)) != by_schema


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", "lacks the member 'objects'"),
        ('{"objects": []}', "objects must be a JSON object"),
        ('{"objects": {}, "tick": 3}', "^tick cannot be set"),
        ('{"objects": {}, "version": 2}', "version 2.*newer"),
        ('{"objects": {}, "twist_timeout": 0}', "twist_timeout must be"),
        ('{"objects": {},}', "cannot be read as JSON.*line 1"),
    ],
)
def test_a_fault_outside_the_objects_is_named(sim, text, message):
    with pytest.raises(FleetError, match=message):
        snapshots.drive(sim, text)


def test_a_run_that_was_driven_by_documents_replays_to_the_same_state(sim, tmp_path):
    pytest.importorskip("mcap")
    with Recorder(sim, tmp_path / "run.mcap"):
        for step in range(10):
            arm = {"joints": {"elbow": step / 9}, "joint_targets": {"shoulder": 1}, "position": [9, step, 0]}
            snapshots.drive(sim, {"objects": {"arm": arm, "omni": {"twist": [step / 9, 0, 0, 0]}}})
            with pytest.raises(FleetError, match="sideways"):
                snapshots.drive(sim, {"objects": {"arm": arm, "wheeled": {"twist": [0, 1, 0, 0]}}})
            sim.step()
    with Recording(tmp_path / "run.mcap") as recording:
        verdict = recording.verify()
        assert (verdict.difference, verdict.state_hash, verdict.commands) == (None, sim.state_hash(), 40)
        with pytest.raises(FleetError, match="playback"):
            snapshots.drive(recording.playback(), {"objects": {"omni": {"twist": [0, 0, 0, 0]}}})


def test_a_callback_sees_the_whole_document_applied(sim):
    seen = []
    sim.on_event("action_ended", lambda event: seen.append(sim["arm"].joint_positions["elbow"]))
    snapshots.drive(sim, {"objects": {"omni": {"twist": [0, 0, 0, 0]}, "arm": {"joints": {"elbow": 1}}}})
    assert seen == [1]


def test_a_pose_stops_for_nothing_and_a_twist_does(sim):
    for _ in range(60):
        snapshots.drive(sim, {"objects": {"wheeled": {"twist": [2, 0, 0, 0]}}})
        sim.step()
    assert (sim["wheeled"].blocked_by, sim.collision_count) == ("the crate", 0)
    snapshots.drive(sim, {"objects": {"wheeled": {"position": [8, 0, 0.1], "twist": [0, 0, 0, 0]}}})
    sim.step()
    assert sim.collision_count == 0
    snapshots.drive(sim, {"objects": {"wheeled": {"position": [6, 0, 0.1]}}})
    sim.step()
    assert sim.collisions == [("the crate", "wheeled")]
