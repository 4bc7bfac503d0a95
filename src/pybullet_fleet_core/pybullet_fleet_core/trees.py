"""Behaviour trees: py_trees' composites and decorators, with leaves for our actions and conditions."""

from ._trees.acting import Charge, GoTo, Move, Wait
from ._trees.attaching import attach, blackboard, of
from ._trees.base import Leaf
from ._trees.conditions import At, BatteryAtLeast, BatteryBelow, Check, Holding, Value
from ._trees.handles import Blackboard, Tree
from ._trees.handling import Drop, Joints, Pick, Reach, Trajectory
from ._trees.keeping import Increase, Set, Timeout, Timer
from ._trees.spec import from_spec
from ._trees.values import Key, SpecError

__all__ = [
    "At",
    "BatteryAtLeast",
    "BatteryBelow",
    "Blackboard",
    "Charge",
    "Check",
    "Drop",
    "GoTo",
    "Holding",
    "Increase",
    "Joints",
    "Key",
    "Leaf",
    "Move",
    "Pick",
    "Reach",
    "Set",
    "SpecError",
    "Timeout",
    "Timer",
    "Trajectory",
    "Tree",
    "Value",
    "Wait",
    "attach",
    "blackboard",
    "from_spec",
    "of",
]
