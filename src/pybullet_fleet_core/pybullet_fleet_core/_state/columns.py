"""Many values of one type as arrays, so that a snapshot's work does not grow with records times fields.

A column of numbers or flags is an array, and one of text a list. Any other is a dict: of records ``{"fields"}``, with a
column for each; of optional values ``{"present", "items"}``; of collections ``{"counts", "items"}``, with the items of
them all in one column, and for dicts their ``"keys"`` in another.
"""

from collections.abc import Sequence
from enum import Enum
from itertools import chain, pairwise, repeat
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from .._kernel import fill_slot, join_floats, join_ints, split_floats, split_ints
from .annotations import derived_slots, fields_of, misplaced, reader_of, unless_none
from .sequences import ArrayOf, concatenated, separated
from .table import Ints

_NARROW = [(np.dtype(f"<i{size}"), 1 << (8 * size - 1)) for size in (1, 2, 4)]
_DTYPE_KINDS = {int: "i", float: "f", bool: "b"}


def lengths(collections: Sequence[Any]) -> Ints:
    return np.fromiter(map(len, collections), np.int64, len(collections))


def joined(kind: type, sequences: list[Any], counts: Ints) -> NDArray[Any]:
    """The ints or floats of all `sequences`, whose `lengths` are `counts`. An int beyond 64 bits overflows."""
    items: NDArray[Any] = np.empty(int(counts.sum()), np.int64 if kind is int else np.float64)
    if not (join_ints if kind is int else join_floats)(sequences, items):
        return np.fromiter(map(kind, chain.from_iterable(sequences)), items.dtype)
    return items


def ints_of(records: list[Any], name: str) -> Ints:
    """One field of all `records`."""
    return joined(int, [reader_of(name)(records)], np.array([len(records)]))


def _narrowed(items: Ints) -> NDArray[Any]:
    low, high = (int(items.min()), int(items.max())) if len(items) else (0, 0)
    return next((items.astype(dtype) for dtype, limit in _NARROW if -limit <= low and high < limit), items)


def _write_items(kind: Any, sequences: list[Any], counts: Ints) -> Any:
    if kind is float:
        return joined(float, sequences, counts)
    if kind is not int:
        return write_column(kind, list(chain.from_iterable(sequences)))
    try:
        return _narrowed(joined(int, sequences, counts))
    except OverflowError:
        return list(map(int, chain.from_iterable(sequences)))


def write_contents(kind: Any, collections: list[Any], counts: Ints) -> dict[str, Any]:
    """The ``"items"`` and ``"keys"`` of collections of type `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is ArrayOf:
        numbers = concatenated(arguments[0], collections)
        return {"items": _narrowed(numbers) if arguments[0] is int else numbers}
    if origin is dict:
        keys, items = [list(each) for each in collections], [list(each.values()) for each in collections]
        return {"keys": _write_items(arguments[0], keys, counts), "items": _write_items(arguments[1], items, counts)}
    return {
        "items": _write_items(arguments[0], list(map(sorted, collections)) if origin is set else collections, counts)
    }


def write_column(kind: Any, values: list[Any]) -> Any:
    if kind is int or kind is float:
        return _write_items(kind, [values], np.array([len(values)]))
    if kind is bool:
        return np.array(values, dtype=np.bool_)
    if kind is str:
        return list(map(str, values))
    origin = get_origin(kind)
    if origin is UnionType:
        items = write_column(unless_none(kind), [value for value in values if value is not None])
        return {"present": write_column(bool, [value is not None for value in values]), "items": items}
    if origin is not None:
        counts = lengths(values)
        return {"counts": _narrowed(counts), **write_contents(kind, values, counts)}
    if (fields := fields_of(kind)) is not None:
        columns = {name: write_column(hint, reader_of(name)(values)) for name, hint in fields.items()}
        return {"fields": columns}
    members = values if {kind}.issuperset(map(type, values)) else map(kind, values)
    return write_column(int, reader_of("_value_")(members))


def _array(kind: type, column: Any, count: int) -> NDArray[Any]:
    if not isinstance(column, np.ndarray) or column.dtype.kind != _DTYPE_KINDS[kind] or column.shape != (count,):
        raise TypeError(f"{column!r:.40} stands where {count} of {kind.__name__} belong")
    if kind is float and not (column.itemsize == 8 and np.isfinite(column).all()):
        raise ValueError("a number is not finite, or not of 64 bits")
    return column


def is_text(values: list[Any]) -> bool:
    """Whether all are strings. Joining them is the quickest way to tell."""
    try:
        "".join(values)
    except TypeError:
        return False
    return True


def _split(items: list[Any], counts: Ints) -> list[list[Any]]:
    return [items[start:end] for start, end in pairwise([0, *np.cumsum(counts).tolist()])]


def _read_items(kind: Any, column: Any, counts: Ints) -> list[list[Any]]:
    if kind is int and isinstance(column, np.ndarray):
        return split_ints(counts, _array(int, column, int(counts.sum())).astype(np.int64))
    if kind is float:
        return split_floats(counts, _array(float, column, int(counts.sum())))
    return _split(read_column(kind, column, int(counts.sum())), counts)


def read_contents(kind: Any, saved: dict[str, Any], counts: Ints) -> list[Any]:
    """Undo `write_contents`."""
    if len(counts) and not 0 <= counts.min() <= counts.max() < 2**31:
        raise ValueError("a count is out of range")
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is ArrayOf:
        return separated(arguments[0], _array(arguments[0], saved["items"], int(counts.sum())), counts)
    if origin is dict:
        keys, items = (
            _read_items(arguments[0], saved["keys"], counts),
            _read_items(arguments[1], saved["items"], counts),
        )
        return list(map(dict, map(zip, keys, items)))
    lists = _read_items(arguments[0], saved["items"], counts)
    return lists if origin is list else list(map(origin, lists))


def read_column(kind: Any, column: Any, count: int) -> list[Any]:
    """Undo `write_column`. Anything but `count` values of that type raises an exception."""
    if kind in (str, int) and type(column) is list:
        if len(column) != count or not (is_text(column) if kind is str else {int}.issuperset(map(type, column))):
            raise TypeError(f"{column!r:.40} stands where {count} of {kind.__name__} belong")
        return column
    if kind is int:
        return split_ints(np.array([count]), _array(int, column, count).astype(np.int64))[0]
    if kind in _DTYPE_KINDS:
        values: list[Any] = _array(kind, column, count).tolist()
        return values
    origin = get_origin(kind)
    if origin is None and issubclass(kind, Enum):
        numbers = read_column(int, column, count)
        return list(map({number: kind(number) for number in set(numbers)}.__getitem__, numbers))
    if type(column) is not dict or kind is str:
        raise misplaced(column, kind)
    if origin is UnionType:
        present = read_column(bool, column["present"], count)
        items = iter(read_column(unless_none(kind), column["items"], sum(present)))
        return [next(items) if flag else None for flag in present]
    if origin is not None:
        return read_contents(kind, column, _array(int, column["counts"], count).astype(np.int64))
    return _read_records(kind, column["fields"], count)


def _read_records(kind: Any, saved: dict[str, Any], count: int) -> list[Any]:
    fields = fields_of(kind) or {}
    if not saved or not saved.keys() <= fields.keys():
        raise TypeError(f"a {kind.__name__} has no fields {sorted(saved.keys() - fields.keys())!r:.80}")
    columns = {name: read_column(fields[name], column, count) for name, column in saved.items()}
    if len(columns) < len(fields) or (derived := derived_slots(kind)) is None:
        return [kind(**dict(zip(columns, each, strict=True))) for each in zip(*columns.values(), strict=True)]
    records = list(map(object.__new__, repeat(kind, count)))
    for name, values in (*columns.items(), *((name, [default] * count) for name, default in derived.items())):
        fill_slot(getattr(kind, name), records, values)
    return records


def spell_out(column: Any) -> list[Any]:
    """The values of a column in the form that `typed` gives to few, for which it needs no types."""
    if not isinstance(column, dict):
        return column if isinstance(column, list) else list(column.tolist())
    if "fields" in column:
        columns = map(spell_out, column["fields"].values())
        return [dict(zip(column["fields"], each, strict=True)) for each in zip(*columns, strict=True)]
    items = spell_out(column["items"])
    if "keys" in column:
        items = list(map(list, zip(spell_out(column["keys"]), items, strict=True)))
    if "present" in column:
        rest = iter(items)
        return [next(rest) if flag else None for flag in column["present"].tolist()]
    return _split(items, column["counts"]) if "counts" in column else items
