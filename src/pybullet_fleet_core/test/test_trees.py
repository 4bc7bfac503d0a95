import cProfile
import pstats

import numpy as np
import py_trees
import pytest
from py_trees import composites, decorators
from py_trees.common import ParallelPolicy, Status
from tree_scenes import Tally, disturb, finish, lone_robot, random_tree

from pybullet_fleet_core import ErrorCode, FleetError, Pose, Simulation, WaitAction, trees

FAR = {"move": [[500, 0]]}


def test_a_sequence_runs_its_actions_back_to_back_and_ticks_once_for_each():
    sim, robot = lone_robot()
    steps = [trees.Wait(1), trees.Wait(2), trees.Timer(0.5)]
    tree = trees.attach(robot, composites.Sequence("job", True, steps))
    assert finish(sim, tree) == "SUCCESS"
    # The tick that sees the timer run out is at the start of the step after 3.5 s.
    assert (sim.tick, tree.ticks) == (36, 4)


def test_a_move_takes_poses_or_points_and_a_heading():
    sim, robot = lone_robot("diff_robot")
    for leaf, x, yaw in [
        (trees.Move([Pose.from_xyz(1, 0, yaw=1.0)]), 1, 1.0),
        (trees.Move([(2, 0)]), 2, 0.0),
        (trees.Move(np.array([[3.0, 0, 0]]), yaw=-1), 3, -1.0),
    ]:
        assert finish(sim, trees.attach(robot, leaf)) == "SUCCESS"
        assert (robot.pose.position[0], robot.pose.yaw) == pytest.approx((x, yaw), abs=1e-3)


def test_a_low_battery_interrupts_a_long_move_in_the_step_after_it_falls_under_the_level():
    sim, robot = lone_robot()
    robot.charge = 0.2005
    tree = trees.attach(robot, {"reactive_selector": [[{"battery_below": 0.2}, {"wait": 100}], FAR]})
    sim.step()
    (move,) = robot.actions
    while robot.charge >= 0.2:
        assert not move.done
        sim.step()
    assert sim.tick > 20
    assert tree.ticks == 1
    sim.step()
    assert move.error_code is ErrorCode.CANCELED
    assert [type(action) for action in robot.actions] == [WaitAction]


def test_a_tree_wakes_when_its_robot_passes_a_point_on_its_own_floor():
    sim, robot = lone_robot()
    above, ahead = ({"until": {"at": {"place": [x, 0, z], "within": 0.5}}} for x, z in ((2, 4), (6, 0)))
    tree = trees.attach(robot, {"race": [above, ahead, FAR]})
    while robot.pose.position[0] < 5.5:
        assert not tree.done
        sim.step()
    sim.step()
    assert (tree.status, tree.ticks, robot.actions) == (Status.SUCCESS, 2, [])


def history(root, seed):
    sim, robot = lone_robot()
    tree, seen = trees.attach(robot, root), []
    for _ in range(120):
        disturb(sim, seed)
        sim.step()
        seen.append((robot.pose.position, [action.id for action in robot.actions], dict(tree.blackboard)))
    return seen, tree.ticks


def test_random_trees_do_just_what_they_would_if_ticked_in_every_step():
    sleepers = 0
    for seed in range(50):
        busy = py_trees.behaviours.TickCounter("keeps it awake", 10**6, Status.SUCCESS)
        polled = composites.Parallel("polled", ParallelPolicy.SuccessOnAll(), [random_tree(seed), busy])
        (expected, every_step), (seen, ticks) = history(polled, seed), history(random_tree(seed), seed)
        assert every_step == 120
        assert seen == expected, seed
        sleepers += ticks < 40
    assert sleepers > 12


def test_waiting_trees_cost_no_python_for_each():
    def calls(count):
        sim = Simulation()
        guards = [{"battery_at_least": 0.1}, {"not": {"at": [-9, -9]}}, {"not": {"holding": None}}]
        guards.append({"not": {"value": "/alarm"}})
        for robot in sim.spawn_grid("omni_robot", count, 2.0):
            trees.attach(robot, {"reactive_sequence": [*guards, {"timeout": {"seconds": 90, "do": {"wait": 60}}}]})
        sim.step(2)
        with cProfile.Profile() as profile:
            sim.step(50)
        total = pstats.Stats(profile).total_calls
        trees.blackboard(sim)["alarm"] = True
        sim.step()
        assert all(trees.of(robot).status is Status.FAILURE and not robot.actions for robot in sim.robots)
        return total

    assert calls(300) == calls(3)


def test_a_timeout_counts_simulation_time_and_cancels_the_action():
    sim, robot = lone_robot()
    tree = trees.attach(robot, trees.Timeout(trees.Move([(500, 0)]), trees.Key("limit")), blackboard={"limit": 2})
    sim.step(20)
    (move,) = robot.actions
    sim.step()
    assert (tree.status, move.error_code) == (Status.FAILURE, ErrorCode.CANCELED)
    assert tree.error_msg == "'Move' ran out of time."


@pytest.mark.parametrize("how", ["halt", "replace", "remove"])
def test_ending_a_tree_ends_its_action_and_no_other(how):
    sim, robot = lone_robot()
    tree = trees.attach(robot, FAR)
    sim.step(5)
    (move,), mine = robot.actions, robot.add_action(WaitAction(5))
    {"halt": tree.halt, "replace": lambda: trees.attach(robot, {"timer": 1}), "remove": robot.remove}[how]()
    assert (move.done, mine.done, tree.status) == (True, how == "remove", Status.INVALID)
    sim.step(3)
    assert tree.ticks == 1


def test_a_new_robot_in_the_place_of_a_removed_one_does_not_inherit_its_tree():
    sim, robot = lone_robot()
    trees.attach(robot, [{"timer": 1}, FAR])
    sim.step()
    robot.remove()
    (new,) = sim.spawn("omni_robot", [Pose()], names=["amr"])
    assert trees.of(new) is None
    sim.fork().step(20)
    sim.step(20)
    assert new.actions == []


def test_an_action_that_is_canceled_or_refused_fails_its_leaf_and_the_tree_says_why():
    sim, robot = lone_robot()
    tree = trees.attach(robot, FAR)
    sim.step(3)
    robot.stop()
    assert (finish(sim, tree), tree.error_code) == ("FAILURE", ErrorCode.CANCELED)
    tree = trees.attach(robot, {"charge": 1})
    assert (finish(sim, tree), tree.error_msg) == ("FAILURE", "'amr' is not at a charger.")
    tree = trees.attach(robot, {"wait": "$pause"}, blackboard={"paws": 1})
    assert (finish(sim, tree), tree.error_code) == ("FAILURE", ErrorCode.UNKNOWN_NAME)
    assert "paws" in tree.error_msg


def test_a_charge_leaf_waits_for_its_level():
    sim, robot = lone_robot()
    sim.site.add_charger("dock", (0, 0, 0))
    robot.charge = 0.5
    assert finish(sim, trees.attach(robot, [{"charge": 0.501}, {"battery_at_least": 0.501}])) == "SUCCESS"
    assert sim.tick > 2


def test_each_robot_has_its_own_values_and_each_simulation_its_own_shared_ones():
    sims = [Simulation(), Simulation()]
    for sim, count in zip(sims, (2, 3), strict=True):
        for robot in sim.spawn_grid("cube", count):
            trees.attach(robot, [{"increase": "mine"}, {"increase": "/ours"}])
        sim.step()
    assert [trees.blackboard(sim)["ours"] for sim in sims] == [2, 3]
    assert dict(trees.of(sims[0].robots[1]).blackboard) == {"mine": 1, "/ours": 2}
    assert not py_trees.blackboard.Blackboard.storage


def test_a_blackboard_copies_values_and_refuses_what_a_snapshot_could_not_hold():
    sim, robot = lone_robot()
    board, path = trees.attach(robot, FAR).blackboard, [Pose.from_xyz(1, 2)]
    board["path"] = path
    path.clear()
    board["path"].clear()
    assert board["path"] == [Pose.from_xyz(1, 2)]
    with pytest.raises(FleetError, match="by its name"):
        board["me"] = robot
    with pytest.raises(FleetError, match="NaN"):
        board["odd"] = [float("nan")]
    del board["path"]
    assert (len(board), board.pop("path", 7)) == (0, 7)
    before = sim.state_hash()
    assert "x" not in trees.blackboard(sim)
    assert sim.state_hash() == before


def test_a_predicate_is_asked_at_its_interval_and_when_what_it_read_changes():
    sim, robot = lone_robot()
    asked = []

    def clear(tree):
        asked.append(tree.sim.tick)
        return not trees.blackboard(tree.sim).get("stop")

    tree = trees.attach(robot, composites.Sequence("guarded", False, [trees.Check(clear, every=2), trees.Wait(99)]))
    sim.step(45)
    trees.blackboard(sim)["stop"] = True
    sim.step(45)
    assert (asked, tree.status) == ([0, 20, 40, 45], Status.FAILURE)


def test_a_users_leaf_is_ticked_in_every_step_unless_it_sleeps():
    class Napper(Tally):
        def update(self):
            self.sleep(1.0)
            return super().update()

    for leaf, expected in ((Tally(3), [0, 1, 2]), (Napper(3), [0, 10, 20])):
        sim, robot = lone_robot()
        assert finish(sim, trees.attach(robot, leaf)) == "SUCCESS"
        assert leaf.state["seen"] == expected


@pytest.mark.parametrize("error", [ValueError("mine"), KeyboardInterrupt(), None])
def test_a_leaf_that_raises_or_returns_no_status_ends_its_own_tree_and_leaves_a_whole_step(error):
    class Faulty(trees.Leaf):
        def update(self):
            if error:
                raise error

    sim = Simulation()
    first, second = sim.spawn_grid("omni_robot", 2, 3.0)
    both = composites.Parallel("both", ParallelPolicy.SuccessOnAll(), [trees.Wait(9), Faulty()])
    faulty, sound = trees.attach(first, both), trees.attach(second, {"wait": 1})
    with pytest.raises(type(error) if error else FleetError) as raised:
        sim.step(5)
    assert "omni_robot_0" in raised.value.__notes__[0]
    assert (sim.tick, faulty.status, first.actions, len(second.actions)) == (1, Status.FAILURE, [], 1)
    assert finish(sim, sound) == "SUCCESS"


@pytest.mark.parametrize("deed", ["halt", "attach", "remove"])
def test_a_leaf_can_end_its_own_tree(deed):
    class Quit(trees.Leaf):
        def update(self):
            tree = self.tree
            {"halt": tree.halt, "attach": lambda: trees.attach(tree.robot, {"timer": 0}), "remove": tree.robot.remove}[
                deed
            ]()
            return Status.RUNNING

    sim, robot = lone_robot()
    ended = []
    sim.on_event("action_ended", ended.append)
    both = composites.Parallel("both", ParallelPolicy.SuccessOnAll(), [trees.Wait(9), Quit()])
    tree = trees.attach(robot, both)
    sim.step(3)
    assert (tree.status, tree.ticks, len(ended)) == (Status.INVALID, 1, 1)
    assert deed != "attach" or trees.of(robot).status is Status.SUCCESS


def twice():
    leaf = trees.Wait(1)
    return composites.Sequence("both", True, [decorators.Inverter("a", leaf), decorators.Inverter("b", leaf)])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: py_trees.timers.Timer("t", 1.0), "wall clock. Use trees.Timer"),
        (lambda: decorators.Timeout("t", trees.Wait(1), 1.0), "wall clock. Use trees.Timeout"),
        (lambda: py_trees.behaviours.SetBlackboardVariable("s", "x", 1, True), "py_trees' blackboard"),
        (lambda: decorators.Inverter("top", trees.Wait(1)).decorated, "is a child of 'top'"),
        (twice, "used already"),
        (lambda: trees.BatteryBelow(0.2), "'amr' has no battery"),
        (lambda: trees.Charge(), "'amr' has no battery"),
        (lambda: trees.Wait(-1), "seconds must be"),
        (lambda: trees.Move([(1,)]), r"must be \[x, y\]"),
        (lambda: trees.Value("n", bellow=1), "'bellow'"),
        (lambda: trees.Value("n", below="1"), "must be a number"),
    ],
)
def test_a_tree_that_could_not_work_is_refused_and_the_old_one_goes_on(make, words):
    sim, robot = lone_robot("cube")
    old = trees.attach(robot, FAR)
    sim.step()
    before = sim.state_hash()
    with pytest.raises(FleetError, match=words):
        trees.attach(robot, make())
    assert (sim.state_hash(), trees.of(robot)) == (before, old)


def test_one_root_cannot_serve_two_robots():
    first, second = Simulation().spawn_grid("cube", 2)
    root = py_trees.behaviours.Running("idle")
    trees.attach(first, root)
    with pytest.raises(FleetError, match="used already"):
        trees.attach(second, root)
