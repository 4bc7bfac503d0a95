"""The file under a recording: what is written is read, whatever happens to the writer or the disk."""

import os
import random
import resource
import signal
import struct
import sys
import time
import tracemalloc
import warnings
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from recording_files import SECOND, TOPICS, flat, flip, made_up_chunks, write

from pybullet_fleet_core import Simulation
from pybullet_fleet_core._recording.container import COMMANDS, EVENTS, FORMAT_VERSION, FRAMES, SNAPSHOTS, Message
from pybullet_fleet_core._recording.reader import Reader
from pybullet_fleet_core._recording.writer import Writer
from pybullet_fleet_core.errors import FleetWarning, RecordingError, UnsupportedError

mcap_writer = pytest.importorskip("mcap.writer")
either = pytest.mark.parametrize("close", [True, False], ids=["finished", "unfinished"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcap"


def everything(path):
    with closing(Reader(path)) as reader:
        return list(reader.messages(TOPICS))


@contextmanager
def disk_of(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@either
def test_every_query_gives_what_a_search_of_all_messages_gives(path, close):
    chunks = made_up_chunks(25)
    write(path, chunks, close=close)
    messages, before = flat(chunks), path.read_bytes()
    with closing(Reader(path)) as reader:
        assert (reader.complete, bool(reader.damage), reader.metadata) == (close, not close, {"backend": "näive"})
        assert (reader.start, reader.end) == (messages[0].time, messages[-1].time)
        assert reader.attachment("model") == b"a mesh " * 9
        for moment in range(0, reader.end + 2 * SECOND, SECOND // 2):
            for topic in TOPICS:
                earlier = [None, *(each for each in messages if each.topic == topic and each.time <= moment)]
                assert reader.last(topic, moment) == earlier[-1]
            later = [each for each in messages if each.topic in (EVENTS, COMMANDS) and each.time >= moment]
            assert list(reader.messages([EVENTS, COMMANDS], moment)) == later
        side_by_side = zip(reader.messages(TOPICS), reader.messages(TOPICS), strict=True)
        assert list(side_by_side) == [(each, each) for each in messages]
    assert path.read_bytes() == before


def test_a_file_cut_at_any_byte_opens_up_to_its_last_whole_chunk(path):
    chunks = made_up_chunks(4)
    sizes = write(path, chunks)
    refused = []
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        try:
            reader = Reader(path)
        except RecordingError:
            refused.append(size)
            continue
        with closing(reader):
            assert list(reader.messages(TOPICS)) == flat(chunks[: sum(end <= size for end in sizes[1:])])
            assert not reader.complete
            assert "not closed" in reader.damage
    assert sorted(refused) == list(range(len(refused)))
    assert 0 < len(refused) < sizes[0]


@either
def test_no_altered_bit_is_read_as_data_or_costs_an_earlier_chunk(path, close):
    chunks, rng = made_up_chunks(4), random.Random(1)
    sizes, messages = write(path, chunks, close=close), flat(chunks)
    # One checksum covers all of the head, and another the summary, so a sample of their bytes will do.
    offsets = [
        offset for offset in range(path.stat().st_size) if sizes[0] - 250 < offset < sizes[-1] or rng.random() < 0.2
    ]
    for offset in offsets:
        flip(path, offset, bit := rng.randrange(8))
        read, damage = [], ""
        try:
            with closing(Reader(path)) as reader:
                damage = reader.damage if close or "," in reader.damage else ""
                assert reader.metadata == {"backend": "näive"}
                for message in reader.messages(TOPICS):
                    read.append(message)
                assert reader.attachment("model") == b"a mesh " * 9
        except RecordingError as error:
            damage = str(error)
        assert read == messages[: len(read)]
        assert len(read) >= len(flat(chunks[: sum(end <= offset for end in sizes[1:])]))
        assert damage or read == messages
        flip(path, offset, bit)


@either
def test_a_damaged_chunk_is_named_and_a_copy_keeps_what_is_before_it(path, tmp_path, close):
    chunks = [[Message(FRAMES, second * SECOND, random.Random(second).randbytes(1000))] for second in range(5)]
    sizes = write(path, chunks, close=close)
    flip(path, sizes[2] + 600)
    with closing(Reader(path)) as reader:
        with pytest.raises(RecordingError, match=r"damaged in the chunk from 2\.000 to 2\.000 s: .*checksum"):
            reader.last(FRAMES, 2 * SECOND)
        assert reader.damage
        assert [reader.last(FRAMES, SECOND), reader.last(FRAMES)] == [*chunks[1], *chunks[4]]
        with pytest.warns(FleetWarning, match="2.000 s.*copy ends before"):
            reader.save(tmp_path / "copy.mcap")
    assert everything(tmp_path / "copy.mcap") == flat(chunks[:2])


def test_a_copy_that_fails_leaves_no_file_that_could_pass_for_it(path, tmp_path):
    sizes = write(path, made_up_chunks(5), close=False)
    with closing(Reader(path)) as reader, disk_of(sizes[3]), pytest.raises(RecordingError, match="too large"):
        reader.save(tmp_path / "copy.mcap")
    with pytest.raises(RecordingError, match="closed"):
        reader.save(tmp_path / "copy.mcap")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kept", [0, 50, 200])
def test_zeros_that_a_power_cut_leaves_at_the_end_are_left_out(path, kept):
    chunks = made_up_chunks(5, size=400)
    sizes = write(path, chunks, close=False)
    os.truncate(path, sizes[3] + kept)
    os.truncate(path, sizes[5])
    assert everything(path) == flat(chunks[:3])


@either
def test_a_seek_reads_little_of_the_file(path, close):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    if not Path("/proc/self/io").exists():
        pytest.skip("this system does not count the bytes that a process reads")
    noise = random.Random(0).randbytes(30_000)
    topics = [FRAMES if second % 100 else SNAPSHOTS for second in range(200)]
    write(path, [[Message(topic, second * SECOND, noise)] for second, topic in enumerate(topics)], close=close)
    Reader(path).close()
    before = bytes_read()
    with closing(Reader(path)) as reader:
        assert reader.last(SNAPSHOTS, 190 * SECOND) == (SNAPSHOTS, 100 * SECOND, noise)
        assert list(reader.messages([COMMANDS])) == []
        assert next(reader.messages([FRAMES], 190 * SECOND)) == (FRAMES, 190 * SECOND, noise)
    assert 2 * len(noise) < bytes_read() - before < path.stat().st_size / 30


def test_the_writer_s_memory_does_not_grow_with_the_file_even_as_it_closes(tmp_path):
    def peak(chunks):
        tracemalloc.start()
        try:
            writer = Writer(tmp_path / f"{chunks}.mcap", {})
            for second in range(chunks):
                writer.write(FRAMES, second * SECOND, b"frame")
                writer.flush()
            writer.close()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    # An index entry is 87 bytes even when it is serialised.
    assert peak(2000) - peak(1000) < 20 * 1000
    assert len(everything(tmp_path / "2000.mcap")) == 2000


def test_a_file_that_is_being_written_opens_with_what_is_a_second_old(path):
    with closing(Writer(path, {})) as writer:
        writer.write(FRAMES, 0, b"first")
        time.sleep(1.01)
        writer.poll()
        with closing(Reader(path)) as reader:
            writer.write(FRAMES, 1, b"second")
            writer.flush()
            assert [message.data for message in reader.messages(TOPICS)] == [b"first"]
    assert len(everything(path)) == 2


def test_large_messages_end_their_chunk_unasked_but_never_within_a_moment(path):
    with closing(Writer(path, {})) as writer:
        for second in range(10):
            for topic in (SNAPSHOTS, FRAMES):
                writer.write(topic, second * SECOND, bytes(1_500_000))
                assert len(everything(path)) == 2 * second


def test_after_a_full_disk_every_call_says_so_and_the_whole_chunks_remain(path, tmp_path):
    chunks = made_up_chunks(6)
    sizes = write(tmp_path / "whole.mcap", chunks)
    for room in range(sizes[0], (tmp_path / "whole.mcap").stat().st_size, 97):
        with disk_of(room), pytest.raises(RecordingError, match="File too large"):
            write(path, chunks)
        assert everything(path) == flat(chunks[: sum(end <= room for end in sizes[1:])])
        path.unlink()
    writer = Writer(path, {})
    with disk_of(0), pytest.raises(RecordingError, match="File too large"):
        writer.attach("a", b"")
    for call in (lambda: writer.write(FRAMES, 0, b""), lambda: writer.attach("a", b""), writer.poll, writer.close):
        with pytest.raises(RecordingError, match="File too large"):
            call()
    assert not writer.has("a")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1], ids=["ctrl-c", "another-signal"])
def test_a_signal_halfway_through_a_write_leaves_the_file_sound(path, monkeypatch, number):
    def halfway(descriptor, data, offset):
        monkeypatch.undo()
        written = os.pwrite(descriptor, data[: len(data) // 2], offset)
        signal.raise_signal(number)
        return written

    messages, writer = [Message(FRAMES, second, b"frame") for second in range(3)], Writer(path, {})
    writer.write(*messages[0])
    writer.flush()
    writer.write(*messages[1])
    monkeypatch.setattr(os, "pwrite", halfway)
    before = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            writer.flush()
    finally:
        signal.signal(number, before)
    writer.write(*messages[2])
    writer.close()
    with closing(Reader(path)) as reader:
        assert (reader.complete, list(reader.messages(TOPICS))) == (True, messages)


def test_a_file_that_is_there_is_kept_under_the_first_free_number(path, tmp_path):
    (tmp_path / "run.2.mcap").write_text("other")
    for content, kept in (("first", "run.1.mcap"), ("second", "run.3.mcap")):
        path.write_text(content)
        with pytest.warns(FleetWarning, match=kept):
            Writer(path, {}).close()
        assert ((tmp_path / kept).read_text(), everything(path)) == (content, [])
    assert (tmp_path / "run.2.mcap").read_text() == "other"


def test_a_writer_that_cannot_start_leaves_the_folder_as_it_was(path, tmp_path):
    path.write_text("yesterday")
    with warnings.catch_warnings(action="error"), pytest.raises(FleetWarning):
        Writer(path, {})
    with warnings.catch_warnings(action="ignore"), disk_of(100), pytest.raises(RecordingError, match="too large"):
        Writer(path, {})
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"run.mcap": "yesterday"}


def test_what_is_no_ordinary_file_is_refused_with_the_cause(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    causes = {
        "": "folder|directory",
        "pipe": "ordinary file",
        "no/run.mcap": "No such",
        "a\0": "null",
        "a" * 300: "long",
    }
    for name, cause in causes.items():
        for opening in (Reader, lambda path: Writer(path, {})):
            with pytest.raises(RecordingError, match=cause):
                opening(tmp_path / name)
    assert [file.name for file in tmp_path.iterdir()] == ["pipe"]


def test_other_files_are_refused_as_what_they_are(path):
    with path.open("wb") as file:
        foreign = mcap_writer.Writer(file)
        foreign.start(profile="ros2", library="libmcap 1.3")
        foreign.finish()
    contents = {
        "another program.*libmcap": path.read_bytes(),
        "is empty": b"",
        "not an MCAP file": b"robots: 12\n" * 9,
        "is a snapshot": Simulation().snapshot(),
    }
    path.unlink()
    write(path, [])
    version = b"format_version" + struct.pack("<I", 1)
    newer = path.read_bytes().replace(version + b"%d" % FORMAT_VERSION, version + b"%d" % (FORMAT_VERSION + 1))
    for cause, content in {**contents, f"format {FORMAT_VERSION + 1}, from a newer release": newer}.items():
        path.write_bytes(content)
        with pytest.raises(RecordingError, match=cause):
            Reader(path)


def test_a_wrong_call_is_refused_and_costs_nothing(path):
    with closing(Writer(path, {})) as writer:
        writer.write(FRAMES, 5, b"kept")
        for topic, moment, cause in ((FRAMES, 4, "from 5 to 4"), (FRAMES, 2**64, "cannot go"), ("/scan", 5, "/scan")):
            with pytest.raises(RecordingError, match=cause):
                writer.write(topic, moment, b"")
    with pytest.raises(RecordingError, match="closed"):
        writer.write(FRAMES, 6, b"")
    with closing(Reader(path)) as reader, pytest.raises(RecordingError, match="lacks its attachment"):
        reader.attachment("model")
    with pytest.raises(RecordingError, match="closed"):
        reader.last(FRAMES)
    assert everything(path) == [(FRAMES, 5, b"kept")]


def test_without_the_extra_the_error_says_what_to_install(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcap", None)
    for opening in (Reader, lambda path: Writer(path, {})):
        with pytest.raises(UnsupportedError, match="pip install mcap"):
            opening(path)
    assert not path.exists()
