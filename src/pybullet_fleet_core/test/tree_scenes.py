"""Robots with trees, and random trees of every kind of node."""

import random

from py_trees import behaviours, composites, decorators
from py_trees.common import OneShotPolicy, ParallelPolicy, Status

from pybullet_fleet_core import Pose, Simulation, trees


def lone_robot(model="omni_robot"):
    sim = Simulation()
    return sim, sim.spawn(model, [Pose()], names=["amr"])[0]


def finish(sim, tree, steps=3000):
    """The tree's status by name, once it has ended."""
    for _ in range(steps):
        if tree.done:
            break
        sim.step()
    return tree.status.name


class Tally(trees.Leaf):
    """Succeeds on its `count`-th tick."""

    def __init__(self, count):
        super().__init__(state={"count": count, "seen": []})

    def update(self):
        self.state["seen"].append(self.tree.sim.tick)
        return Status.SUCCESS if len(self.state["seen"]) >= self.state["count"] else Status.RUNNING


def random_tree(seed):
    """The same for the same seed, and never ending."""
    root = decorators.FailureIsSuccess("go on", _node(random.Random(seed), 4))
    return decorators.Repeat("for ever", root, -1)


def _leaf(draw):
    key, small = draw.choice(["a", "b", "/c"]), draw.randrange(3)
    return draw.choice(
        [
            lambda: trees.Move([(draw.uniform(0, 0.6), 0)]),
            lambda: trees.Move([(trees.Key(key), 0.1)]),
            lambda: trees.Wait(draw.uniform(0, 1.5)),
            lambda: trees.Wait(draw.uniform(0, 1.5)),
            lambda: trees.Timer(draw.uniform(0, 1.5)),
            lambda: trees.At((0, 0), within=0.25),
            lambda: trees.BatteryBelow(0.5),
            lambda: trees.BatteryAtLeast(0.3),
            lambda: trees.Value(key, equals=small),
            lambda: trees.Value(key, below=small),
            lambda: trees.Set(key, small),
            lambda: trees.Increase("count"),
            lambda: draw.choice([behaviours.Success, behaviours.Failure, behaviours.Running])("constant"),
        ]
    )()


def _node(draw, depth):
    if not depth or (depth < 4 and draw.random() < 0.3):
        return _leaf(draw)
    if draw.random() < 0.6:
        children = [_node(draw, depth - 1) for _ in range(draw.randint(2, 3))]
        if draw.random() < 0.75:
            return draw.choice([composites.Sequence, composites.Selector])("all", draw.random() < 0.5, children)
        policies = [
            ParallelPolicy.SuccessOnOne(),
            ParallelPolicy.SuccessOnAll(draw.random() < 0.5),
            ParallelPolicy.SuccessOnSelected(children[1:], draw.random() < 0.5),
        ]
        return composites.Parallel("together", draw.choice(policies), children)
    child = _node(draw, depth - 1)
    mirrors = ["Inverter", "FailureIsRunning", "SuccessIsRunning", "RunningIsFailure", "SuccessIsFailure"]
    return draw.choice(
        [
            lambda: trees.Timeout(child, draw.uniform(0.2, 2)),
            lambda: decorators.Repeat("repeat", child, 3),
            lambda: decorators.Retry("retry", child, 3),
            lambda: decorators.OneShot("once", child, draw.choice(list(OneShotPolicy))),
            lambda: decorators.Condition("until", child, Status.SUCCESS),
            lambda: decorators.Count("count", child),
            lambda: getattr(decorators, draw.choice(mirrors))("mirror", child),
        ]
    )()


def disturb(sim, seed):
    """Now and then, by the tick alone, change something that a random tree may be watching."""
    draw = random.Random(seed * 1000 + sim.tick)
    if draw.random() < 0.03:
        sim["amr"].charge = draw.uniform(0.1, 0.9)
    if draw.random() < 0.06:
        trees.of(sim["amr"]).blackboard[draw.choice(["a", "b", "/c"])] = draw.randrange(3)
    if draw.random() < 0.01:
        sim["amr"].stop()
