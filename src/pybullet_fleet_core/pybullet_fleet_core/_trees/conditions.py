"""The leaves that succeed or fail at once. A tree that is guarded by one ticks in the step after its answer changes."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from py_trees.common import Status

from .._facade import checks
from .._facade.handles import Agent, SimObject
from ..errors import InvalidValueError, UnsupportedError
from ..geometry import Pose
from . import gauges, places
from .base import Leaf, Stock
from .handles import Tree
from .values import Key

ORDERS = {"below": operator.lt, "above": operator.gt, "at_least": operator.ge, "at_most": operator.le}
TESTS = ("equals", "differs", *ORDERS)


class Condition(Stock):
    def _update(self) -> Status:
        self.sleep()
        return Status.SUCCESS if self._holds(**self._arguments()) else Status.FAILURE

    def _holds(self, *_: Any, **arguments: Any) -> bool:
        raise NotImplementedError

    def _watch(self, gauge: str, *settings: float) -> float:
        run = self._attached
        reading = gauges.read(run.forest.state.table, run.row, gauge, *settings)
        self._need.readings.append(reading)
        return reading.value


class BatteryBelow(Condition, kind="battery_below"):
    """The charge is under `level`, from 0 to 1."""

    def __init__(self, level: float | Key, *, name: str | None = None) -> None:
        super().__init__(name, level=level)

    def _validate(self, level: float) -> float:
        return checks.number("level", level, 0, 1)

    def _check(self, robot: Agent) -> None:
        if robot.charge is None:
            raise UnsupportedError(f"{robot.name!r} has no battery.")

    def _holds(self, level: float) -> bool:
        return bool(self._watch("charge_below", self._validate(level)))


class BatteryAtLeast(BatteryBelow, kind="battery_at_least"):
    """The charge is `level` or more."""

    def _holds(self, level: float) -> bool:
        return not super()._holds(level)


class Holding(Condition, kind="holding"):
    """The robot carries `item`, or by default anything."""

    def __init__(self, item: SimObject | str | Key | None = None, *, name: str | None = None) -> None:
        super().__init__(name, item=item.name if isinstance(item, SimObject) else item)

    def _validate(self, item: str | None) -> str | None:
        return None if item is None else checks.label("item", item)

    def _holds(self, item: str | None) -> bool:
        run, laden = self._attached, bool(self._watch("cargo"))
        if (name := self._validate(item)) is None:
            return laden
        state = run.forest.state
        return name in state.rows and state.table.carrier.item(state.rows[name]) == run.row


class At(Condition, kind="at"):
    """Seen from above, the robot is `within` metres of a named place, a pose or a point, and it is on that floor."""

    def __init__(
        self, place: str | Pose | Sequence[float | Key] | Key, *, within: float | Key = 0.1, name: str | None = None
    ) -> None:
        super().__init__(name, place=place, within=within)

    def _validate(self, place: object, within: float) -> float:
        if not isinstance(place, str):
            places.point("place", place, None)
        return checks.number("within", within)

    def _check(self, robot: Agent) -> None:
        if isinstance(place := self._given["place"], str):
            places.locate(place, robot)

    def _holds(self, place: object, within: float) -> bool:
        robot, within = self.tree.robot, checks.number("within", within)
        if isinstance(place, str):
            return bool(self._watch("near", *places.locate(place, robot), within))
        position = places.point("place", place, robot)
        flat = isinstance(place, list) and len(place) == 2
        return bool(self._watch("over", *position[:2], within) if flat else self._watch("near", *position, within))


class Value(Condition, kind="value"):
    """The blackboard's value for `key` passes all `tests`, or without any is true. One that is missing counts as None.

    Args:
        tests: Any of ``equals``, ``differs``, ``below``, ``above``, ``at_least`` and ``at_most``.
    """

    def __init__(self, key: str, *, name: str | None = None, **tests: Any) -> None:
        for test in tests:
            checks.choice("A test", test, TESTS)
        super().__init__(name, key=checks.label("key", key), **tests)

    def _validate(self, key: str, **tests: Any) -> None:
        for test, bound in tests.items():
            if test in ORDERS:
                _require_number(test, bound)

    def _holds(self, key: str, **tests: Any) -> bool:
        value = self.tree.blackboard.get(key)
        return all(_passes(key, value, test, bound) for test, bound in tests.items()) if tests else bool(value)


def _passes(key: str, value: Any, test: str, bound: Any) -> bool:
    if test not in ORDERS:
        return bool(value == bound) == (test == "equals")
    return value is not None and ORDERS[test](_require_number(repr(key), value), _require_number(test, bound))


def _require_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidValueError(f"{name} must be a number, got {checks.brief(value)}.")
    return value


class Check(Leaf, kind="check"):
    """``predicate(tree)`` is true.

    Args:
        predicate: It keeps nothing, and reaches the robot, the simulation and the blackboard through the `Tree`.
        every: The most seconds between two calls while it guards something; None for no such calls. It is also called
            when a blackboard value that it read changes.
        name: By default the function's. A snapshot gets the function back as ``systems={name: predicate}``.
    """

    state: dict[str, Any]

    def __init__(
        self, predicate: Callable[[Tree], object], *, every: float | None = 1.0, name: str | None = None
    ) -> None:
        self.predicate = checks.function("predicate", predicate)
        state = {"every": None if every is None else checks.number("every", every, 0)}
        super().__init__(getattr(predicate, "__name__", "check") if name is None else name, state=state)

    def update(self) -> Status:
        self.sleep(self.state["every"])
        return Status.SUCCESS if self.predicate(self.tree) else Status.FAILURE
