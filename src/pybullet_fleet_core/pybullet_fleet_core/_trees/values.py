"""The values in blackboards and in the arguments of leaves.

They are kept frozen, as nested tuples. So nothing can change one unseen, and a snapshot takes it as it is.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._facade import checks
from ..errors import InvalidValueError
from ..geometry import Pose

Frozen: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]
SHARED = "/"
"""What the keys that all trees of a simulation share begin with."""
_DEEPEST = 32


@dataclass(frozen=True)
class Key:
    """Stands for a value on the blackboard, anywhere in a leaf's arguments. The leaf reads it when it starts."""

    name: str

    def __post_init__(self) -> None:
        checks.label("A blackboard key", self.name)


class SpecError(InvalidValueError):
    """The plain form of a tree is wrong.

    Attributes:
        path: The keys and indexes that lead to the fault.
        reason: What is wrong there.
    """

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"tree{where}: {self.reason}"


def freeze(value: object, keys: list[str] | None = None, depth: int = 0) -> Frozen:
    """A `Key` is allowed only if there are `keys` to add its name to. Tuples and arrays come back as lists."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    # NaN differs from itself, so nothing could tell whether it has changed.
    if value is None or (type(value) in (bool, int, float, str) and value == value):
        return value
    if depth > _DEEPEST:
        raise InvalidValueError(f"A value is nested over {_DEEPEST} deep, or holds itself.")
    if isinstance(value, Pose):
        return "pose", value.position, value.orientation
    if isinstance(value, Key) and keys is not None:
        keys.append(value.name)
        return "key", value.name
    if isinstance(value, list | tuple):
        return "list", *(freeze(item, keys, depth + 1) for item in value)
    if isinstance(value, Mapping) and all(type(key) in (str, int) for key in value):
        return "dict", *((key, freeze(item, keys, depth + 1)) for key, item in value.items())
    raise InvalidValueError(
        f"A tree cannot keep {checks.brief(value)}. Use numbers (not NaN), text, None, poses, and lists and dicts of "
        "those. Give an object by its name."
    )


def thaw(value: Frozen, read: Callable[[str], Any] = Key) -> Any:
    """A new copy of what was frozen, with each key replaced by what `read` gives for its name."""
    if not isinstance(value, tuple):
        return value
    kind, *content = value
    if kind == "pose":
        return Pose(*content)
    if kind == "key":
        return read(*content)
    if kind == "dict":
        return {key: thaw(item, read) for key, item in content}
    if kind == "list":
        return [thaw(item, read) for item in content]
    raise ValueError(f"{kind!r} is no kind of value")
