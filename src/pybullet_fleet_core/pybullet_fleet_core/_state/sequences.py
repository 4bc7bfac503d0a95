"""Numbers that a record keeps in an `array`, which a snapshot copies whole. A list has an object for each."""

from array import array
from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

_Number = TypeVar("_Number", int, float)


class ArrayOf(Generic[_Number]):
    """Stands for `array` in annotations, since that takes no subscript before Python 3.12."""


if TYPE_CHECKING:
    Indices: TypeAlias = array[int]
    Readings: TypeAlias = array[float]
else:
    Indices, Readings = ArrayOf[int], ArrayOf[float]

TYPECODES = {int: "i", float: "d"}


def indices(values: Iterable[int] = ()) -> Indices:
    return array("i", values)


def readings(values: Iterable[float] = ()) -> Readings:
    return array("d", values)


def concatenated(kind: type, sequences: list[Any]) -> NDArray[Any]:
    return np.frombuffer(b"".join(sequences), TYPECODES[kind])


def separated(kind: type, items: NDArray[Any], counts: NDArray[Any]) -> list[Any]:
    """Undo `concatenated`."""
    same = items.astype(TYPECODES[kind], copy=False)
    if not np.can_cast(items.dtype, same.dtype) and (same != items).any():
        raise ValueError("an index is out of range")
    whole = array(TYPECODES[kind], same.tobytes())
    return [whole[start:end] for start, end in pairwise([0, *np.cumsum(counts).tolist()])]
