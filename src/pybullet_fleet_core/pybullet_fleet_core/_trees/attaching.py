"""Putting trees on robots, and finding them again."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakSet

import numpy as np
from py_trees import decorators, timers
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from .._facade import checks, commands
from .._facade.handles import Agent
from .._facade.journal import command
from .._facade.simulation import Simulation
from ..errors import FleetError, InvalidValueError, UnsupportedError
from .base import Node
from .forest import Forest
from .handles import Blackboard, Tree
from .run import Run
from .spec import build
from .values import SHARED, Path, SpecError, freeze

_USED: WeakSet[Behaviour] = WeakSet()


@command("trees.attach")
def attach(robot: Agent, root: Behaviour | Any, *, blackboard: Mapping[str, Any] | None = None) -> Tree:
    """Let a tree command `robot`, from the next step until the tree ends. A tree that the robot had is halted.

    Args:
        root: The root of a py_trees tree, which then belongs to this robot alone, or the plain form of one.
        blackboard: Values to start with.
    """
    sim, row = _simulation_of(robot), robot._row
    commands.require_uncontrolled(sim._engine.state, np.array([row]))
    if not isinstance(blackboard, Mapping | None):
        raise InvalidValueError(f"blackboard must be a dict, got {checks.brief(blackboard)}.")
    values = {checks.label("A blackboard key", key): value for key, value in (blackboard or {}).items()}
    for value in values.values():
        freeze(value)
    paths: dict[Behaviour, Path] = {}
    root = root if isinstance(root, Behaviour) else build(root, paths)
    nodes = _unused_nodes(root)
    for node in nodes:
        try:
            _check(node, robot)
        except FleetError as error:
            if node in paths:
                raise SpecError(paths[node], str(error)) from None
            raise
    forest = Forest.ensure(sim)
    while old := forest.runs.get(row):
        forest.discard(old)
    run = Run(forest, forest.serial, row, robot.name, robot._generation, root)
    forest.serial += 1
    forest.add(run)
    _USED.update(nodes)
    tree = Tree(run)
    tree.blackboard.update(values)
    return tree


def of(robot: Agent) -> Tree | None:
    """The tree on `robot`, running or ended, if it has one."""
    forest = Forest.of(_simulation_of(robot))
    run = None if forest is None else forest.runs.get(robot._row)
    return Tree(run) if run is not None and run.has_robot else None


def blackboard(sim: Simulation) -> Blackboard:
    """The values that all trees of `sim` share. Their keys begin with "/", which can be left out here."""
    if not isinstance(sim, Simulation):
        raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
    return _SharedBoard(sim)


class _SharedBoard(Blackboard):
    def __init__(self, sim: Simulation) -> None:
        self._sim, self._engine = sim, sim._engine

    def _boards(self, key: str, *, writing: bool = False) -> tuple[Forest, Run | None, str]:
        # Reading must not add the service, which would change the state hash.
        forest = Forest.ensure(self._sim) if writing else Forest.of(self._sim) or Forest(self._engine.state)
        return forest, None, key if key.startswith(SHARED) else SHARED + key


def _simulation_of(robot: Agent) -> Simulation:
    if not isinstance(robot, Agent):
        raise InvalidValueError(f"A tree needs a robot, got {checks.brief(robot)}.")
    sim: Simulation = robot._engine.simulation
    return sim


def _unused_nodes(root: Behaviour) -> list[Behaviour]:
    if root.parent is not None:
        raise InvalidValueError(f"{root.name!r} is no root: it is a child of {root.parent.name!r}.")
    nodes: dict[Behaviour, None] = {}
    for node in root.iterate():
        restored = isinstance(node, Node) and node._run is not None
        if node in nodes or node in _USED or restored or node.status is not Status.INVALID:
            raise InvalidValueError(
                f"A behaviour serves once, in one tree, and {node.name!r} is used already. Make a new one."
            )
        nodes[node] = None
    return list(nodes)


def _check(node: Behaviour, robot: Agent) -> None:
    if isinstance(node, timers.Timer | decorators.Timeout):
        ours = "Timer" if isinstance(node, timers.Timer) else "Timeout"
        raise UnsupportedError(f"{node.name!r} runs on the wall clock. Use trees.{ours}, which counts steps.")
    if type(node).__module__.startswith("py_trees.") and any(each.read or each.write for each in node.blackboards):
        raise UnsupportedError(
            f"{node.name!r} uses py_trees' blackboard, which all robots and simulations of a process would share. "
            "Use trees.Set and trees.Value."
        )
    if isinstance(node, Node):
        node._check(robot)
