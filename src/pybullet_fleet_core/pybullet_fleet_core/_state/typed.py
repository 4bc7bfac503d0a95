"""Dataclasses to JSON values and back, led by their annotations, which also check what is read.

A field that is absent takes its default, so a record can gain one without a migration. A field with ``init=False`` is
derived, and is not stored.
"""

import dataclasses
import math
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_SCALARS = (int, float, str, bool)


@cache
def _fields(kind: Any) -> dict[str, Any] | None:
    if hasattr(kind, "_fields"):
        return get_type_hints(kind)
    if not dataclasses.is_dataclass(kind):
        return None
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}


def _unless_none(kind: Any) -> Any:
    (other,) = (each for each in get_args(kind) if each is not NoneType)
    return other


def encode(kind: Any, value: Any) -> Any:
    """Equal values give equal results, whatever the order in which a set was filled."""
    if kind in _SCALARS:
        return kind(value)
    origin = get_origin(kind)
    if origin is UnionType:
        return None if value is None else encode(_unless_none(kind), value)
    if origin is dict:
        return [list(map(encode, get_args(kind), pair)) for pair in value.items()]
    if origin is not None:
        inner, items = get_args(kind)[0], sorted(value) if origin is set else value
        return list(map(inner, items)) if inner in _SCALARS else [encode(inner, item) for item in items]
    if (fields := _fields(kind)) is not None:
        return {name: encode(hint, getattr(value, name)) for name, hint in fields.items()}
    return int(kind(value).value) if issubclass(kind, Enum) else kind(value)


def decode(kind: Any, value: Any) -> Any:
    """Undo `encode`. Data of another shape or type, and a number that is not finite, raise an exception."""
    origin = get_origin(kind)
    if origin is UnionType:
        return None if value is None else decode(_unless_none(kind), value)
    if not origin and issubclass(kind, Enum):
        return kind(decode(int, value))
    fields = _fields(kind)
    stored: Any = list if origin else kind if fields is None else dict
    if type(value) is not stored or (kind is float and not math.isfinite(value)):
        raise TypeError(f"{value!r:.40} stands where a {getattr(kind, '__name__', kind)} belongs")
    if origin is dict:
        key_kind, item_kind = get_args(kind)
        return {decode(key_kind, key): decode(item_kind, item) for key, item in value}
    if origin is not None:
        inner = get_args(kind)[0]
        if (
            inner in _SCALARS
            and {inner}.issuperset(map(type, value))
            and (inner is not float or all(map(math.isfinite, value)))
        ):
            return origin(value)
        return origin(decode(inner, item) for item in value)
    return value if fields is None else kind(**{name: decode(fields[name], item) for name, item in value.items()})
