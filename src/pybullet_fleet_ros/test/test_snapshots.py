"""Saving and loading snapshots by name."""

import os

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from ros_support import FAR, at, first, nanoseconds, ok, positions, result, spawn, state, under_way
from rosgraph_msgs.msg import Clock

from pybullet_fleet_core import Pose, Simulation
from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses

SERVICES = ["fleet/save_snapshot", "fleet/load_snapshot"]


def test_open_goals_end_with_restored_and_the_saved_moves_go_on(paused):
    spawn(paused, "saved", "later")
    saved = paused.send(robot="saved", path=[at(2)])
    paused.wait_for(lambda: saved.handle is not None)
    ok(paused.call("fleet/save_snapshot", name="moving"))
    later = paused.send(robot="later", path=[at(2, 2)])
    paused.wait_for(lambda: later.handle is not None)
    ok(paused.call("fleet/load_snapshot", name="moving"))
    for goal in (saved, later):
        assert (result(paused, goal).error_code, goal.status) == (ErrorCode.RESTORED, GoalStatus.STATUS_ABORTED)
    paused.call("fleet/resume")
    first(paused, FleetPoses, "fleet/poses", where=lambda message: message.poses[0].position.x == pytest.approx(2))
    assert positions(paused)["later"] == (0, 2, 0)


def test_a_snapshot_from_python_brings_its_timestep_and_poses_given_as_ints_or_numpy_scalars(paused, snapshots):
    sim = Simulation(timestep=0.3)
    sim.spawn("cube", [Pose((1, 2, 3))], names=["ints"])
    sim.spawn("cube", [Pose((np.float32(0.5), np.int64(4), np.uint8(5)))], names=["scalars"])
    sim.step(1000)
    sim.save_snapshot(snapshots / "python.snapshot")
    before = nanoseconds(first(paused, Clock, "/clock").clock)
    ok(paused.call("fleet/load_snapshot", name="python"))
    assert positions(paused) == {"ints": (1, 2, 3), "scalars": (0.5, 4, 5)}
    goal = paused.send(robot="ints", path=[at(FAR, 2, 3)])
    assert paused.wait_for(lambda: goal.feedback)[0].current_pose.pose == at(1, 2, 3)
    paused.call("fleet/resume")
    under_way(paused, goal)
    passed = nanoseconds(goal.feedback[-1].current_pose.header.stamp) - before
    assert passed > 0
    assert passed % 300_000_000 == 0


@pytest.mark.parametrize("service", SERVICES)
def test_a_name_cannot_lead_out_of_the_folder(paused, snapshots, tmp_path, service):
    outside = tmp_path / "outside.snapshot"
    outside.write_bytes(b"untouched")
    absolute, files = str(tmp_path / "outside"), sorted(snapshots.iterdir())
    for name in (absolute, os.path.relpath(absolute, snapshots), "", "..", ".hidden", "a/b", "a\\b", "a\n", "x" * 300):
        assert paused.call(service, name=name).error_code == ErrorCode.INVALID_VALUE, name
    assert outside.read_bytes() == b"untouched"
    assert sorted(snapshots.iterdir()) == files


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("kind", ["link", "dangling link", "pipe", "folder"])
def test_only_plain_files_are_used(paused, snapshots, tmp_path, service, kind):
    name, target, content = tmp_path.name, tmp_path / "target", (snapshots / "empty.snapshot").read_bytes()
    file = snapshots / f"{name}.snapshot"
    if kind == "link":
        target.write_bytes(content)
    {"pipe": os.mkfifo, "folder": os.mkdir}.get(kind, lambda path: path.symlink_to(target))(file)
    spawn(paused, "a")
    assert paused.call(service, name=name).error_code == ErrorCode.BAD_SNAPSHOT
    assert [each.read_bytes() for each in tmp_path.iterdir()] == ([content] if kind == "link" else [])
    assert list(positions(paused)) == ["a"]


def test_a_missing_or_damaged_snapshot_changes_nothing(paused, snapshots):
    spawn(paused, "a")
    goal = paused.send(robot="a", path=[at(1)])
    paused.wait_for(lambda: goal.handle is not None)
    before = state(paused, snapshots)
    (snapshots / "torn.snapshot").write_bytes(before[:-10])
    missing = paused.call("fleet/load_snapshot", name="emptyy")
    assert missing.error_code == ErrorCode.UNKNOWN_NAME
    assert "empty" in missing.error_msg.replace("emptyy", "")
    assert paused.call("fleet/load_snapshot", name="torn").error_code == ErrorCode.BAD_SNAPSHOT
    assert state(paused, snapshots) == before
    paused.call("fleet/resume")
    ok(result(paused, goal))
