import json
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from scenes import (
    ARM,
    at,
    events_of,
    forged,
    go,
    hash_in_a_fresh_process,
    leaves,
    random_scene,
    robot,
    run,
    write_walls,
)

from pybullet_fleet_core import ErrorCode, FleetError, Simulation
from pybullet_fleet_core._state.packing import unpack
from pybullet_fleet_core._state.state import State
from pybullet_fleet_core.errors import RemovedObjectError, SnapshotError
from pybullet_fleet_core.sensors import Lidar


def churn(sim, steps):
    """Spawn, remove, command and teleport at random, from the simulation's own stream."""
    for _ in range(steps):
        dice, place = sim.random.integers(12), at(*sim.random.uniform(0, 9, 2))
        agent = sim.robots[sim.random.integers(1, len(sim.robots))]
        if dice == 0:
            sim.spawn("cube", [place])
        elif dice == 1:
            agent.remove()
        elif dice == 2:
            agent.set_pose(place)
        elif dice == 3:
            sim.add_object("box", place, size=sim.random.uniform(0.1, 0.5))
        elif dice == 4:
            sim["arm"].set_joint_targets({"elbow": sim.random.uniform(-2, 2)})
        elif dice < 8:
            go(agent, place)
        sim.step()


@pytest.mark.parametrize("response", ["stop", "report"])
@pytest.mark.parametrize("seed", range(3))
def test_restore_and_then_step_equals_never_stopping(backend, response, seed):
    steps = 60 if backend == "native" else 6
    settings = {"collision_response": response, "collision_frequency": [None, 2.5, 1][seed]}
    sim = random_scene(seed, backend=backend, **settings)
    churn(sim, steps + seed)
    data, before = sim.snapshot(), sim.state_hash()
    copy = Simulation.from_snapshot(data, threads=2)
    assert (copy.state_hash(), copy.backend, copy.collisions) == (before, backend, sim.collisions)
    churn(sim, steps)
    churn(copy, steps)
    assert copy.state_hash() == sim.state_hash() != before
    sim.restore(data)
    assert sim.snapshot() == data
    churn(sim, steps)
    assert sim.state_hash() == copy.state_hash()


def test_a_restore_at_every_step_changes_nothing():
    sim, restored = random_scene(7), random_scene(7)
    for _ in range(150):
        churn(sim, 1)
        churn(restored, 1)
        restored.restore(restored.snapshot())
    assert restored.state_hash() == sim.state_hash()


def test_a_snapshot_opens_in_a_fresh_process_without_the_source_files(tmp_path):
    sim, mesh, model = random_scene(1), write_walls(tmp_path / "wall.obj", (4, 0, 4, 9)), tmp_path / "arm.urdf"
    model.write_text(ARM)
    sim.add_object(mesh)
    robot(sim, "from_file", at(3, 3), model).set_joint_targets({"shoulder": 2})
    sim.step(17)
    sim.save_snapshot(tmp_path / "saved")
    mesh.unlink()
    model.unlink()
    sim.step(50)
    assert hash_in_a_fresh_process(tmp_path / "saved", 50) == sim.state_hash()


def test_every_field_of_the_state_is_saved_or_known_to_be_derived():
    sim = Simulation()
    sim.add_object("box", at(0, 0)).add_lidar(Lidar())
    saved = unpack(sim.snapshot()[12:-32])["state"].keys()
    saved_under_other_names = {"queues", "gathered", "component_types"}
    derived = {"rows", "births", "starting", "model_keys", "model_users", "roster_version", "static_version", "events"}
    derived |= {"alarms", "posing"}
    assert vars(State(None, 0)).keys() - saved == saved_under_other_names | derived


def test_the_hash_sees_a_nanometre_the_seed_and_a_queued_action():
    def build(x=0.0, seed=0, goal=1.0):
        sim = Simulation(seed=seed)
        go(robot(sim, "a", at(x, 0)), at(goal, 0))
        return sim.state_hash()

    assert len({build(), build(), build(x=1e-9), build(seed=1), build(goal=2.0)}) == 4


def test_a_model_is_stored_once_and_leaves_with_its_last_instance():
    sim = Simulation()
    for index in range(20):
        robot(sim, f"arm_{index}", at(0, index), ARM)
    assert sim.snapshot().count(b'"shoulder"') == 1
    sim.group().remove()
    assert b'"shoulder"' not in sim.snapshot()


def test_handles_and_actions_across_a_restore():
    sim = Simulation()
    kept, revived = robot(sim, "kept", at(0, 0)), robot(sim, "revived", at(0, 1))
    finished, going_on = go(kept, at(1, 0)), go(kept, at(9, 0))
    sim.step(5)
    data = sim.snapshot()
    run(sim, finished)
    later, group = go(kept, at(0, 0)), sim.group([kept, robot(sim, "newcomer", at(0, 2))])
    revived.remove()
    ended, restored = events_of(sim, "action_ended"), events_of(sim, "restored")

    sim.restore(data)
    assert (kept.pose.position[0], revived.pose, len(restored)) == (pytest.approx(0.125), at(0, 1), 1)
    assert [(event.action, event.action.error_code) for event in ended] == [(later, ErrorCode.RESTORED)]
    assert (finished.status.name, going_on.status.name) == ("SUCCEEDED", "PENDING")
    assert [(move.id, move is going_on) for move in kept.actions] == [(finished.id, False), (going_on.id, True)]
    robot(sim, "in_its_row", at(0, 3))
    with pytest.raises(RemovedObjectError, match="newcomer"):
        group.stop()
    run(sim, going_on)
    assert kept.pose == at(9, 0)


def test_a_handle_is_not_revived_by_a_later_object_of_its_name():
    sim = Simulation()
    data, old = sim.snapshot(), robot(sim, "x", at(0, 0))
    sim.restore(data)
    new = sim.add_object("box", name="x")
    assert (old.exists, new.exists, old == new, sim["x"] == new) == (False, True, False, True)


def test_streams_that_are_spawned_from_the_random_one_continue_too():
    sim = Simulation(seed=3)
    sim.random.spawn(2)
    copy = Simulation.from_snapshot(sim.snapshot())
    assert copy.random.spawn(1)[0].random() == np.random.default_rng(3).spawn(3)[2].random()


@pytest.fixture
def saved():
    sim = random_scene(2, robots=6)
    sim.step(9)
    data = sim.snapshot()
    sim.step(3)
    return sim, data


def test_a_damaged_snapshot_is_refused_and_the_simulation_is_untouched(saved):
    sim, data = saved
    before, places = (
        sim.state_hash(),
        [*range(60), *np.random.default_rng(0).integers(len(data), size=100), len(data) - 1],
    )
    for place in places:
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]):
            with pytest.raises(SnapshotError, match=r"not a snapshot|truncated|format version"):
                sim.restore(damaged)
    with pytest.raises(SnapshotError, match=r"format version 6.*newer"):
        sim.restore(data[:8] + b"\6" + data[9:])
    with pytest.raises(FleetError, match="bytes"):
        sim.restore("a/path")
    assert sim.state_hash() == before


def test_nonsense_under_a_right_checksum_is_refused_or_runs(saved):
    data, random, refused = saved[1], np.random.default_rng(0), 0
    nonsense = [None, -1, 0, 7, 2**40, 1e300, float("nan"), "x", [], {}]
    for _ in range(1500):
        content = unpack(data[12:-32])
        places = list(leaves(content["state"]))
        node, key = places[random.integers(len(places))]
        if isinstance(node[key], np.ndarray) and node[key].size and random.integers(4):
            with np.errstate(all="ignore"):
                node[key].flat[random.integers(node[key].size)] = np.array(nonsense[random.integers(1, 7)]).astype(
                    node[key].dtype
                )
        else:
            node[key] = nonsense[random.integers(len(nonsense))]
        try:
            sim = Simulation.from_snapshot(forged(data, content))
        except SnapshotError:
            refused += 1
            continue
        for agent in sim.robots[:2]:
            for move in agent.actions[:1]:
                move.cancel()
        sim.step(3)
        assert np.isfinite(sim.group().positions).all()
    assert 500 < refused < 1500


def test_a_full_disk_leaves_the_previous_file_whole(saved, tmp_path):
    sim, data = saved
    (tmp_path / "saved").write_bytes(data)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(SnapshotError, match="File too large"):
            sim.save_snapshot(tmp_path / "saved")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [data]
    with pytest.raises(SnapshotError, match="No such file"):
        sim.save_snapshot(tmp_path / "absent" / "saved")


def test_a_snapshot_of_format_1_opens_whole():
    """The file is never written again. It holds the scene that is described here, 1 s after its start."""

    def count(sim, state):
        state["steps"] += 1

    data = (Path(__file__).parent / "data" / "format_1.snapshot").read_bytes()
    sim = Simulation.from_snapshot(data, systems={"count": count})
    assert (sim.time, sim.collisions, sim.system_state("count")) == (1.0, [("arm", "crate")], {"steps": 10})
    assert sim.group(["driver", "arm"]).get("load").tolist() == [[1, 2], [0, 0]]
    assert sim.random.random() == np.random.Generator(np.random.PCG64(5)).random()
    # The driver goes from the origin to (4, 0) at 1 m/s², and then toward (9, 0), behind a mesh wall at x = 6.
    first, second = sim["driver"].actions
    assert (sim["driver"].pose.position[0], sim["arm"].joint_positions["shoulder"]) == pytest.approx((0.5, 0.5))
    run(sim, first)
    assert (sim.time, sim["arm"].joint_positions["shoulder"]) == (4.0, 1.0)
    run(sim, second)
    assert (second.error_code, sim["driver"].blocked_by) == (ErrorCode.BLOCKED, "wall")


def test_a_snapshot_is_json_and_arrays(saved):
    data = saved[1]
    length = int.from_bytes(data[12:20], "little")
    assert data[:12] == b"FLEETSIM\5\0\0\0"
    assert json.loads(data[20 : 20 + length])["state"]["tick"] == 9
