"""What the annotations of records say, for `typed` and `columns`."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import cache
from types import MemberDescriptorType, NoneType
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


@cache
def derived_slots(kind: Any) -> dict[str, Any] | None:
    """The defaults of the fields that are not stored, if all that a class's ``__init__`` does is to fill slots."""
    if not dataclasses.is_dataclass(kind) or hasattr(kind, "__post_init__"):
        return None
    fields = dataclasses.fields(kind)
    defaults = {field.name: field.default for field in fields if not field.init}
    plain = all(isinstance(getattr(kind, field.name, None), MemberDescriptorType) for field in fields)
    return defaults if plain and dataclasses.MISSING not in defaults.values() else None


@cache
def reader_of(name: str) -> Callable[[Iterable[Any]], list[Any]]:
    """What gives one field of many records. The interpreter specialises this code, and not an `attrgetter`."""
    read: Callable[[Iterable[Any]], list[Any]] = eval(f"lambda records: [record.{name} for record in records]", {})
    return read


def misplaced(value: Any, kind: Any) -> TypeError:
    return TypeError(f"{value!r:.40} stands where a {getattr(kind, '__name__', kind)} belongs")
