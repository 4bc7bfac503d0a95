"""Nothing but the open chunk is lost to kill -9, a full disk or a cut. The oracle is a run that never stopped."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from full_scene import command, full_scene
from recording_files import flip

from pybullet_fleet_core import MoveAction, Pose, Simulation
from pybullet_fleet_core._recording import writer
from pybullet_fleet_core.errors import FleetWarning, RecordingError
from pybullet_fleet_core.recording import Recorder, Recording

mcap_reader = pytest.importorskip("mcap.reader")

STEPS = 250
# Small chunks put many writes in a kill's way. Without a limit on the disk it waits for the kill at its end.
PROGRAM = f"""
import resource, sys
from pathlib import Path
from full_scene import command
from pybullet_fleet_core import Simulation
from pybullet_fleet_core._recording import writer
from pybullet_fleet_core.errors import RecordingError
from pybullet_fleet_core.recording import Recorder

start, path, room = sys.argv[1:]
writer._CHUNK_BYTES = 10_000
sim = Simulation.from_snapshot(Path(start).read_bytes())
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
with Recorder(sim, path, snapshot_period=12, delta_period=3):
    command(sim)
    for tick in range(1, {STEPS} + 1):
        while sim.tick < tick:
            try:
                sim.step()
            except RecordingError as error:
                print(error)
        command(sim)
    if not room:
        sys.stdin.read()
print(sim.state_hash())
"""


def go_on(sim, tick=STEPS):
    """From a tick whose command has been given, to another."""
    while sim.tick < tick:
        sim.step()
        command(sim)
    return sim.state_hash()


class Unbroken:
    """The run that nothing stops, and how large its recording is at its start and its end."""

    def __init__(self, folder):
        self.start, sim = folder / "start.snapshot", full_scene(user_code=False)
        self.start.write_bytes(sim.snapshot())
        recorded = sim.fork()
        command(sim)
        self.final_hash = go_on(sim)
        with Recorder(recorded, folder / "whole.mcap", snapshot_period=12, delta_period=3) as recorder:
            self.first_size = recorder.path.stat().st_size
            command(recorded)
            go_on(recorded)
        self.last_size = recorder.path.stat().st_size

    def size_at(self, share):
        return round(self.first_size + share * (self.last_size - self.first_size))

    def launch(self, path, room=""):
        paths = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
        # Python would keep bytecode that the limit has cut short.
        arguments = [sys.executable, "-B", "-c", PROGRAM, self.start, path, str(room)]
        environment = {**os.environ, "PYTHONPATH": paths}
        return subprocess.Popen(arguments, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def resume(self, path):
        """Take the run in `path` to its end, which must be this one's. Returns the tick that it went on from."""
        before = path.read_bytes()
        with Recording(path) as recording:
            assert not recording.complete
            assert "not closed" in recording.damage
            sim = recording.simulation()
        tick = sim.tick
        assert go_on(sim) == self.final_hash
        assert path.read_bytes() == before
        return tick


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return Unbroken(tmp_path_factory.mktemp("unbroken"))


def seeds(quick, long):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(quick, long))]


@pytest.mark.parametrize("seed", seeds(1, 20))
def test_a_run_resumes_after_kill_9(unbroken, tmp_path, seed):
    path, size = tmp_path / "run.mcap", unbroken.size_at(random.Random(seed).uniform(0.1, 0.8))
    with unbroken.launch(path) as process:
        try:
            deadline = time.monotonic() + 120
            while not path.exists() or path.stat().st_size < size:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.002)
            with Recording(path) as while_written:
                seen = while_written.simulation().tick
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    assert unbroken.resume(path) >= seen > 0


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_a_full_disk_ends_the_recording_and_not_the_run_and_the_run_resumes_from_it(unbroken, tmp_path, seed):
    path, room = tmp_path / "run.mcap", unbroken.size_at(random.Random(seed).uniform(0.3, 0.8))
    with unbroken.launch(path, room) as process:
        error, final_hash = process.communicate(timeout=120)[0].splitlines()
    assert "File too large" in error
    assert (final_hash, process.returncode, path.stat().st_size) == (unbroken.final_hash, 0, room)
    assert STEPS / 10 < unbroken.resume(path) < STEPS
    with Recording(path) as recording:
        recording.save(tmp_path / "repaired.mcap")
        end = recording.end
    with Recording(tmp_path / "repaired.mcap") as repaired:
        assert (repaired.complete, repaired.end, repaired.verify().difference) == (True, end, None)


@pytest.fixture
def small(tmp_path, monkeypatch):
    """A recording with a chunk for each tick, and the hashes that each tick has before and after its commands."""
    monkeypatch.setattr(writer, "_CHUNK_SECONDS", 0)
    path, sim = tmp_path / "small.mcap", Simulation()
    (robot,) = sim.spawn("cube", [Pose.from_xyz(0, 0, 0.1)])
    hashes = {(0, sim.state_hash())}
    with Recorder(sim, path, snapshot_period=0.5, delta_period=0.3):
        robot.add_action(MoveAction([Pose.from_xyz(3, 4, 0.1)]))
        for tick in range(9):
            if tick == 4:
                sim.add_object("box", Pose.from_xyz(5, 5, 0), size=0.3)
            hashes.add((tick, sim.state_hash()))
            sim.step()
        hashes.add((9, sim.state_hash()))
    return path, hashes


def chunks_of(path):
    with path.open("rb") as file:
        return mcap_reader.make_reader(file).get_summary().chunk_indexes


@pytest.mark.parametrize("stride", [41, pytest.param(1, marks=pytest.mark.long)])
def test_a_recording_cut_anywhere_gives_the_exact_state_of_its_last_whole_chunk(small, stride):
    path, hashes = small
    ends = {
        chunk.chunk_start_offset + chunk.chunk_length + chunk.message_index_length: chunk.message_end_time // 10**8
        for chunk in chunks_of(path)
    }
    assert set(ends.values()) == set(range(10))
    for size in sorted({*range(0, path.stat().st_size, stride), *ends, *(end - 1 for end in ends)}, reverse=True):
        os.truncate(path, size)
        if size < min(ends):
            with (
                pytest.raises(RecordingError, match=r"empty|cut short|before its first snapshot"),
                Recording(path) as recording,
            ):
                recording.simulation()
        else:
            with Recording(path) as recording:
                sim = recording.simulation()
            assert sim.tick == max(tick for end, tick in ends.items() if end <= size)
            assert (sim.tick, sim.state_hash()) in hashes


@pytest.mark.parametrize("tick", [1, 2, 4, 6, 7])
def test_a_damaged_chunk_costs_no_tick_before_it_and_none_from_the_next_full_snapshot_on(small, tmp_path, tick):
    path, hashes = small
    (chunk,) = (chunk for chunk in chunks_of(path) if chunk.message_end_time == tick * 10**8)
    flip(path, chunk.chunk_start_offset + chunk.chunk_length - 20)
    with Recording(path) as recording:
        for other in [*range(tick), *range(5 if tick < 5 else 9, 10)]:
            assert (other, recording.simulation(other / 10).state_hash()) in hashes
        for call in (recording.verify, lambda: recording.simulation(tick / 10)):
            with pytest.raises(RecordingError, match=rf"damaged in the chunk from 0\.{tick}00"):
                call()
        with pytest.warns(FleetWarning, match="copy ends before"):
            recording.save(tmp_path / "copy.mcap")
    with Recording(tmp_path / "copy.mcap") as copy:
        verdict = copy.verify()
    assert (verdict.difference, verdict.tick) == (None, tick - 1)
    assert (verdict.tick, verdict.state_hash) in hashes
