import hashlib
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from full_scene import SYSTEMS, drive, full_scene
from scenes import ARM, at, go, robot, write_walls

from pybullet_fleet_core import GoToAction, MoveAction, Pose, Simulation, snapshots
from pybullet_fleet_core._state.delta import apply_delta, make_delta
from pybullet_fleet_core._state.packing import pack
from pybullet_fleet_core.errors import InvalidValueError, SnapshotError
from pybullet_fleet_core.traffic import LaneGraph

DATA = Path(__file__).parent / "data"


def sealed(body):
    return body + hashlib.sha256(body).digest()


def test_a_delta_and_its_base_continue_as_the_full_snapshot_does(tmp_path):
    sim = full_scene(1)
    bases = [sim.snapshot()]
    for _ in range(5):
        drive(sim, 19, seed=1)
        bases.append(sim.snapshot())
        assert {snapshots.apply_delta(base, sim.snapshot(base=base)) for base in bases} == {bases[-1]}
    sim.save_snapshot(tmp_path / "delta", base=bases[3])
    delta = (tmp_path / "delta").read_bytes()
    copy = Simulation.from_snapshot(delta, base=bases[3], systems=SYSTEMS)
    drive(sim, 30)
    later = sim.state_hash()
    sim.restore(delta, base=bases[3])
    for each in (sim, copy):
        drive(each, 30)
    assert sim.state_hash() == copy.state_hash() == later


@pytest.fixture(scope="module")
def crowd():
    """10,000 robots, each on a path of its own."""
    sim, random = Simulation(collision_response="report"), np.random.default_rng(0)
    fleet = sim.group(sim.spawn_grid("cube", 10_000))
    paths = fleet.positions[:, None] + random.uniform(-0.3, 0.3, (10_000, 2, 3))
    fleet.add_actions(MoveAction(map(Pose, path)) for path in paths)
    sim.step()
    return sim, sim.snapshot()


def send_far(sim, *indices):
    for index in indices:
        sim[f"cube_{index}"].add_action(MoveAction([at(-step, step**2) for step in range(9)]), preempt=True)


@pytest.mark.parametrize(
    ("change", "limit"),
    [
        (lambda sim: None, 150),
        (lambda sim: sim["cube_5000"].set_pose(at(-4, -4)), 300),
        (lambda sim: sim.spawn("cube", [at(-4, -4)]), 2000),
        (lambda sim: sim["cube_17"].remove(), 2000),
        (lambda sim: send_far(sim, 30), 2000),
        (lambda sim: send_far(sim, 30, 4000, 9000), 3000),
    ],
    ids=["nothing", "teleport", "spawn", "removal", "longer path", "three longer paths"],
)
def test_a_delta_among_ten_thousand_robots_is_as_small_as_the_change(crowd, change, limit):
    sim, base = crowd
    sim.restore(base)
    change(sim)
    delta = sim.snapshot(base)
    assert len(delta) < limit < len(base) / 1000
    assert snapshots.apply_delta(base, delta) == sim.snapshot()


def test_new_routes_for_a_few_do_not_bring_the_routes_of_the_others_into_a_delta():
    sim = Simulation()
    robots = sim.spawn("diff_robot", [at(0, 2 * row, 0) for row in range(40)])
    sim.traffic.add_graph(LaneGraph.grid(50, 40, 2.0), robots)
    sim.group(robots).add_actions(GoToAction(f"49_{row}") for row in range(40))
    sim.step(3)
    unchanged = sim.fork()
    for row in (2, 21, 37):
        robots[row].add_action(GoToAction(f"{row}_{row}"), preempt=True)
    sim.step(3)
    unchanged.step(3)
    # The others' nodes and lanes alone would take 2 bytes each.
    assert len(sim.snapshot(unchanged.snapshot())) < 37 * 50 * 2 * 2 / 2


def test_a_model_is_in_a_delta_only_if_it_is_new(tmp_path):
    sim, ends = Simulation(), np.random.default_rng(0).uniform(0, 50, (2, 400, 4))
    first = sim.add_object(write_walls(tmp_path / "first.obj", *ends[0]))
    without = sim.snapshot()
    sim.add_object(write_walls(tmp_path / "second.obj", *ends[1]))
    both = sim.snapshot()
    assert len(sim.snapshot(without)) > ends[1].nbytes
    first.remove()
    robot(sim, "arm", at(0, 0), ARM)
    assert len(sim.snapshot(both)) < ends[1].nbytes / 2
    assert b'"shoulder"' in sim.snapshot(both)
    assert b'"shoulder"' not in sim.snapshot(sim.snapshot())


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f8"])
def test_any_edit_of_any_array_comes_back_exactly_and_costs_little(dtype):
    random = np.random.default_rng(0)
    for trial in range(60):
        size = int(random.choice([0, 1, 40, 300, 20_000]))
        values = random.integers(0, (np.dtype(dtype).itemsize ** 2 + 1, 250)[trial % 2], size).astype(dtype)
        edited = values
        for _ in range(edits := random.integers(4)):
            place, gone, added = random.integers(len(edited) + 1), *random.integers(12, size=2)
            edited = np.concatenate([edited[:place], np.arange(added, dtype=dtype), edited[place + gone :]])
        base, full = (sealed(b"FLEETSIM\4\0\0\0" + pack({"a": each, "b": values})) for each in (values, edited))
        delta = make_delta(base, full)
        assert apply_delta(base, delta) == full
        assert len(delta) < 200 + 250 * edits


@pytest.fixture
def history():
    """A simulation at tick 9, its snapshots of the ticks 2 and 4, and a delta of tick 7 against the first."""
    sim = Simulation()
    go(robot(sim, "a", at(0, 0)), at(5, 0))
    saved = []
    for steps, base in ((2, None), (2, None), (3, 0)):
        sim.step(steps)
        saved.append(sim.snapshot(None if base is None else saved[base]))
    sim.step(2)
    return sim, *saved


def test_a_delta_is_refused_with_any_base_but_its_own(history):
    sim, base, other, delta = history
    before, twin = sim.state_hash(), Simulation.from_snapshot(base)
    twin["a"].set_pose(at(1e-9, 0))
    cases = [
        (other, rf"tick 7 was made against the snapshot {base[-32:].hex()[:12]} of tick 2, but .* of tick 4"),
        (twin.snapshot(), r"of tick 2, but the base given is the snapshot \w+ of tick 2"),
        (None, "of tick 2, and is nothing without it"),
        (delta, "base is itself a delta"),
        (b"", "base is not a snapshot"),
        (base[:100] + b"?" + base[101:], "base's checksum"),
    ]
    for wrong, message in cases:
        with pytest.raises(SnapshotError, match=message):
            sim.restore(delta, wrong)
    for wrong, message in cases[3:]:
        with pytest.raises(SnapshotError, match=message):
            sim.snapshot(wrong)
    with pytest.raises(InvalidValueError, match="base is bytes"):
        sim.snapshot("a/path")
    with pytest.raises(SnapshotError, match="not a delta"):
        snapshots.apply_delta(delta, base)
    assert sim.state_hash() == before


def test_a_full_snapshot_needs_no_base_and_minds_none(history):
    sim, base, other, _ = history
    sim.restore(other, base)
    assert sim.tick == 4


def test_every_cut_and_every_changed_byte_is_refused_and_the_simulation_is_untouched(history):
    sim, base, _, delta = history
    before, move = sim.state_hash(), sim["a"].actions[0]
    for data in (delta, base):
        for place in range(len(data)):
            with pytest.raises(SnapshotError, match="not a snapshot" if place < 8 else "truncated"):
                sim.restore(data[:place], base)
            cause = "not a snapshot" if place < 8 else "format version" if place < 12 else "altered"
            with pytest.raises(SnapshotError, match=cause):
                sim.restore(data[:place] + bytes([data[place] ^ 0x40]) + data[place + 1 :], base)
        with pytest.raises(SnapshotError, match="altered"):
            sim.restore(data + b"\n", base)
    assert (sim.state_hash(), move.status.name) == (before, "RUNNING")


def test_a_delta_of_a_newer_release_is_refused_by_its_version(history):
    sim, base, _, delta = history
    with pytest.raises(SnapshotError, match=r"delta has format version 2.*newer release"):
        sim.restore(sealed(delta[:8] + b"\2" + delta[9:-32]), base)
    newer = sealed(base[:8] + b"\x63" + base[9:-32])
    with pytest.raises(SnapshotError, match=r"snapshot has format version 99.*newer release"):
        sim.restore(make_delta(base, newer), base)


def test_a_wrong_table_under_a_right_checksum_is_refused(history):
    sim, base, _, delta = history
    end = 76 + struct.unpack_from("<Q", delta, 68)[0]
    table = np.frombuffer(zlib.decompress(delta[76:end]), "<i8")
    for place in range(len(table)):
        for nonsense in (-(2**62), -1 - table[place], table[place] + 1, 2**62):
            packed = zlib.compress(np.concatenate([table[:place], [nonsense], table[place + 1 :]]).tobytes())
            forged = sealed(delta[:68] + struct.pack("<Q", len(packed)) + packed + delta[end:-32])
            try:
                assert snapshots.apply_delta(base, forged) == snapshots.apply_delta(base, delta)
            except SnapshotError as error:
                assert "content is not valid" in str(error)  # noqa: PT017
    with pytest.raises(SnapshotError, match="content is not valid"):
        sim.restore(sealed(delta[:80] + delta[-40:-32]), base)


def test_a_delta_of_version_1_opens():
    """The file is never written again. It leads from the snapshot of format 2 to that of format 1."""
    first, second = ((DATA / f"format_{version}.snapshot").read_bytes() for version in (1, 2))
    assert snapshots.apply_delta(second, (DATA / "version_1.delta").read_bytes()) == first


def test_a_snapshot_of_an_older_format_can_be_a_base():
    base = (DATA / "format_2.snapshot").read_bytes()
    sim = Simulation.from_snapshot(base)
    sim.step(5)
    assert Simulation.from_snapshot(sim.snapshot(base), base).state_hash() == sim.state_hash()
