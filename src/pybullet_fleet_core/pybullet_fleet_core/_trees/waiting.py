"""What a tree waits for after a tick.

A tree behaves as if it were ticked in every step. The ticks that are left out are those that would change nothing, so
this works out which nodes the next tick would reach, and what could make one of them answer differently.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from py_trees import behaviours, composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from .._state.table import NEVER
from .gauges import Reading
from .values import Frozen

MIRRORS = (
    decorators.Inverter,
    decorators.PassThrough,
    decorators.FailureIsRunning,
    decorators.FailureIsSuccess,
    decorators.RunningIsFailure,
    decorators.RunningIsSuccess,
    decorators.SuccessIsFailure,
    decorators.SuccessIsRunning,
)
"""The decorators that only map their child's status."""
CONSTANTS = (behaviours.Success, behaviours.Failure, behaviours.Running)
_STEADY = {
    *MIRRORS,
    *CONSTANTS,
    composites.Sequence,
    composites.Selector,
    composites.Parallel,
    decorators.Condition,
    decorators.OneShot,
    decorators.Count,
    decorators.Repeat,
    decorators.Retry,
}
"""These answer the same for as long as their children do. Any other, but for our own, is ticked in every step."""


@dataclass(slots=True)
class Need:
    """What one node's answer rests on."""

    due: int = NEVER
    values: dict[str, Frozen] = field(default_factory=dict)
    """The blackboard's, as the node saw them."""
    readings: list[Reading] = field(default_factory=list)
    sleeps: bool = False
    """Whether that is all."""


@dataclass(slots=True)
class Waits:
    """What wakes a tree, besides the outcomes of its actions. Snapshots store it by field name."""

    due: int = NEVER
    keys: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


@dataclass(slots=True)
class Trace:
    """What happened in one tick."""

    was_running: set[Behaviour]
    visited: set[Behaviour] = field(default_factory=set)
    needs: dict[Behaviour, Need] = field(default_factory=dict)


def needs(node: Behaviour, trace: Trace) -> Iterator[Need | None]:
    """Those of the nodes that the next tick would reach. None stands for one that has to be ticked in any case."""
    need = trace.needs.get(node)
    if need is not None and need.sleeps:
        yield need
    elif type(node) not in _STEADY or _is_counting(node):
        yield None
    for child in _ticked_next(node):
        if child not in trace.visited:
            continue
        # One that ended after running, or was cut short, starts afresh. That may go another way.
        if child.status is not Status.RUNNING and (child in trace.was_running or child.status is Status.INVALID):
            yield None
        yield from needs(child, trace)


def _is_counting(node: Behaviour) -> bool:
    if node.status is not Status.RUNNING:
        return False
    if isinstance(node, decorators.Repeat):
        return node.decorated.status is Status.SUCCESS and node.num_success > 0
    return isinstance(node, decorators.Retry) and node.decorated.status is Status.FAILURE


def _ticked_next(node: Behaviour) -> list[Behaviour]:
    if isinstance(node, decorators.OneShot) and node.final_status:
        return []
    if node.status is Status.RUNNING:
        if isinstance(node, composites.Parallel) and node.policy.synchronise:
            return [child for child in node.children if child.status is not Status.SUCCESS]
        if isinstance(node, composites.Sequence | composites.Selector) and node.memory and node.current_child:
            return [node.current_child]
    return node.children
