"""Where two snapshots first differ, in words."""

import copy
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from .difference_search import ABSENT, Found, path_words, search, shown
from .model_store import digest_of
from .snapshot import Snapshot, state_hash
from .state import State, pair_rows
from .table import COLLISION_MODES, COLUMNS
from .typed import by_record

Difference: TypeAlias = tuple[str, str]
_FIRST_COLUMNS = ("position", "orientation", "velocity")
_ROW_COLUMNS = ("blocker", "carrier", "short_for")
_OF_THE_WHOLE = {
    "collision_count": "the count of collisions",
    "next_action_id": "the count of actions",
    "name_counters": "the count of names",
    "vacant": "the list of vacant rows",
    "missing_models": "the list of missing models",
}
_RECORDS = {
    "traffic": {"riders": "its", "doors": "the robots that hold it open", "lifts": "its caller"},
    "site": {
        "orders": "its path request's",
        "doors": "the door's",
        "lifts": "the lift's",
        "workcells": "the workcell's",
        "chargers": "the charger's",
        "homes": "its home",
        "last_levels": "its last level",
    },
    "handling": {"belts": "the conveyor's", "riding": "its conveyor", "lines": "the robots that want to pick it"},
}
"""The dicts that are keyed by an object's row or name, and how to speak of their values."""


def first_difference(a: Snapshot, b: Snapshot) -> Difference | None:
    """None for equal states. Otherwise an object's name, or "", and what is so "here" in `a` and "there" in `b`.

    What can be seen of objects comes before the records of what drives them. The backend's name does not count.
    """
    if _hash(a.state) == _hash(b.state):
        return next(_services(a, b), None)
    for stage in (_roster(a.state, b.state), _bodies(a.state, b.state), _records(a.state, b.state), _services(a, b)):
        if found := next(stage, None):
            return found
    return next(_rest(a.state, b.state), ("", "the state hashes differ"))


def _hash(state: State) -> str:
    bare = copy.copy(state)
    bare.services = {}
    return state_hash(bare)


def _words(what: str, found: Found) -> str:
    return f"{path_words(what, found.path)} is {shown(found.here)} here and {shown(found.there)} there"


def _compare(name: str, what: str, here: Any, there: Any) -> Iterator[Difference]:
    if found := search(here, there):
        yield name, _words(what, found)


def _roster(a: State, b: State) -> Iterator[Difference]:
    yield from _compare("", "the tick", a.tick, b.tick)
    yield from _compare("", "the setting", a.settings, b.settings)
    yield from ((name, "it exists here and not there") for name in a.rows if name not in b.rows)
    yield from ((name, "it exists there and not here") for name in b.rows if name not in a.rows)
    yield from ((name, f"its row is {row} here and {b.rows[name]} there") for name, row in _moved(a, b))
    yield from _compare("", "the count of rows", a.count, b.count)
    for name, row in a.rows.items():
        here, there = a.model_of(row), b.model_of(row)
        if digest_of(here) != digest_of(there):
            yield name, f"its model is {here.name!r} here and another, {there.name!r}, there"


def _moved(a: State, b: State) -> Iterator[tuple[str, int]]:
    return ((name, row) for name, row in a.rows.items() if b.rows[name] != row)


def _rows_that_differ(here: Any, there: Any) -> list[int]:
    """Bit for bit, as the state hash sees them."""
    unequal = np.ascontiguousarray(here).view(np.uint8) != np.ascontiguousarray(there).view(np.uint8)
    return np.flatnonzero(unequal.reshape(len(here), -1).any(axis=1)).tolist() if unequal.any() else []


def _cell(state: State, column: str, row: int) -> Any:
    value = getattr(state.table, column)[row].tolist()
    if column in _ROW_COLUMNS:
        return state.names[value] if value >= 0 else None
    return COLLISION_MODES[value] if column == "collision_mode" else value


def _columns(a: State, b: State, columns: tuple[str, ...]) -> Iterator[Difference]:
    for column in columns:
        for row in _rows_that_differ(getattr(a.table, column)[: a.count], getattr(b.table, column)[: a.count]):
            yield from _compare(a.names[row], column.replace("_", " "), _cell(a, column, row), _cell(b, column, row))


def _bodies(a: State, b: State) -> Iterator[Difference]:
    yield from _columns(a, b, _FIRST_COLUMNS)
    for name, row in a.rows.items():
        for joint, here, there in zip(a.model_of(row).movable_joints, a.joints.of(row), b.joints.of(row), strict=False):
            yield from _compare(name, f"joint {joint.name!r}", here.item(0), there.item(0))
            yield from _compare(name, f"the target of joint {joint.name!r}", here.item(1), there.item(1))
    for row in sorted(a.queues.keys() | b.queues.keys()):
        ours, theirs = a.queues.get(row, []), b.queues.get(row, [])
        kinds = [[action.kind for action in queue] for queue in (ours, theirs)]
        yield from _compare(a.names[row], "its queue of actions", *kinds)
        for action, other in zip(ours, theirs, strict=False):
            yield from _compare(a.names[row], f"its {action.kind} action's", action, other)
    yield from _columns(a, b, tuple(column for column in COLUMNS if column not in _FIRST_COLUMNS))
    for name, row in a.rows.items():
        yield from _compare(name, "its waypoints", a.waypoints.of(row), b.waypoints.of(row))
        yield from _compare(name, "its lidars", a.lidars.get(row, ()), b.lidars.get(row, ()))
    yield from _compare("", "the list of components", list(a.components), list(b.components))
    for component, column in a.component_types.items():
        yield from _compare("", f"the default of {component!r}", column.new(1), b.component_types[component].new(1))
        here, there = a.components[component], b.components[component]
        for row in _rows_that_differ(here[: a.count], there[: a.count]):
            yield from _compare(a.names[row], f"component {component!r}", here[row], there[row])
    for pairs in ("contacts", "gathered"):
        keys = np.setxor1d(getattr(a, pairs), getattr(b, pairs))
        for key, low, high in zip(keys, *pair_rows(keys), strict=True):
            where = "here and not there" if key in getattr(a, pairs) else "there and not here"
            yield a.names[low], f"it touches {a.names[high]!r} {where}"


def _records(a: State, b: State) -> Iterator[Difference]:
    for part, subjects in _RECORDS.items():
        if found := search(getattr(a, part), getattr(b, part)):
            field, *below = found.path
            if field in subjects and below:
                name = a.names[below[0]] if isinstance(below[0], int) else below[0]
                what = subjects[str(field)] if below[1:] else f"its entry in the {part}'s {field}"
                yield name, _words(what, found._replace(path=tuple(below[1:])))
            else:
                yield "", _words(f"the {part}'s", found)
    yield from _compare("", "the list of systems", list(a.systems), list(b.systems))
    for name, system in a.systems.items():
        kept = [{"kind": each.kind, "state": each.state, "robots": each.rows} for each in (system, b.systems[name])]
        yield from _compare("", f"the {system.kind} {name!r}: its", *kept)


def _services(a: Snapshot, b: Snapshot) -> Iterator[Difference]:
    yield from _compare("", "the list of services", list(a.services), list(b.services))
    for service, saved in a.services.items():
        other = b.services.get(service, ABSENT)
        # Columns are quick to compare, and records have names.
        if search(saved, other) and (found := search(records := by_record(saved), by_record(other))):
            yield _owner(records, found.path, a.state), _words(f"in the {service},", found)


def _owner(saved: Any, path: tuple[Any, ...], state: State) -> str:
    """The object that is named by the outermost record on the way to a difference."""
    for key in path:
        if isinstance(saved, dict):
            named = saved.get("robot", [saved.get("name")])
            for name in named if isinstance(named, list) else ():
                if isinstance(name, str) and name in state.rows:
                    return name
        try:
            saved = saved[key]
        except (LookupError, TypeError):
            break
    return ""


def _rest(a: State, b: State) -> Iterator[Difference]:
    if a.random.bit_generator.state != b.random.bit_generator.state:
        yield "", "the random stream has another seed, or has been drawn from a different number of times"
    for field, what in _OF_THE_WHOLE.items():
        yield from _compare("", what, getattr(a, field), getattr(b, field))
    yield from _compare("", "the outcomes for", dict(sorted(a.outcomes.items())), dict(sorted(b.outcomes.items())))
