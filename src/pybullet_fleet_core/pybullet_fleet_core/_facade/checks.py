"""Turning users' arguments into clean values, or into an error that names the argument."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._state.table import FARTHEST
from ..errors import InvalidValueError
from ..geometry import Floats, Pose

T = TypeVar("T")
PathLike: TypeAlias = str | os.PathLike[str]
Poses: TypeAlias = Iterable[Pose] | NDArray[Any]
"""Poses, or an array with a row for each: x, y, z, optionally followed by a quaternion."""

SMALLEST = 1e-6


def brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def number(name: str, value: object, low: float = SMALLEST, high: float = FARTHEST) -> float:
    """A real number from `low` to `high`: by default one that is positive and finite."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= value <= high:  # type: ignore[operator]
        raise InvalidValueError(f"{name} must be a number from {low:g} to {high:g}, got {brief(value)}.")
    return float(value)


def timeout(name: str, value: object) -> float:
    """A positive span in seconds, where None stands for no limit and gives infinity."""
    return math.inf if value is None else number(name, value)


def whole(name: str, value: object, low: int, high: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= value <= high:
        bounds = f"of at least {low}" if high == 2**63 - 1 else f"from {low} to {high}"
        raise InvalidValueError(f"{name} must be a whole number {bounds}, got {brief(value)}.")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidValueError(f"{name} must be True or False, got {brief(value)}.")
    return bool(value)


def choice(name: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InvalidValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {brief(value)}.")
    return value


def label(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise InvalidValueError(f"{name} must be printable text and not blank, got {brief(value)}.")
    return str(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidValueError(f"{name} must be text, got {brief(value)}.")
    return str(value)


def snapshot(name: str, value: object) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise InvalidValueError(f"{name} is bytes, got {brief(value)}. Read a file with Path.read_bytes().")
    return bytes(value)


def function(name: str, value: T) -> T:
    if not callable(value):
        raise InvalidValueError(f"{name} must be callable, got {brief(value)}.")
    return value


def listed(name: str, values: Iterable[T], count: int | None = None) -> list[T]:
    """A list of the values, with exactly `count` of them if that is given."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InvalidValueError(f"{name} must be a list, got {brief(values)}.")
    items = list(values)
    if count is not None and len(items) != count:
        raise InvalidValueError(f"{name} must have {count} items, got {len(items)}.")
    return items


def paths(name: str, values: Iterable[PathLike] | PathLike) -> list[PathLike]:
    """A list of paths. A lone path is taken as a list of one."""
    items = [values] if isinstance(values, str | os.PathLike) else listed(name, values)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise InvalidValueError(f"{name} must be paths, got {brief(values)}.")
    return items


def path_text(name: str, value: object) -> str:
    """One path, with the home folder in place of a leading ``~``."""
    if not isinstance(value, str | os.PathLike) or not isinstance(given := os.fspath(value), str):
        raise InvalidValueError(f"{name} must be a path, got {brief(value)}.")
    return given if "\0" in given else os.path.expanduser(given)  # noqa: PTH111 - `Path` can raise.


def file(name: str, value: object) -> Path:
    return Path(path_text(name, value))


def array(name: str, values: object, shape: tuple[int, ...] | None = None) -> Floats:
    """A new array of finite numbers, with the given shape."""
    try:
        result = np.asarray(values)
    except ValueError:
        result = None
    if result is None or result.dtype.kind not in "iuf":
        raise InvalidValueError(f"{name} must be numbers, got {brief(values)}.")
    if shape is not None and result.shape != shape and (result.size or 0 not in shape):
        raise InvalidValueError(f"{name} must have shape {shape}, got {result.shape}.")
    floats = result.astype(np.float64).reshape(result.shape if shape is None else shape)
    bad = ~(np.abs(floats) <= FARTHEST)
    if bad.any():
        where = np.argwhere(bad)[0].tolist()
        raise InvalidValueError(
            f"{name}{where} is {floats[tuple(where)]}; it must be finite and within {FARTHEST:g} of zero."
        )
    return floats


def joint_values(values: Mapping[str, float]) -> dict[str, float]:
    if not isinstance(values, Mapping):
        raise InvalidValueError(f"Joints are given as a dict from name to position, got {brief(values)}.")
    return {text("A joint's name", name): number(f"Joint {name!r}", value, -FARTHEST) for name, value in values.items()}


def pose_list(name: str, values: Iterable[Pose], count: int | None = None) -> list[Pose]:
    items = listed(name, values, count)
    for index, item in enumerate(items):
        if not isinstance(item, Pose):
            raise InvalidValueError(f"{name}[{index}] must be a Pose, got {brief(item)}.")
        if max(map(abs, item.position)) > FARTHEST:
            raise InvalidValueError(f"{name}[{index}] is at {item.position}, over {FARTHEST:g} m from the origin.")
    return items


def poses(name: str, values: Poses, count: int | None = None) -> tuple[Floats, Floats]:
    """Positions (n, 3) and unit quaternions (n, 4)."""
    if not isinstance(values, np.ndarray):
        rows = np.reshape([pose.position + pose.orientation for pose in pose_list(name, values, count)], (-1, 7))
        return rows[:, :3], rows[:, 3:]
    if values.ndim != 2 or values.shape[1] not in (3, 7):
        raise InvalidValueError(f"An array of {name} must have shape (n, 3) or (n, 7), got {values.shape}.")
    rows = array(name, values, (len(values) if count is None else count, values.shape[1]))
    if rows.shape[1] == 3:
        return rows, np.tile([0.0, 0.0, 0.0, 1.0], (len(rows), 1))
    lengths = np.linalg.norm(rows[:, 3:], axis=1, keepdims=True)
    if (lengths < 1e-9).any():
        raise InvalidValueError(f"{name}[{np.argmin(lengths)}] has a quaternion of zero, which is no rotation.")
    return rows[:, :3], rows[:, 3:] / np.where(np.abs(lengths - 1) > 1e-12, lengths, 1.0)


def component_values(
    name: str, values: Any, dtype: np.dtype[Any] | None, shape: tuple[int, ...] | None
) -> NDArray[Any]:
    """Finite values that fit a component without losing more than precision, broadcast to `shape`."""
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "biuf":
            raise TypeError("only numbers and booleans can be stored")
        with np.errstate(all="ignore"):
            stored = given.astype(given.dtype if dtype is None else dtype)
        if not np.isfinite(stored).all() or (stored.dtype.kind != "f" and (stored != given).any()):
            raise ValueError(f"it takes finite values of type {stored.dtype}")
        return stored if shape is None else np.broadcast_to(stored, shape)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"Component {name!r} cannot hold {brief(values)}: {error}.") from None
