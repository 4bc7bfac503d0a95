"""Recording the node, and going on from what it recorded."""

import json
import resource
import signal
import subprocess

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, Vector3
from rclpy.serialization import deserialize_message
from rmf_dispenser_msgs.msg import DispenserRequest, DispenserResult
from rmf_door_msgs.msg import DoorState
from rmf_fleet_msgs.msg import ModeRequest, PauseRequest, RobotMode, RobotState
from rmf_ingestor_msgs.msg import IngestorRequest, IngestorResult
from rmf_lift_msgs.msg import LiftState
from rmf_support import building_map, path, running_site
from ros_support import FAR, at, first, nanoseconds, ok, positions, result, spawn, state, status, under_way, xyz
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from test_embedding import embedded, run_until
from test_rmf_topics import OPEN, SUCCESS, announce, arrived, door, door_is, fault, finished, in_mode, lift, statuses
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import FleetError, Pose, Simulation
from pybullet_fleet_core.recording import Recorder, Recording
from pybullet_fleet_msgs.msg import ErrorCode, FleetPoses, MoveGoal
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.running import running_node

mcap_reader = pytest.importorskip("mcap.reader", reason="Recordings need the extra `record`.")


def fleetsim(*arguments):
    ended = subprocess.run(["fleetsim", *map(str, arguments), "--json"], capture_output=True, text=True, timeout=600)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return json.loads(ended.stdout)


def state_hash(client, folder):
    """That of a paused node, by a way that has nothing to do with recordings."""
    return Simulation.from_snapshot(state(client, folder)).state_hash()


def use_the_fleet_s_endpoints(client):
    spawn_at = {"model": "diff_robot", "names": ["one", "two", "three"], "poses": [at(-50, y) for y in (0, 5, 10)]}
    ok(client.call("fleet/spawn", **spawn_at))
    canceled, replaced = client.send(robot="one", path=[at(-FAR)]), client.send(robot="two", path=[at(-FAR, 5)])
    under_way(client, canceled)
    under_way(client, replaced)
    canceled.handle.cancel_goal_async()
    ok(client.call("fleet/move_many", goals=[MoveGoal(robot="three", path=[at(-FAR, 10)])]))
    under_way(client, client.send(robot="two", path=[at(-FAR, 6)], max_speed=0.3))
    assert [result(client, goal).error_code for goal in (canceled, replaced)] == [
        ErrorCode.CANCELED,
        ErrorCode.PREEMPTED,
    ]
    assert client.call("fleet/spawn", **spawn_at).error_code == ErrorCode.DUPLICATE_NAME
    ok(client.call("fleet/set_battery_charge", name="ant", charge=0.6))
    ok(client.call("fleet/remove", names=["one"]))


def use_open_rmf_s_topics(rmf):
    announce(rmf, "bugs", "ant")
    rmf.send(DispenserRequest(request_guid="1", target_guid="tap", transporter_type="bugs"))
    assert statuses(rmf, DispenserResult, "tap", 2)[1] == ("1", SUCCESS)
    rmf.send(path("ant", "1", (0, 0), (2, -1)), door("front", OPEN), lift("L2"))
    rmf.send(
        path("bee", "1", (0, 10), (FAR, 10)), ModeRequest(robot_name="bee", mode=RobotMode(mode=RobotMode.MODE_DOCKING))
    )
    rmf.first(RobotState, "bee", lambda state: state.location.x > 0)
    rmf.send(PauseRequest(robot_name="bee"))
    rmf.first(RobotState, "bee", in_mode(RobotMode.MODE_PAUSED))
    rmf.first(RobotState, "ant", finished("1"))
    rmf.first(DoorState, "front", door_is(OPEN))
    rmf.first(LiftState, "lift", arrived("L2"))
    rmf.send(IngestorRequest(request_guid="2", target_guid="bin", transporter_type="bugs"))
    assert statuses(rmf, IngestorResult, "bin", 2)[1] == ("2", SUCCESS)
    steering = rmf.client.node.create_publisher(Twist, "cart/cmd_vel", 1)
    rmf.wait_for(steering.get_subscription_count)
    steering.publish(Twist(linear=Vector3(x=0.5), angular=Vector3(z=0.1)))
    rmf.first(RobotState, "cart", lambda state: state.location.x > 0)


def test_a_run_that_was_driven_over_ros_replays_to_the_node_s_state_hash(tmp_path):
    file = tmp_path / "run.mcap"
    with running_site(tmp_path, record=file) as rmf:
        client = rmf.client
        rmf.send(building_map())
        rmf.resume()
        use_the_fleet_s_endpoints(client)
        ok(client.call("fleet/save_snapshot", name="midway"))
        ok(client.call("fleet/remove", names=["three"]))
        rmf.during(DoorState, "front", rmf.resume(), 1)
        ok(client.call("fleet/load_snapshot", name="midway"))
        use_open_rmf_s_topics(rmf)
        rmf.pause()
        for service, name in [("set_door_jammed", "back"), ("set_lift_offline", "lift"), ("set_robot_stalled", "two")]:
            ok(fault(rmf, service, name))
        rmf.during(DoorState, "front", rmf.resume(), 1)
        rmf.pause()
        # No step follows these, and the goal is still open at the shutdown.
        ok(client.call("fleet/spawn", model="cube", names=["last"], poses=[at(70, 70)]))
        goal = client.send(robot="last", path=[at(80, 70)])
        client.wait_for(lambda: goal.feedback)
        expected, places = state_hash(client, tmp_path), positions(client)
        assert status(client, "recording").level == DiagnosticStatus.OK
        assert client.server.stop(120) == 0
        assert f"state hash {expected}" in client.server.output

    verified = fleetsim("replay", file, "--verify")
    assert (verified["state_hash"], verified["difference"], verified["complete"]) == (expected, None, True)
    assert fleetsim("replay", file)["state_hash"] == expected

    with embedded(replay=str(file), real_time_factor=0) as fleet:
        poses = []
        fleet.node.create_subscription(FleetPoses, "fleet/poses", poses.append, 1)
        run_until(fleet, lambda: fleet.context.pacer.paused)
        run_until(fleet, lambda: poses and poses[-1].header.stamp == fleet.context.clock.stamp)
    assert dict(zip(poses[-1].names, (xyz(pose.position) for pose in poses[-1].poses), strict=True)) == places

    with file.open("rb") as opened:
        records = mcap_reader.make_reader(opened).iter_messages(topics=["/tf"])
        messages = [(record.log_time, deserialize_message(record.data, TFMessage)) for _, _, record in records]
    assert all(nanoseconds(each.header.stamp) == time for time, message in messages for each in message.transforms)
    last = {each.child_frame_id: each for _, message in messages for each in message.transforms}
    for name, place in places.items():
        assert last[f"{name}/base_link"].header.frame_id == "map"
        assert xyz(last[f"{name}/base_link"].transform.translation) == pytest.approx(place, abs=1e-4)


def test_a_scenario_that_was_killed_goes_on_from_its_recording_to_where_it_would_have_ended(tmp_path):
    file, rest = tmp_path / "killed.mcap", tmp_path / "rest.mcap"
    # It waits for the client, so that the kill is long before the end.
    options = {"scenario": "warehouse", "robots": 6, "duration": 200, "real_time_factor": 5, "start_paused": True}
    with running_node(record=file, snapshot_dir=tmp_path, **options) as client:
        client.call("fleet/resume")
        first(client, Clock, "/clock", where=lambda message: message.clock.sec >= 2)
        ok(client.call("fleet/set_battery_charge", name=next(iter(positions(client))), charge=0.1))
        drained = first(client, Clock, "/clock").clock.sec
        first(client, Clock, "/clock", where=lambda message: message.clock.sec > drained + 1)
        client.call("fleet/pause")
        ok(client.call("fleet/set_battery_charge", name=list(positions(client))[-1], charge=0.2))
        paused = Simulation.from_snapshot(state(client, tmp_path))

        def is_on_disk():
            with Recording(file) as recording:
                return recording.end >= paused.time - 1e-6

        client.wait_for(is_on_disk)
        client.server.signal(signal.SIGKILL)
        assert client.server.wait(120) == -signal.SIGKILL

    verified = fleetsim("replay", file, "--verify")
    assert (verified["state_hash"], verified["complete"]) == (paused.state_hash(), False)
    paused.step(round(200 / paused.timestep) - paused.tick)
    with running_node(resume=file, record=rest, record_rate=0.5, real_time_factor=0) as client:
        assert json.loads(first(client, String, "fleet/results", qos.LATCHED).data)["state_hash"] == paused.state_hash()
        assert not client.node.count_subscribers("/robot_path_requests")
    assert fleetsim("replay", rest, "--verify")["state_hash"] == paused.state_hash()


def test_a_recording_that_cannot_be_written_ends_and_the_node_does_not(tmp_path):
    file = tmp_path / "run.mcap"
    with running_node(record=file, real_time_factor=20, small_fleet=0, diagnostics_rate=20) as client:
        names = [f"r{index}" for index in range(50)]
        spawn(client, *names)
        goals = [MoveGoal(robot=name, path=[at(FAR, 2 * row)]) for row, name in enumerate(names)]
        ok(client.call("fleet/move_many", goals=goals))
        # The limit also holds for the log, which is far smaller.
        limit = client.wait_for(lambda: (size := file.stat().st_size) > 30_000 and size + 100)
        resource.prlimit(client.server.pid, resource.RLIMIT_FSIZE, (limit, limit))
        client.wait_for(lambda: "File too large" in client.server.output)
        shown = status(client, "recording")
        assert (shown.level, "File too large" in shown.message) == (DiagnosticStatus.ERROR, True)
        ok(result(client, client.send(robot="r0", path=[at(positions(client)["r0"][0] + 1)])))
        assert client.server.stop(120) == 0
        assert (client.server.output.count("[ERROR]"), "Traceback" in client.server.output) == (1, False)
    assert fleetsim("replay", file, "--verify")["difference"] is None


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A cube on the reference backend that flies along x at 1 m/s, recorded for 3 s and then saved."""
    folder, sim = tmp_path_factory.mktemp("saved"), Simulation(timestep=0.1, backend="numpy")
    (cube,) = sim.spawn("cube", [Pose()], names=["a"], max_accel=1e6)
    cube.set_velocity((1, 0, 0), 0, timeout=None)
    with Recorder(sim, folder / "run.mcap"):
        sim.step(30)
    sim.save_snapshot(folder / "end.snapshot")
    return folder


@pytest.mark.parametrize(
    ("parameters", "time"),
    [
        ({"resume": "end.snapshot"}, 3.0),
        ({"resume": "run.mcap"}, 3.0),
        ({"resume": "run.mcap", "resume_at": 1.2}, 1.2),
        ({"resume": "run.mcap", "resume_at": 0}, 0.0),
    ],
)
def test_the_node_goes_on_from_a_file_at_its_time_and_on_its_backend(saved, monkeypatch, parameters, time):
    monkeypatch.chdir(saved)
    with embedded(**parameters) as fleet:
        assert (fleet.sim["a"].pose.position[0], fleet.sim.backend) == (pytest.approx(time, abs=0.06), "numpy")
        assert nanoseconds(fleet.context.clock.stamp) == round(time * 1e9)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"record": "absent/run.mcap"}, "Cannot write 'absent/run.mcap' of record"),
        ({"record": "new.mcap", "record_rate": 0}, "rate"),
        ({"record": "run.mcap", "resume": "./run.mcap"}, "record would overwrite the file of resume"),
        ({"record": "new.mcap", "replay": "run.mcap"}, "replay cannot be combined with record"),
        ({"resume": "run.mcap", "world": "warehouse", "seed": 0}, "resume cannot be combined with world, seed"),
        ({"resume": "absent.mcap"}, "absent.mcap"),
        ({"resume": "."}, "not a file"),
        ({"resume": "end.snapshot", "resume_at": 1}, "is a snapshot"),
        ({"resume": "run.mcap", "resume_at": 99}, "99"),
        ({"replay": "end.snapshot"}, "end.snapshot"),
        ({"replay": "run.mcap", "replay_start": 2, "replay_end": 1}, "replay_end is before replay_start"),
        ({"replay_start": 1}, "the parameter replay is not set"),
    ],
)
def test_parameters_that_cannot_work_are_refused_and_touch_no_file(saved, monkeypatch, parameters, words):
    monkeypatch.chdir(saved)
    before = {file: file.read_bytes() for file in saved.iterdir()}
    with pytest.raises(FleetError, match=words), embedded(**parameters):
        pass
    assert {file: file.read_bytes() for file in saved.iterdir()} == before
