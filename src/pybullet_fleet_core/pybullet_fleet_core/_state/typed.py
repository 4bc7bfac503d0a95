"""Dataclasses to JSON values and arrays and back, led by their annotations, which also check what is read.

A field that is absent takes its default, so a record can gain one without a migration. A field with ``init=False`` is
derived, and is not stored. A collection is a list, of pairs for a dict, or else a ``"count"`` with `columns`. Either
form is read at any length.
"""

import math
from array import array
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeAlias, get_args, get_origin

import numpy as np

from .annotations import SCALARS, fields_of, misplaced, unless_none
from .columns import read_contents, spell_out, write_contents
from .sequences import TYPECODES, ArrayOf

MANY = 32
"""Below this, an array for each field costs more than it saves."""

_Step: TypeAlias = Callable[[Any], Any]


def encode(kind: Any, value: Any) -> Any:
    """Equal values give equal results, whatever the order in which a set was filled."""
    return _writer(kind, math.inf)(value)


def encode_bulk(kind: Any, value: Any) -> Any:
    """As `encode`, but with columns for each collection of `MANY` items or more. So it is for `packing`, not JSON."""
    return _writer(kind, MANY)(value)


def decode(kind: Any, value: Any) -> Any:
    """Undo `encode`. Data of another shape or type, and a number that is not finite, raise an exception."""
    return _reader(kind)(value)


def by_record(saved: Any) -> Any:
    """A part of a snapshot's document with all its collections as lists, however long they are."""
    if type(saved) is not dict:
        return list(map(by_record, saved)) if type(saved) is list else saved
    if saved.keys() - {"keys"} == {"count", "items"}:
        return spell_out(saved)
    return {name: by_record(item) for name, item in saved.items()}


@cache
def _writer(kind: Any, many: float) -> _Step:
    origin = get_origin(kind)
    if origin is UnionType:
        write = _writer(unless_none(kind), many)
        return lambda value: None if value is None else write(value)
    if origin is not None:
        return _collection_writer(kind, many)
    if (fields := fields_of(kind)) is not None:
        writers = [(name, _writer(hint, many)) for name, hint in fields.items()]
        return lambda record: {name: write(getattr(record, name)) for name, write in writers}
    if issubclass(kind, Enum):
        return lambda value: int(kind(value).value)
    scalar: _Step = SCALARS[SCALARS.index(kind)]
    return scalar


def _collection_writer(kind: Any, many: float) -> _Step:
    origin, writers = get_origin(kind), [_writer(each, many) for each in get_args(kind) if each is not ...]

    def write(value: Any) -> Any:
        if len(value) >= many:
            return {"count": len(value), **write_contents(kind, [value], np.array([len(value)]))}
        if origin is dict:
            return [[writers[0](key), writers[1](item)] for key, item in value.items()]
        return list(map(writers[0], sorted(value) if origin is set else value))

    return write


@cache
def _reader(kind: Any) -> _Step:
    origin = get_origin(kind)
    if origin is UnionType:
        other = _reader(unless_none(kind))
        return lambda value: None if value is None else other(value)
    if origin is not None:
        return _collection_reader(kind)
    if issubclass(kind, Enum):
        return lambda value: kind(decode(int, value))
    readers = {name: _reader(hint) for name, hint in (fields_of(kind) or {}).items()}

    def read_record(value: Any) -> Any:
        if type(value) is not dict:
            raise misplaced(value, kind)
        return kind(**{name: readers[name](item) for name, item in value.items()})

    def read_scalar(value: Any) -> Any:
        if type(value) is not kind or (kind is float and not math.isfinite(value)):
            raise misplaced(value, kind)
        return value

    return read_scalar if kind in SCALARS else read_record


def _collection_reader(kind: Any) -> _Step:
    origin, readers = get_origin(kind), [_reader(each) for each in get_args(kind) if each is not ...]

    def read(value: Any) -> Any:
        if type(value) is dict:
            return read_contents(kind, value, np.array([decode(int, value["count"])], dtype=np.int64))[0]
        if type(value) is not list:
            raise misplaced(value, kind)
        if origin is dict:
            return {readers[0](key): readers[1](item) for key, item in value}
        items = map(readers[0], value)
        return array(TYPECODES[get_args(kind)[0]], items) if origin is ArrayOf else origin(items)

    return read
