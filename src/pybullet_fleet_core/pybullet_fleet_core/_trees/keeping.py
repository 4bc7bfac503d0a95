"""Timers that count steps, and the leaves that write to the blackboard."""

from typing import Any

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.decorators import Decorator

from .._facade import checks
from .._state.table import FARTHEST, NEVER
from ..errors import ErrorCode, FleetError, InvalidValueError
from .base import Node, Stock
from .values import Key, freeze, thaw


class Timer(Stock, kind="timer"):
    """Succeeds after `seconds` of simulation time. Unlike `Wait`, it leaves the robot's queue free."""

    def __init__(self, seconds: float | Key, *, name: str | None = None) -> None:
        super().__init__(name, seconds=seconds)

    def _validate(self, seconds: float) -> float:
        return checks.number("seconds", seconds, 0)

    def _update(self) -> Status:
        state = self._attached.forest.state
        if self.status is not Status.RUNNING:
            seconds = self._validate(**self._arguments())
            self.state["due"] = state.tick + (state.ticks(seconds) if seconds else 0)
        self.sleep()
        if state.tick >= self.state["due"]:
            return Status.SUCCESS
        self._need.due = self.state["due"]
        return Status.RUNNING


class Timeout(Node, Decorator, kind="timeout"):
    """Interrupts `child` and fails, if that still runs after `seconds` of simulation time."""

    state: dict[str, Any]

    def __init__(self, child: Behaviour, seconds: float | Key, *, name: str = "Timeout") -> None:
        if not isinstance(child, Behaviour):
            raise InvalidValueError(f"child must be a behaviour, got {checks.brief(child)}.")
        limit = freeze(seconds if isinstance(seconds, Key) else checks.number("seconds", seconds), [])
        super().__init__(checks.text("name", name), child)
        self.state = {"seconds": limit, "due": NEVER}

    def update(self) -> Status:
        run, need = self._attached, self._need
        state = run.forest.state
        if self.decorated.status is not Status.RUNNING:
            need.sleeps = True
            return self.decorated.status
        if self.status is not Status.RUNNING:
            try:
                seconds = checks.number("seconds", thaw(self.state["seconds"], self.tree.blackboard.__getitem__))
            except FleetError as error:
                run.failure = error.code, str(error)
                return Status.FAILURE
            self.state["due"] = state.tick + state.ticks(seconds)
        if state.tick >= self.state["due"]:
            run.failure = ErrorCode.CANCELED, f"{self.decorated.name!r} ran out of time."
            return Status.FAILURE
        need.sleeps, need.due = True, self.state["due"]
        return Status.RUNNING


class Set(Stock, kind="set"):
    """Puts `value` on the blackboard under `key`."""

    def __init__(self, key: str, value: Any, *, name: str | None = None) -> None:
        super().__init__(name, key=checks.label("key", key), value=value)

    def _update(self) -> Status:
        self.sleep()
        key, value = self._arguments().values()
        blackboard = self.tree.blackboard
        blackboard[key] = value
        # Reading it makes the tree tick when another writes to it, and so set it again if it still passes here.
        blackboard.get(key)
        return Status.SUCCESS


class Increase(Stock, kind="increase"):
    """Adds `by` to the number under `key`, which starts from 0."""

    def __init__(self, key: str, by: float | Key = 1, *, name: str | None = None) -> None:
        super().__init__(name, key=checks.label("key", key), by=by)

    def _validate(self, key: str, by: float) -> None:
        checks.number("by", by, -FARTHEST)

    def _update(self) -> Status:
        key, by = self._arguments().values()
        self._validate(key, by)
        blackboard = self.tree.blackboard
        value = blackboard.get(key, 0)
        checks.number(repr(key), value, -1e300, 1e300)
        blackboard[key] = value + by
        return Status.SUCCESS
