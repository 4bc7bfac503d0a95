"""The first place at which two nests of plain data differ, and how to speak of it."""

import dataclasses
from array import array
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

ABSENT = object()
_SHORT = 8
"""A list of up to this many plain values, such as a position, is shown whole."""
_LONGEST_TEXT = 120


class Found(NamedTuple):
    path: tuple[Any, ...]
    here: Any
    there: Any


def _opened(value: Any) -> Any:
    """Records as dicts, without their derived fields, and sequences as lists."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    if isinstance(value, np.ndarray | np.generic | array):
        return value.tolist()
    if isinstance(value, tuple):
        return value._asdict() if hasattr(value, "_asdict") else list(value)
    return sorted(value) if isinstance(value, set) else value


def _is_short(items: list[Any]) -> bool:
    return len(items) <= _SHORT and all(isinstance(item, int | float | str) for item in items)


def search(here: Any, there: Any) -> Found | None:
    """As strict as the state hash: 0.0 is not -0.0, and the order of a dict counts."""
    if isinstance(here, np.ndarray) and isinstance(there, np.ndarray):
        if here.dtype != there.dtype:
            return Found(("type",), str(here.dtype), str(there.dtype))
        if here.shape == there.shape and here.tobytes() == there.tobytes():
            return None
    here, there = _opened(here), _opened(there)
    if isinstance(here, dict) and isinstance(there, dict):
        pairs = [(key, here.get(key, ABSENT), there.get(key, ABSENT)) for key in {**here, **there}]
        pairs.append(("order", list(here), list(there)))
    elif isinstance(here, list) and isinstance(there, list) and not (_is_short(here) and _is_short(there)):
        pairs = [*zip(range(len(here)), here, there, strict=False), ("length", len(here), len(there))]
    else:
        return None if repr(here) == repr(there) else Found((), here, there)
    for key, ours, theirs in pairs:
        if found := search(ours, theirs):
            return found._replace(path=(key, *found.path))
    return None


def path_words(what: str, path: tuple[Any, ...]) -> str:
    return what + "".join(f" {key}" if isinstance(key, str) else f"[{key!r}]" for key in path)


def shown(value: Any) -> str:
    """Numbers keep all their digits, since two runs often part in the last one."""
    if value is ABSENT:
        return "absent"
    if isinstance(value, Enum):
        return value.name
    text = f"({', '.join(map(shown, value))})" if isinstance(value, list) else repr(value)
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
