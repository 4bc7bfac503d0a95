"""One tree on one robot."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from .._state.actions import ActionStatus, Outcome
from .._state.table import NEVER
from .._state.typed import decode, encode
from .._systems import actions
from ..errors import ErrorCode, InvalidValueError
from . import saving
from .acting import Acting
from .base import Node
from .values import SHARED, Frozen
from .waiting import Need, Trace, Waits, needs

if TYPE_CHECKING:
    from .forest import Forest


class Run:
    """The nodes keep their own progress. This adds the robot, its blackboard, and what the tree waits for."""

    def __init__(self, forest: Forest, serial: int, row: int, name: str, generation: int, root: Behaviour) -> None:
        self.forest, self.serial, self.root = forest, serial, root
        self.row, self.name, self.generation = row, name, generation
        self.values: dict[str, Frozen] = {}
        self.waits = Waits(due=0)
        self.ticks = 0
        self.failure = ErrorCode.NONE, ""
        """Why the last leaf that gave a reason failed."""
        self.halted = False
        self.need: Need | None = None
        """That of the node that is being ticked."""
        self.trace: Trace | None = None
        self.nodes = list(root.iterate())
        self.has_users_code = not all(map(saving.is_ours, self.nodes))
        self._acting = [node for node in self.nodes if isinstance(node, Acting)]
        for node in self.nodes:
            if isinstance(node, Node):
                node._run = self

    @property
    def has_robot(self) -> bool:
        state = self.forest.state
        return state.rows.get(self.name) == self.row and state.table.generation.item(self.row) == self.generation

    @property
    def done(self) -> bool:
        return self.halted or self.root.status in (Status.SUCCESS, Status.FAILURE)

    def board(self, key: str) -> dict[str, Frozen]:
        return self.forest.shared if key.startswith(SHARED) else self.values

    def hear(self, outcome: Outcome) -> bool:
        """Pass an outcome to the leaf that waits for it, if one still does."""
        return any(leaf._hear(outcome) for leaf in self._acting)

    def tick(self) -> Waits:
        """If a node raises, the tree ends as a failure, and the exception goes on."""
        trace = self.trace = Trace({node for node in self.nodes if node.status is Status.RUNNING})
        self.ticks += 1
        try:
            for node in self.root.tick():
                trace.visited.add(node)
                if node.status is Status.INVALID:
                    raise InvalidValueError(f"The behaviour {node.name!r} must return SUCCESS, FAILURE or RUNNING.")
                if self.halted:
                    break
        except BaseException as error:
            error.add_note(f"Raised in the tree of {self.name!r}, which has ended.")
            self.failure = ErrorCode.INTERNAL, f"{type(error).__name__}: {error}"
            self.trace = self.need = None
            try:
                self._stop()
            finally:
                self.root.status = Status.FAILURE
            raise
        self.trace = None
        if self.halted:
            self._stop()
        if self.done:
            self._cancel_actions()
            return Waits()
        return self._waits(trace)

    def _waits(self, trace: Trace) -> Waits:
        waits, next_step = Waits(), Waits(due=self.forest.state.tick + 1)
        for need in needs(self.root, trace):
            if need is None or any(self.board(key).get(key) != seen for key, seen in need.values.items()):
                return next_step
            waits.due = min(waits.due, need.due)
            waits.keys += [key for key in need.values if key not in waits.keys]
            waits.readings += need.readings
        return waits

    def halt(self) -> None:
        """A tree that is halted from within its own tick stops once the node that did so has returned."""
        finished, self.halted = self.done, True
        if self.trace is None and not finished:
            self._stop()

    def _stop(self) -> None:
        try:
            self.root.stop(Status.INVALID)
        finally:
            self._cancel_actions()

    def _cancel_actions(self) -> None:
        # A composite stops only the children that have a status, which one that was cut off in its first tick lacks.
        for leaf in self._acting:
            leaf._cancel()

    def cancel(self, action_id: int) -> None:
        state = self.forest.state
        for action in state.queues.get(self.row, ()):
            if action.id == action_id:
                actions.end(state, action, ActionStatus.CANCELED, ErrorCode.CANCELED, "Its tree interrupted it.")
                return

    def save(self) -> Any:
        return {
            "robot": [self.serial, self.row, self.name, self.generation],
            "root": saving.save_node(self.root),
            "values": saving.save_values(self.values),
            "waits": encode(Waits, self.waits),
            "ticks": self.ticks,
            "failure": [int(self.failure[0]), self.failure[1]],
        }

    @classmethod
    def load(cls, forest: Forest, saved: Any, code: Mapping[str, Callable[..., Any]]) -> Run:
        serial, row, name, generation = saved["robot"]
        if not 0 <= decode(int, row) < forest.state.count or row in forest.runs:
            raise ValueError(f"a tree is on row {row}")
        run = cls(forest, int(serial), row, str(name), int(generation), saving.load_node(saved["root"], code))
        run.values, run.waits = saving.load_values(saved["values"]), decode(Waits, saved["waits"])
        run.ticks, run.failure = int(saved["ticks"]), (ErrorCode(saved["failure"][0]), str(saved["failure"][1]))
        if not 0 <= run.waits.due <= NEVER:
            raise ValueError(f"a tree is due at tick {run.waits.due}")
        return run
