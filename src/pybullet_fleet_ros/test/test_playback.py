"""A recording on the node's topics."""

from contextlib import contextmanager

import pytest
from marker_viewer import Viewer
from rmf_world import WORLD
from ros_support import at, attached, box_urdf, first, nanoseconds, result, status, xyz
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from test_embedding import embedded, run_until
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import MoveAction, Pose, SimObject, Simulation
from pybullet_fleet_core.recording import Recorder
from pybullet_fleet_msgs.msg import Collision, Collisions, ErrorCode, FleetPoses, MoveGoal
from pybullet_fleet_ros import qos
from pybullet_fleet_ros.harness.client import Client
from pybullet_fleet_ros.harness.domain import private_domain
from pybullet_fleet_ros.harness.process import Process
from pybullet_fleet_ros.harness.running import running_node

pytest.importorskip("mcap", reason="Recordings need the extra `record`.")

STEP = 50_000_000


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """15 s at two frames a second: the file, the simulation at its end, and the truth at each step by its stamp."""
    folder, truth = tmp_path_factory.mktemp("playback"), {}
    (folder / "site.world").write_text(WORLD)
    sim = Simulation(timestep=0.05, collision_response="report")
    SimObject.from_sdf(folder / "site.world", sim)
    sim.add_object("box", Pose((-47, 0, 0)), name="pillar")
    (arm,) = sim.spawn(box_urdf(extra=attached("arm", 1, "continuous")), [Pose((-50, 0, 0))], names=["arm"])
    arm.add_action(MoveAction([Pose((-20, 0, 0))]))
    arm.set_joint_targets({"arm_joint": 3.0})

    def note(sim):
        truth[sim.tick * STEP] = {robot.name: robot.pose.position for robot in sim.robots}, arm.joint_positions

    note(sim)
    sim.on_step(note)
    with Recorder(sim, folder / "run.mcap", rate=2):
        sim.step(103)
        sim.site.doors["front"].open()
        sim["bee"].remove()
        sim.spawn("cube", [Pose((-60, 0, 0))], names=["late"])[0].add_action(MoveAction([Pose((-60, 30, 0))]))
        note(sim)
        sim.step(197)
    return folder / "run.mcap", sim, truth


def stamp(message):
    return nanoseconds(message.header.stamp)


def test_each_message_of_a_playback_shows_the_run_as_it_was_at_its_stamp(run, tmp_path):
    file, sim, truth = run
    rates = {f"{name}_rate": 0 for name in ("tf", "pose", "joint_state")}
    with running_node(
        replay=file, replay_start=1, start_paused=True, real_time_factor=10, snapshot_dir=tmp_path, **rates
    ) as client:
        poses, joints = client.listen(FleetPoses, "fleet/poses"), client.listen(JointState, "fleet/joint_states")
        tf, contacts = client.listen(TFMessage, "/tf"), client.listen(Collisions, "fleet/collisions")
        clocks, viewer = client.listen(Clock, "/clock"), Viewer(client, "fleet/markers", qos.LATCHED)
        client.wait_for(lambda: poses and joints and tf and contacts and clocks and viewer.markers)

        sim.save_snapshot(tmp_path / "other.snapshot")
        answers = [
            client.call("fleet/spawn", model="cube", poses=[at(0, 70)]),
            client.call("fleet/remove", names=["arm"]),
            client.call("fleet/move_many", goals=[MoveGoal(robot="arm", path=[at(0)])]),
            client.call("fleet/set_battery_charge", name="ant", charge=0.5),
            client.call("fleet/save_snapshot", name="new"),
            client.call("fleet/load_snapshot", name="other"),
            result(client, client.send(robot="arm", path=[at(0)])),
        ]
        assert {(each.error_code, "playback" in each.error_msg) for each in answers} == {(ErrorCode.UNSUPPORTED, True)}

        assert client.call("fleet/resume").success
        end = 15 * 10**9
        client.wait_for(lambda: stamp(poses[-1]) == stamp(joints[-1]) == nanoseconds(clocks[-1].clock) == end)
        client.wait_for(lambda: "The playback is over at 15 s" in client.server.output)
        assert not client.call("fleet/resume").success
        assert (status(client, "playback").message, status(client, "simulation").message) == ("Over", "Paused")
        for name in ("front", "late", "pillar"):
            client.wait_for(lambda name=name: viewer.namespaces_showing(sim[name]))
        client.wait_for(lambda: any(each.ended for each in contacts))
        # A frame holds no tasks and no sessions, so Open-RMF would be told old ones.
        assert not client.node.count_publishers("/robot_state") + client.node.count_publishers("/lift_states")
        assert all("[INFO]" in line for line in client.server.output.splitlines()), client.server.output

    assert set(map(stamp, poses)) >= set(range(10**9, end + 1, 10 * STEP))
    assert stamp(poses[0]) == 10**9
    for message in poses:
        shown = {name: xyz(pose.position) for name, pose in zip(message.names, message.poses, strict=True)}
        assert shown == {name: pytest.approx(place, abs=1e-4) for name, place in truth[stamp(message)][0].items()}
    for each in (each for message in tf for each in message.transforms if each.child_frame_id == "arm/base_link"):
        assert xyz(each.transform.translation) == pytest.approx(truth[stamp(each)][0]["arm"], abs=1e-4)
    for message in joints:
        angle = message.position[message.name.index("arm/arm_joint")]
        assert angle == pytest.approx(truth[stamp(message)][1]["arm_joint"], abs=1e-4)
    pair = Collision(first="arm", second="pillar")
    changes = [(pair in each.began, pair in each.touching) for each in contacts if pair in each.began + each.ended]
    assert changes == [(True, True), (False, False)]


@contextmanager
def replayed(*arguments):
    with (
        private_domain() as domain,
        Process(["fleetsim", "replay", *map(str, arguments)], domain) as process,
        Client(domain, process) as client,
    ):
        client.connect()
        yield client


def test_fleetsim_replay_plays_a_stretch_onto_the_topics(run, tmp_path):
    file, _, truth = run
    odd = tmp_path / '1: it\'s "mine", größer #.mcap'
    odd.symlink_to(file)
    with replayed(odd, "--ros", "--at", "0:06", "--until", "8", "--speed", "7") as client:
        client.wait_for(lambda: "The playback is over at 8 s" in client.server.output)
        assert "from 6 to 8 s" in client.server.output
        poses = first(client, FleetPoses, "fleet/poses")
        assert stamp(poses) == 8 * 10**9
        assert xyz(poses.poses[poses.names.index("late")].position) == pytest.approx(truth[8 * 10**9][0]["late"])
        assert {pair.key: pair.value for pair in status(client, "simulation").values}[
            "requested_real_time_factor"
        ] == "7.0"
        assert client.server.stop(120) == 0


def test_a_playback_pauses_where_its_file_is_damaged(tmp_path):
    file, sim = tmp_path / "run.mcap", Simulation()
    fleet = sim.group(sim.spawn_grid("cube", 400))
    fleet.add_actions(MoveAction([Pose((x + 900, y, z))]) for x, y, z in fleet.positions)
    with Recorder(sim, file):
        sim.step(150)
    data = bytearray(file.read_bytes())
    data[len(data) * 2 // 3] ^= 0xFF
    file.write_bytes(data)
    with embedded(replay=str(file), real_time_factor=0) as node:
        run_until(node, lambda: node.context.pacer.paused)
        assert "damaged" in node.context.playback.error
        # One second to reach 1 m/s costs half a metre.
        time = node.context.clock.nanoseconds / 1e9
        assert 1 < time < 15
        assert node.sim["cube_0"].pose.position[0] == pytest.approx(time - 0.5, abs=0.06)
