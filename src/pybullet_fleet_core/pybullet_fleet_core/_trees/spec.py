"""The plain form of a tree, as a scenario file holds it. `data/tree.schema.json` describes the same."""

import difflib
import inspect
import itertools
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from py_trees import composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import OneShotPolicy, ParallelPolicy, Status

from .._facade import checks
from ..errors import FleetError, InvalidValueError
from . import acting, conditions, handling, keeping  # noqa: F401 (importing them adds their kinds)
from .base import KINDS, Stock
from .values import Key, Path, SpecError

_COMPOSITES = ("sequence", "selector", "reactive_sequence", "reactive_selector", "parallel", "race")
_WRAPPERS = ("not", "optional", "until", "once")
_LOOPS = {"repeat": ("times", False), "retry": ("times", True), "timeout": ("seconds", True)}
"""The decorators that have a setting, and whether it is required."""
LEAVES = {kind: leaf for kind, leaf in KINDS.items() if issubclass(leaf, Stock)}
_ALL = (*_COMPOSITES, *_WRAPPERS, *_LOOPS, *LEAVES)
_DEEPEST, _MOST, _MOST_VALUES = 120, 10_000, 100_000
"""YAML's aliases can make a tree that holds itself, or a vast one from a few lines."""


def from_spec(spec: Any) -> Behaviour:
    """The root of a new tree, made from dicts and lists. A `SpecError` says what is wrong, and where."""
    return build(spec, {})


def build(spec: Any, paths: dict[Behaviour, Path], path: Path = ()) -> Behaviour:
    """`paths` is given where each node came from."""
    if len(path) > _DEEPEST or len(paths) > _MOST:
        raise SpecError(path[:2], "The tree is too large, or holds itself.")
    if isinstance(spec, list):
        kind, value = "sequence", spec
    elif isinstance(spec, Mapping) and len(spec) == 1:
        ((kind, value),) = spec.items()
        _require_known(path, kind, _ALL, "kind of node")
        path = (*path, kind)
    else:
        raise SpecError(path, f"A node is a list, or has one key, such as go_to or sequence. Got {checks.brief(spec)}.")
    try:
        node = _leaf(kind, value, path) if kind in LEAVES else _branch(kind, value, paths, path)
    except SpecError:
        raise
    except FleetError as error:
        raise SpecError(path, str(error)) from None
    paths[node] = path
    return node


def _require_known(path: Path, key: Any, known: Collection[str], what: str) -> None:
    if key not in known:
        (nearest,) = difflib.get_close_matches(str(key), known, n=1, cutoff=0.0)
        raise SpecError((*path, key), f"There is no {what} called {key!r}. Did you mean {nearest!r}?")


def _settings(path: Path, given: Mapping[str, Any], known: Mapping[str, bool]) -> None:
    """`known` says which are required."""
    for key in given:
        _require_known(path, key, known, "setting")
    for key, required in known.items():
        if required and key not in given:
            raise SpecError(path, f"{key!r} is missing.")


def _branch(kind: str, value: Any, paths: dict[Behaviour, Path], path: Path) -> Behaviour:
    if kind in _COMPOSITES:
        if not isinstance(value, list) or not value:
            raise SpecError(path, f"A {kind} is a list of one node or more, got {checks.brief(value)}.")
        return _composite(kind, [build(child, paths, (*path, index)) for index, child in enumerate(value)])
    if kind in _WRAPPERS:
        return _wrapper(kind, build(value, paths, path))
    setting, required = _LOOPS[kind]
    if not isinstance(value, Mapping):
        raise SpecError(path, f"A {kind} has the keys 'do' and {setting!r}, got {checks.brief(value)}.")
    _settings(path, value, {"do": True, setting: required})
    child = build(value["do"], paths, (*path, "do"))
    try:
        if kind == "timeout":
            return keeping.Timeout(child, _with_keys(value[setting]), name=kind)
        times = value.get(setting)
        times = int(times) if isinstance(times, float) and times.is_integer() else times
        times = checks.whole(setting, times, 1) if setting in value else -1
    except FleetError as error:
        raise SpecError((*path, setting), str(error)) from None
    return decorators.Repeat(kind, child, times) if kind == "repeat" else decorators.Retry(kind, child, times)


def _composite(kind: str, children: list[Behaviour]) -> Behaviour:
    if kind in ("parallel", "race"):
        policy = ParallelPolicy.SuccessOnOne() if kind == "race" else ParallelPolicy.SuccessOnAll()
        return composites.Parallel(kind, policy, children)
    composite = composites.Sequence if kind.endswith("sequence") else composites.Selector
    return composite(kind, not kind.startswith("reactive"), children)


def _wrapper(kind: str, child: Behaviour) -> Behaviour:
    if kind == "until":
        return decorators.Condition(kind, child, Status.SUCCESS)
    if kind == "once":
        return decorators.OneShot(kind, child, OneShotPolicy.ON_SUCCESSFUL_COMPLETION)
    return decorators.Inverter(kind, child) if kind == "not" else decorators.FailureIsSuccess(kind, child)


@cache
def settings_of(kind: str) -> dict[str, bool]:
    """A leaf's arguments, in order, and whether each is required."""
    parameters = inspect.signature(LEAVES[kind]).parameters.values()
    named = {each.name: each.default is each.empty for each in parameters if each.kind is not each.VAR_KEYWORD}
    return named | dict.fromkeys(conditions.TESTS if kind == "value" else (), False)


def _leaf(kind: str, value: Any, path: Path) -> Behaviour:
    """Anything but a dict is short for the leaf's first argument."""
    known = settings_of(kind)
    first = next(iter(known))
    # The first argument of `joints` is a dict itself.
    given = {} if value is None else value if isinstance(value, Mapping) and kind != "joints" else {first: value}
    _settings(path, given, known)
    if "key" in given and isinstance(given["key"], str) and given["key"].startswith("$"):
        raise SpecError(path, f"The name of a value is written without '$' here, got {given['key']!r}.")
    leaf: Any = LEAVES[kind]
    node: Behaviour = leaf(**{key: each if key == "name" else _with_keys(each) for key, each in given.items()})
    return node


def _with_keys(given: Any) -> Any:
    """Text that begins with "$" names a value on the blackboard. "$$" is that sign itself."""
    seen = itertools.count()

    def convert(value: Any, depth: int) -> Any:
        if depth > _DEEPEST or next(seen) > _MOST_VALUES:
            raise InvalidValueError("A value is too large, or holds itself.")
        if isinstance(value, str) and value.startswith("$"):
            return value[1:] if value.startswith("$$") else Key(value[1:])
        if isinstance(value, list):
            return [convert(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return {key: convert(item, depth + 1) for key, item in value.items()}
        return value

    return convert(given, 0)
