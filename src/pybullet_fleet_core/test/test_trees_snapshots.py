import subprocess
import sys

import py_trees
import pytest
from py_trees import composites
from py_trees.common import Status
from tree_scenes import Tally, disturb, finish, lone_robot, random_tree

from pybullet_fleet_core import Simulation, trees
from pybullet_fleet_core.errors import SnapshotError


@pytest.mark.parametrize("seed", range(12))
def test_a_random_tree_that_is_restored_before_every_step_does_the_same(seed):
    sim, robot = lone_robot()
    trees.attach(robot, random_tree(seed))
    copy = sim.fork()
    for _ in range(50):
        disturb(sim, seed)
        disturb(copy, seed)
        copy.restore(copy.snapshot())
        sim.step()
        copy.step()
    assert copy.state_hash() == sim.state_hash()


def test_a_snapshot_with_trees_goes_on_in_a_process_that_never_imported_them(tmp_path):
    sim = Simulation(collision_response="report")
    for seed, robot in enumerate(sim.spawn_grid("omni_robot", 30, 2.0)):
        trees.attach(robot, random_tree(seed))
    sim.step(23)
    sim.save_snapshot(tmp_path / "saved")
    sim.step(60)
    program = """
import pathlib, sys
from pybullet_fleet_core import Simulation
assert "py_trees" not in sys.modules
sim = Simulation.from_snapshot(pathlib.Path(sys.argv[1]).read_bytes())
sim.step(60)
print(sim.state_hash())
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "saved"], capture_output=True, text=True)
    assert done.stdout.strip() == sim.state_hash(), done.stderr


def test_a_fork_shares_nothing_with_its_origin():
    sim, robot = lone_robot()
    tree = trees.attach(robot, [{"until": {"value": "/go"}}, {"wait": 1}])
    sim.step(3)
    fork = sim.fork()
    trees.blackboard(fork)["go"] = True
    assert finish(fork, trees.of(fork["amr"])) == "SUCCESS"
    sim.step(30)
    assert (tree.status, tree.ticks) == (Status.RUNNING, 1)


def test_a_trees_handle_follows_a_restore_that_holds_it_and_ends_with_one_that_does_not():
    sim, robot = lone_robot()
    before = sim.snapshot()
    tree = trees.attach(robot, [{"wait": 1}, {"set": {"key": "done", "value": True}}])
    sim.step(3)
    board, during = tree.blackboard, sim.snapshot()
    assert (finish(sim, tree), "done" in board) == ("SUCCESS", True)
    sim.restore(during)
    assert (tree.status, "done" in board) == (Status.RUNNING, False)
    sim.restore(before)
    tree.halt()
    assert (tree.status, trees.of(robot), sim.snapshot()) == (Status.INVALID, None, before)


def is_early(tree):
    return tree.sim.time < 5


def test_users_leaves_and_predicates_come_back_by_name():
    sim, robot = lone_robot()
    trees.attach(robot, composites.Sequence("job", False, [trees.Check(is_early), Tally(20)]))
    sim.step(7)
    data, fork = sim.snapshot(), sim.fork()
    with pytest.raises(SnapshotError, match=r"systems=\{'Tally'"):
        Simulation.from_snapshot(data, systems={"is_early": is_early})
    with pytest.raises(SnapshotError, match=r"systems=\{'is_early'"):
        Simulation.from_snapshot(data, systems={"Tally": Tally})
    with pytest.raises(SnapshotError, match="class"):
        Simulation.from_snapshot(data, systems={"Tally": is_early, "is_early": is_early})
    copy = Simulation.from_snapshot(data, systems={"Tally": Tally, "is_early": is_early})
    for each in (sim, fork, copy):
        assert (finish(each, trees.of(each["amr"])), each.tick) == ("SUCCESS", 20)
    assert sim.state_hash() == fork.state_hash() == copy.state_hash()


class Undeclared(trees.Leaf):
    def update(self):
        return Status.RUNNING


class Secretive(Tally):
    def initialise(self):
        self.began = 1


class Slower(trees.Wait):
    pass


def after(seconds):
    return trees.Check(lambda tree: tree.sim.time > seconds)


@pytest.mark.parametrize(
    ("leaves", "words"),
    [
        (lambda: [Undeclared("mine")], r"'mine' \(Undeclared\) in the tree of 'amr' has not declared its state"),
        (lambda: [py_trees.behaviours.Periodic("blink", 3)], r"'blink' \(Periodic\)"),
        (lambda: [Secretive(9)], "keeps 'began' outside its state"),
        (lambda: [after(-1.5), after(-2.5), trees.Wait(9)], "is not the only '<lambda>'"),
    ],
)
def test_a_snapshot_refuses_and_names_a_behaviour_that_it_could_not_bring_back(leaves, words):
    sim, robot = lone_robot()
    tree = trees.attach(robot, composites.Sequence("job", True, leaves()))
    sim.step(2)
    assert len(sim.state_hash()) == 64
    with pytest.raises(SnapshotError, match=words):
        sim.snapshot()
    tree.halt()
    assert sim.fork().state_hash() == sim.state_hash()


def test_a_subclass_of_one_of_our_leaves_does_not_come_back_as_ours():
    sim, robot = lone_robot()
    trees.attach(robot, Slower(1))
    sim.step()
    assert type(trees.of(sim.fork()["amr"]).root) is Slower


def test_predicates_made_by_the_same_code_count_as_one():
    sim = Simulation()
    for robot in sim.spawn_grid("cube", 2):
        trees.attach(robot, trees.Check(lambda tree: tree.robot.name == "cube_1"))
    fork = sim.fork()
    fork.step()
    assert [trees.of(robot).status for robot in fork.robots] == [Status.FAILURE, Status.SUCCESS]
