"""What our nodes have in common, and the base of users' own leaves."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from .._facade import checks
from .._facade.handles import Agent
from .._state.packing import to_plain
from ..errors import ErrorCode, FleetError, InvalidValueError, UnsupportedError
from .handles import Tree
from .values import freeze, thaw
from .waiting import Need

if TYPE_CHECKING:
    from .run import Run

KINDS: dict[str, type[Node]] = {}
"""Our own classes, by the names that snapshots store them under."""


class Node(Behaviour):
    """A behaviour that knows its tree. All that it keeps is in `state`."""

    state: dict[str, Any] | None = None
    _run: Run | None = None
    _kind: ClassVar[str] = ""

    def __init_subclass__(cls, kind: str = "") -> None:
        cls._kind = kind
        if kind:
            KINDS[kind] = cls

    @property
    def _attached(self) -> Run:
        if self._run is None:
            raise UnsupportedError(f"{self.name!r} is in no robot's tree. Give its whole tree to trees.attach.")
        return self._run

    @property
    def tree(self) -> Tree:
        """For its `robot`, `sim` and `blackboard`, which a fork replaces. Keep none of them."""
        return Tree(self._attached)

    @property
    def _need(self) -> Need:
        run = self._attached
        if run.trace is None:
            raise UnsupportedError(f"{self.name!r} is ticked by its simulation's steps, and sleeps only in those.")
        if (need := run.trace.needs.get(self)) is None:
            need = run.trace.needs[self] = Need()
        return need

    def _check(self, robot: Agent) -> None:
        """Raise if it could never work on `robot`."""


class Leaf(Node):
    """The base of a leaf of your own. Write `update`, and `initialise` and `terminate` if need be, as for py_trees.

    It is ticked in every step in which the tree would reach it, unless it calls `sleep`.

    Args:
        state: Declares all that the leaf keeps, its settings included, as plain data. It is copied to `state`. A
            snapshot makes the leaf again from its class and this, without calling ``__init__``.
    """

    def __init__(self, name: str | None = None, *, state: dict[str, Any] | None = None) -> None:
        super().__init__(type(self).__name__ if name is None else checks.text("name", name))
        if state is not None:
            if type(state) is not dict:
                raise InvalidValueError(f"The state of {self.name!r} must be a dict, got {checks.brief(state)}.")
            to_plain(state, f"The state of {self.name!r}")
            self.state = copy.deepcopy(state)

    def sleep(self, seconds: float | None = None) -> None:
        """In `update`: the answer stands for `seconds`, or until a blackboard value that it has read changes.

        The leaf may still be ticked before that, when something else wakes its tree.
        """
        need, state = self._need, self._attached.forest.state
        need.sleeps = True
        if seconds is not None:
            need.due = state.tick + state.ticks(checks.number("seconds", seconds, 0))

    def tick(self) -> Iterator[Behaviour]:
        run = self._attached
        run.need = self._need
        for node in super().tick():
            run.need = None
            yield node


class Stock(Leaf):
    """One of our leaves. Its arguments can hold keys of the blackboard."""

    state: dict[str, Any]

    def __init__(self, name: str | None, **arguments: Any) -> None:
        keys: list[str] = []
        frozen = freeze(arguments, keys)
        if not keys:
            self._validate(**thaw(frozen))
        if name is None:
            first = next(iter(arguments.values()), None)
            name = type(self).__name__ + (f" {first}" if isinstance(first, str | int | float) else "")
        super().__init__(name)
        self.state = {"arguments": frozen}

    def _validate(self, *_: Any, **arguments: Any) -> object:
        """Raise if the arguments are wrong on any robot."""
        return None

    @property
    def _given(self) -> dict[str, Any]:
        """The arguments, with their keys."""
        given: dict[str, Any] = thaw(self.state["arguments"])
        return given

    def _arguments(self) -> dict[str, Any]:
        """The arguments, with the blackboard's present values."""
        arguments: dict[str, Any] = thaw(self.state["arguments"], lambda key: self.tree.blackboard[key])
        return arguments

    def _fail(self, code: ErrorCode, message: str) -> Status:
        self._attached.failure, self.feedback_message = (code, message), message
        return Status.FAILURE

    def update(self) -> Status:
        self.feedback_message = ""
        try:
            return self._update()
        except FleetError as error:
            return self._fail(error.code, str(error))

    def _update(self) -> Status:
        raise NotImplementedError
