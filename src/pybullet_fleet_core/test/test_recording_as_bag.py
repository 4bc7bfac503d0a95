"""Other programs open a recording. The oracles are rosbags and the mcap library's own readers."""

import json
import math
from contextlib import closing

import numpy as np
import pytest
from recording_files import SECOND, flat, made_up_chunks, write

from pybullet_fleet_core import MoveAction, Pose, Simulation
from pybullet_fleet_core._recording.container import COMMANDS, EVENTS, TF
from pybullet_fleet_core._recording.reader import Reader
from pybullet_fleet_core._recording.tf import Transforms
from pybullet_fleet_core.recording import Recorder

mcap_reader = pytest.importorskip("mcap.reader")
highlevel = pytest.importorskip("rosbags.highlevel")
rosbag2 = pytest.importorskip("rosbags.rosbag2")
typesys = pytest.importorskip("rosbags.typesys")

CHUNKS = made_up_chunks(12)


@pytest.fixture(params=["finished", "repaired"])
def path(request, tmp_path):
    write(tmp_path / "finished.mcap", CHUNKS, close=request.param == "finished")
    with closing(Reader(tmp_path / "finished.mcap")) as reader:
        reader.save(tmp_path / "repaired.mcap")
    return tmp_path / f"{request.param}.mcap"


@pytest.fixture(scope="module")
def jazzy():
    return typesys.get_typestore(typesys.Stores.ROS2_JAZZY)


def transforms_in(store, data):
    return store.deserialize_cdr(data, "tf2_msgs/msg/TFMessage").transforms


def test_rosbags_decodes_every_message_with_the_file_s_own_types_which_are_jazzy_s(path, jazzy):
    with highlevel.AnyReader([path]) as bag:
        read = []
        for connection, time, raw in bag.messages():
            data = bag.deserialize(raw, connection.msgtype).data
            read.append(
                (connection.topic, time, data.encode() if connection.topic in (EVENTS, COMMANDS) else bytes(data))
            )
        assert read == flat(CHUNKS)
        assert (bag.message_count, bag.start_time, bag.end_time) == (len(read), read[0][1], read[-1][1] + 1)
        assert TF in bag.topics
        for connection in bag.connections:
            assert connection.msgcount == sum(topic == connection.topic for topic, _, _ in read)
            assert bag.typestore.hash_rihs01(connection.msgtype) == jazzy.hash_rihs01(connection.msgtype)


def test_rosbags_seeks_by_the_index(path):
    with rosbag2.Reader(path) as bag:
        events = [connection for connection in bag.connections if connection.topic == EVENTS]
        times = [time for _, time, _ in bag.messages(events, start=5 * SECOND)]
    assert times
    assert times == [time for topic, time, _ in flat(CHUNKS) if topic == EVENTS and time >= 5 * SECOND]


@pytest.mark.parametrize("kind", ["SeekingReader", "NonSeekingReader"])
def test_the_mcap_library_reads_it_with_and_without_the_index(path, kind):
    def read(what):
        with path.open("rb") as file:
            return list(getattr(getattr(mcap_reader, kind)(file, validate_crcs=True), what)())

    messages = [(channel.topic, message.log_time) for _, channel, message in read("iter_messages")]
    assert messages == [message[:2] for message in flat(CHUNKS)]
    assert [attachment.name for attachment in read("iter_attachments")] == ["model"]
    assert [record.metadata["format_version"] for record in read("iter_metadata")] == ["1"]


def test_each_message_index_points_at_its_messages(path):
    """Foxglove and rosbag2 find messages by these. The Python readers do not use them."""
    from mcap.records import Chunk, Message, MessageIndex
    from mcap.stream_reader import StreamReader, get_chunk_data_stream

    found = 0
    with path.open("rb") as file:
        for index in mcap_reader.make_reader(file).get_summary().chunk_indexes:
            records = {}
            for offset in (index.chunk_start_offset, *index.message_index_offsets.values()):
                file.seek(offset)
                records[offset] = next(StreamReader(file, skip_magic=True, emit_chunks=True).records)
            assert file.tell() == index.chunk_start_offset + index.chunk_length + index.message_index_length
            chunk = records[index.chunk_start_offset]
            assert isinstance(chunk, Chunk)
            for channel, offset in index.message_index_offsets.items():
                assert isinstance(records[offset], MessageIndex)
                for time, place in records[offset].records:
                    stream, _ = get_chunk_data_stream(chunk)
                    stream.read(place + 1)
                    message = Message.read(stream, stream.read8())
                    assert (message.channel_id, records[offset].channel_id, message.log_time) == (
                        channel,
                        channel,
                        time,
                    )
                    found += 1
    assert found == len(flat(CHUNKS))


@pytest.mark.parametrize("count", [0, 1, 17])
def test_tf_holds_each_robot_s_pose_under_map(jazzy, count):
    names, poses = ["r" * (row + 1) for row in range(count)], np.random.default_rng(0).normal(size=(count, 7))
    transforms = transforms_in(jazzy, Transforms(names).message(7 * SECOND + 5, poses[:, :3], poses[:, 3:]))
    for each, name, pose in zip(transforms, names, poses.tolist(), strict=True):
        header, place, turn = each.header, each.transform.translation, each.transform.rotation
        assert (header.stamp.sec, header.stamp.nanosec, header.frame_id) == (7, 5, "map")
        assert each.child_frame_id == f"{name}/base_link"
        assert [place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w] == pose


def test_frames_are_valid_and_distinct_and_a_robot_keeps_its_own(jazzy):
    first = Transforms(["a-1", "fleet", "7 Äpfel"])
    second = Transforms(["a-1", "7 Äpfel", "a_1"], first)
    for made, tokens in ((first, ["a_1", "fleet_2", "robot_7_Apfel"]), (second, ["a_1", "robot_7_Apfel", "a_1_2"])):
        transforms = transforms_in(jazzy, made.message(0, np.zeros((3, 3)), np.zeros((3, 4))))
        assert [each.child_frame_id for each in transforms] == [f"{token}/base_link" for token in tokens]


def test_a_bag_reader_sees_a_recorded_robot_speed_up_and_another_come(tmp_path):
    sim = Simulation(timestep=0.05)
    (robot,) = sim.spawn("cube", [Pose.from_xyz(0, 0, 0.1)], names=["first"], max_speed=9.0, max_accel=1.0)
    with Recorder(sim, tmp_path / "run.mcap"):
        robot.add_action(MoveAction([Pose.from_xyz(90, 0, 0.1)], use_final_heading=False))
        sim.step(20)
        sim.spawn("cube", [Pose((0, 5, 0.1), (0, 0, math.sin(0.5), math.cos(0.5)))], names=["second one"])
        sim.step(20)
    with highlevel.AnyReader([tmp_path / "run.mcap"]) as bag:
        read = [(each.topic, time, bag.deserialize(raw, each.msgtype)) for each, time, raw in bag.messages()]
    trees = {time: message.transforms for topic, time, message in read if topic == TF}
    assert list(trees) == list(range(0, 2 * SECOND + 1, SECOND // 10))
    for time, (first, *others) in trees.items():
        assert first.header.stamp.sec * SECOND + first.header.stamp.nanosec == time
        assert first.transform.translation.x == pytest.approx((time / SECOND) ** 2 / 2)
        seen = [(each.child_frame_id, each.transform.translation.y, each.transform.rotation.z) for each in others]
        assert seen == [("second_one/base_link", 5, pytest.approx(math.sin(0.5)))] * (time >= SECOND)
    assert [json.loads(message.data)["tick"] for topic, _, message in read if topic == COMMANDS] == [0, 20]
