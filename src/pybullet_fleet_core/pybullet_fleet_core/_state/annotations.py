"""What the annotations of records say, for `typed` and `columns`."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from inspect import signature
from itertools import takewhile
from types import NoneType
from typing import Any, get_args, get_type_hints

SCALARS = (int, float, str, bool)


@cache
def fields_of(kind: Any) -> dict[str, Any] | None:
    """The type of each field that is stored, or None if `kind` is no dataclass and no named tuple."""
    if hasattr(kind, "_fields"):
        return get_type_hints(kind)
    if not dataclasses.is_dataclass(kind):
        return None
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}


def unless_none(kind: Any) -> Any:
    (other,) = (each for each in get_args(kind) if each is not NoneType)
    return other


_MAKE_ALL = """
def make_all(_columns):
    _records = []
    for {names}, in zip(*_columns):
        _record = {first}
        {then}
        _records.append(_record)
    return _records
"""


@lru_cache(maxsize=256)
def maker(kind: Any, names: tuple[str, ...]) -> Callable[[list[list[Any]]], list[Any]]:
    """What makes records from a list of values for each of the fields `names`.

    It is compiled, as a dataclass's own ``__init__`` is. Calling the class with a dict takes five times as long.
    """
    # The names come from a snapshot. Only the class's own get into the source.
    if not names or not set(names) <= (fields_of(kind) or {}).keys():
        raise TypeError(f"a {kind.__name__} does not have the fields {names!r:.80}")
    positional = [each.name for each in signature(kind).parameters.values() if each.kind is not each.KEYWORD_ONLY]
    leading = list(takewhile(names.__contains__, positional))
    arguments = ", ".join([*leading, *(f"{name}={name}" for name in names if name not in leading)])
    if dataclasses.is_dataclass(kind):
        first, then = "_new(_kind)", f"_init(_record, {arguments})"
    else:
        first, then = f"_kind({arguments})", ""
    scope: dict[str, Any] = {"_kind": kind, "_new": object.__new__, "_init": kind.__init__}
    exec(_MAKE_ALL.format(names=", ".join(names), first=first, then=then), scope)
    make: Callable[[list[list[Any]]], list[Any]] = scope["make_all"]
    return make


@cache
def reader_of(name: str) -> Callable[[Iterable[Any]], list[Any]]:
    """What gives one field of many records. The interpreter specialises this code, and not an `attrgetter`."""
    read: Callable[[Iterable[Any]], list[Any]] = eval(f"lambda records: [record.{name} for record in records]", {})
    return read


def misplaced(value: Any, kind: Any) -> TypeError:
    return TypeError(f"{value!r:.40} stands where a {getattr(kind, '__name__', kind)} belongs")
