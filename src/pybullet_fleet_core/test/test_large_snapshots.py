"""What only large snapshots have: records in columns, parts that are stored apart, and a checksum on another thread."""

import gc
import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest
from lane_scenes import fleet_on, send_to
from scenario_files import LIFTERS, STORE, start
from scenes import ARM, at, forged, go, leaves, robot, run
from state_graph import contents, differences

from pybullet_fleet_core import ErrorCode, Simulation
from pybullet_fleet_core._state.packing import pack, unpack
from pybullet_fleet_core._state.sequences import Indices, indices
from pybullet_fleet_core._state.snapshot import read_snapshot, write_snapshot
from pybullet_fleet_core._state.traffic import Debt, Mode
from pybullet_fleet_core._state.typed import MANY, by_record, decode, encode, encode_bulk
from pybullet_fleet_core.errors import SnapshotError
from pybullet_fleet_core.traffic import LaneGraph


@dataclass(slots=True)
class Mixed:
    number: int
    share: float | None
    name: str
    mode: Mode
    debt: Debt | None
    paths: list[tuple[float, ...]]
    groups: dict[str, set[int]]
    route: Indices
    flag: bool = field(default=False, kw_only=True)


def random_records(seed):
    random = np.random.default_rng(seed)
    # The largest of each width, the least beyond it, and what no array holds.
    edges = [0, *(2**bits + more for bits in (7, 15, 17, 31, 63) for more in (-1, 0))][: 1 + seed]

    def some(make, most=3):
        return [make() for _ in range(random.integers(most))]

    def number():
        return edges[random.integers(len(edges))] * (1, -1)[random.integers(2)]

    def record():
        share, debt = (None, random.normal())[random.integers(2)], (None, Debt(number(), 1))[random.integers(2)]
        paths = some(lambda: tuple(some(random.normal, 50)))
        groups = dict(some(lambda: (f"é{number()}", set(some(number)))))
        route = indices(some(lambda: number() % 2**31))
        return Mixed(
            number(), share, f"$\0{seed}", Mode(random.integers(3)), debt, paths, groups, route, flag=bool(paths)
        )

    return {f"key {index}": record() for index in range(MANY + seed - 1)}


@pytest.mark.parametrize("seed", range(11))
def test_columns_hold_just_what_records_do(seed):
    kind, records = dict[str, Mixed], random_records(seed)
    saved, plain = unpack(pack(encode_bulk(kind, records))), json.loads(json.dumps(encode(kind, records)))
    assert isinstance(saved, dict) == (seed > 0)
    assert decode(kind, saved) == decode(kind, plain) == records
    assert by_record(saved) == plain


def test_equal_numbers_give_equal_bytes_whatever_their_types():
    for kind, values in ((int, [np.int32(3), True, 2]), (float, [np.float32(0.5), 1, np.float64(2)])):
        mixed, plain = values * MANY, list(map(kind, values)) * MANY
        assert pack(encode_bulk(list[kind], mixed)) == pack(encode_bulk(list[kind], plain))


def test_a_field_that_columns_lack_takes_its_default_and_an_unknown_one_is_refused():
    saved = encode_bulk(list[Mixed], list(random_records(1).values()))
    flags = saved["items"]["fields"].pop("flag")
    assert (flags.any(), {record.flag for record in decode(list[Mixed], saved)}) == (True, {False})
    saved["items"]["fields"]["flags"] = flags
    with pytest.raises(TypeError, match="flags"):
        decode(list[Mixed], saved)


@pytest.fixture(scope="module")
def crowd():
    graph = LaneGraph.grid(12, 12, 1.0, one_way=True)
    places = np.random.default_rng(0).permutation(list(graph.places)).tolist()
    sim, robots = fleet_on(graph, places[:40], timestep=0.25)
    send_to(robots, places[40:80])
    sim.step(12)
    return sim.snapshot()


@pytest.mark.parametrize(
    ("column", "value", "what"),
    [
        ("route", 144, "routes|index"),
        ("route", 0, "routes|reservations"),
        ("lanes", -1, "routes|negative"),
        ("lanes", 1, "routes"),
        ("lanes", 5000, "routes"),
        ("lanes", 2**32, "out of range"),
        ("marks", 1e300, "routes"),
        ("line", float("nan"), "not finite"),
    ],
)
def test_one_wrong_number_in_the_routes_of_a_crowd_is_refused(crowd, column, value, what):
    for place in (0, 17, -1):
        content = unpack(crowd[12:-32])
        saved = content["state"]["traffic"]["riders"]["items"]["fields"][column]
        items = saved["items"] = saved["items"].astype(type(value))
        assert items[place] != value
        items[place] = value
        with pytest.raises(SnapshotError, match=what):
            Simulation.from_snapshot(forged(crowd, content))


def test_nonsense_in_columns_is_refused_or_runs(crowd):
    random, refused = np.random.default_rng(0), 0
    nonsense = [-2, -1, 0, 1, 7, 2**40, 1e300, float("nan"), None, "x", [], {}, np.zeros(40), np.zeros((40, 1), int)]
    for _ in range(300):
        content = unpack(crowd[12:-32])
        places = list(leaves([content["state"]["traffic"], content["state"]["actions"]["records"]]))
        node, key = places[2:][random.integers(len(places) - 2)]
        if isinstance(node[key], np.ndarray) and node[key].size and random.integers(4):
            value = nonsense[random.integers(8)]
            node[key] = node[key].astype(np.result_type(node[key], np.array(value)))
            node[key][random.integers(node[key].size)] = value
        else:
            node[key] = nonsense[random.integers(len(nonsense))]
        try:
            sim = Simulation.from_snapshot(forged(crowd, content))
        except SnapshotError:
            refused += 1
            continue
        sim.step(8)
        assert np.isfinite(sim.group().positions).all()
    assert 150 < refused < 300


def test_a_warehouse_in_columns_comes_back_whole_and_goes_on_exactly(tmp_path):
    sim, _ = start(tmp_path, STORE, world={"goods_to_person": {}}, fleets=[{**LIFTERS, "count": 50}])
    sim.step(300)
    copy = sim.fork()
    assert differences(contents(sim), contents(copy)) == []
    sim.step(200)
    copy.step(200)
    assert copy.state_hash() == sim.state_hash()


def test_a_damaged_large_snapshot_is_refused_for_its_checksum_and_changes_nothing():
    sim = Simulation()
    sim.spawn_grid("cube", 3000, 1.0)
    data = sim.snapshot()
    sim.step()
    before, text = sim.state_hash(), int.from_bytes(data[12:20], "little")
    assert len(data) > 2**20
    random = np.random.default_rng(0)
    for place in (*range(12, 22), *random.integers(20, text, 20), *random.integers(text, len(data), 20), len(data) - 1):
        for damaged in (data[:-place], data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]):
            with pytest.raises(SnapshotError, match=r"truncated|not a snapshot"):
                sim.restore(damaged)
    assert (sim.state_hash(), gc.isenabled()) == (before, True)


def test_parts_that_are_stored_apart_are_fetched_and_checked_by_another_process(tmp_path):
    sim, _ = start(tmp_path, STORE)
    sim.step(20)
    store = {}
    data = write_snapshot(sim._engine.state, sim.backend, store=store)
    assert all(hashlib.sha256(part).hexdigest() == digest for digest, part in store.items())
    assert len(data) < len(sim.snapshot()) - sum(map(len, store.values()))
    with pytest.raises(SnapshotError, match="lacks its part"):
        read_snapshot(data)
    for name, content in {**store, "snapshot": data}.items():
        (tmp_path / name).write_bytes(content)
    program = """
from pathlib import Path
from pybullet_fleet_core import FleetError, Simulation
from pybullet_fleet_core._state.snapshot import read_snapshot
for more in (b" ", b""):
    try:
        sim = Simulation()
        sim._engine.adopt(read_snapshot(Path("snapshot").read_bytes(), lambda name: Path(name).read_bytes() + more), {})
        sim.step(30)
        print(sim.state_hash())
    except FleetError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    sim.step(30)
    refusal, reached = done.stdout.splitlines()
    assert ("does not match its checksum" in refusal, reached) == (True, sim.state_hash())


@pytest.mark.parametrize("change", ["position", "yaw", "joint"])
def test_a_copy_whose_scenery_differs_does_not_meet_that_of_its_origin(backend, change):
    """The arm is static, and lies across the robot's way until it is moved, turned or bent."""
    sim = Simulation(backend=backend, blocked_timeout=1.0)
    sim.add_objects(ARM, [at(2, -0.5, 0, np.pi / 2)], names=["arm"], collision_mode="static")
    robot(sim, "robot", at(1, 0, 0.5))
    sim.step()
    copy = sim.fork()
    if change == "joint":
        copy["arm"].set_joint_positions({"shoulder": 3.0})
    else:
        copy["arm"].set_pose(at(2, 5, 0, np.pi / 2) if change == "position" else at(2, -0.5, 0, -np.pi / 2))
    for each, code in ((copy, ErrorCode.NONE), (sim, ErrorCode.BLOCKED)):
        run(each, move := go(each["robot"], at(3, 0, 0.5)))
        assert move.error_code == code
