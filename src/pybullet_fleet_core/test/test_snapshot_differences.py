import pytest
from full_scene import SYSTEMS, command, drive, full_scene
from scenes import at

from pybullet_fleet_core import MoveAction, Simulation, trees
from pybullet_fleet_core._state.difference import first_difference
from pybullet_fleet_core._state.snapshot import read_snapshot
from pybullet_fleet_core.scenario import Scenario


@pytest.fixture(scope="module")
def scene():
    sim = full_scene()
    drive(sim, 40)
    return sim


def between(here, there):
    return first_difference(read_snapshot(here.snapshot()), read_snapshot(there.snapshot()))


def test_a_worker_of_a_large_fleet_is_named_too():
    sim = Scenario.load("warehouse", robots=40).build()
    other = sim.fork()
    worker = other._engine.state.services["scenario"].crew.workers[35]
    worker.failure = "lost"
    assert between(sim, other) == (worker.name, "in the scenario, workers[35] failure is '' here and 'lost' there")


def test_equal_states_have_no_difference_whatever_their_backends(scene):
    assert between(scene, Simulation.from_snapshot(scene.snapshot(), backend="numpy", systems=SYSTEMS)) is None


def detour(sim):
    sim._engine.state.traffic.riders[sim["rider"]._row].setbacks += 1


def tire(sim):
    sim._engine.state.services["scenario"].crew.workers[3].done += 1


def remind(sim):
    trees.of(sim["porter"]).blackboard["note"] = 1


CHANGES = [
    (lambda sim: sim.step(), "", "the tick is 40 here and 41 there"),
    (lambda sim: sim["parcel"].remove(), "parcel", "it exists here and not there"),
    (lambda sim: sim.add_object("box", name="new"), "new", "it exists there and not here"),
    (
        lambda sim: sim["idler"].set_pose(at(1, 2, 1e-17)),
        "idler",
        "position is (60.0, 20.0, 0.0) here and (1.0, 2.0, 1e-17) there",
    ),
    (lambda sim: sim["idler"].set_joint_positions({"lift": 0.01}), "idler", "joint 'lift' is 0.0 here and 0.01 there"),
    (
        lambda sim: sim["idler"].add_action(MoveAction([at(0, 0)])),
        "idler",
        "its queue of actions is ('charge') here and ('charge', 'move') there",
    ),
    (lambda sim: setattr(sim["parcel"], "collision_mode", "2d"), "parcel", "mode is '3d' here and '2d' there"),
    (lambda sim: sim.group(["parcel"]).set("wear", -0.0), "parcel", "component 'wear' is 0.0 here and -0.0 there"),
    (lambda sim: setattr(sim.site.doors["door"], "jammed", True), "door", "door's jammed is False here and True there"),
    (detour, "rider", "setbacks is 0 here and 1 there"),
    (tire, "courier_0", "done is 0 here and 1 there"),
    (lambda sim: sim.system_state("weave").update(calls=0), "", "'weave': its state calls is 40 here and 0 there"),
    (remind, "porter", "in the trees, runs[1] values"),
    (lambda sim: sim.random.random(), "", "the random stream"),
]


@pytest.mark.parametrize(("change", "name", "words"), CHANGES, ids=[words for _, _, words in CHANGES])
def test_a_difference_is_told_by_its_object_and_in_words(scene, change, name, words):
    other = scene.fork()
    change(other)
    found = between(scene, other)
    assert found[0] == name
    assert words in found[1]


def test_there_is_a_difference_just_when_the_hashes_differ_and_it_is_always_named(scene):
    verdicts = set()
    for seed in range(24):
        other = scene.fork()
        command(other, seed)
        found = between(scene, other)
        assert (found is None) == (other.state_hash() == scene.state_hash())
        assert found is None or " here and " in found[1] or " there and " in found[1]
        verdicts.add(found is None)
    assert verdicts == {True, False}
