"""Small helpers for batches of vectors, boxes and records."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._state.table import Flags
from ...geometry import Floats


class Batch:
    """A base for dataclasses whose fields are all arrays with one row for each item."""

    def take(self, index: NDArray[Any]) -> Self:
        """A copy of the items that a mask or a list of indices picks."""
        picked = np.flatnonzero(index) if index.dtype == np.bool_ else index
        return type(self)(**{name: values.take(picked, axis=0) for name, values in vars(self).items()})

    def join(self, other: Self) -> Self:
        return type(self)(**{name: np.concatenate([values, vars(other)[name]]) for name, values in vars(self).items()})

    def split(self, count: int) -> tuple[Self, Self]:
        """Views of the first `count` items, and of the rest."""
        head = type(self)(**{name: values[:count] for name, values in vars(self).items()})
        return head, type(self)(**{name: values[count:] for name, values in vars(self).items()})


def dot(a: Floats, b: Floats) -> Floats:
    product: Floats = np.einsum("...i,...i->...", a, b)
    return product


def cross(a: Floats, b: Floats) -> Floats:
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def norm(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Each vector scaled to length one. A zero vector stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-300)[..., None]


def rotate(matrices: Floats, vectors: Floats) -> Floats:
    rotated: Floats = np.einsum("nij,nj->ni", matrices, vectors)
    return rotated


def turned(vectors: Floats, yaw: Floats) -> Floats:
    cos, sin, (x, y, z) = np.cos(yaw), np.sin(yaw), vectors.T
    return np.column_stack([cos * x - sin * y, sin * x + cos * y, z])


def box_around(centre: Floats, half: Floats, *shifts: Floats) -> Floats:
    """Boxes as rows of a low and a high corner, each extended over the given shifts."""
    low, high = centre - half, centre + half
    for shift in shifts:
        low, high = low + np.minimum(shift, 0), high + np.maximum(shift, 0)
    return np.concatenate([low, high], axis=1)


def within(a: Floats, b: Floats, gap: float) -> Flags:
    """Whether each box of `a` is no more than `gap` from its box of `b`, along every axis."""
    near = (a[:, :3] <= b[:, 3:] + gap) & (b[:, :3] <= a[:, 3:] + gap)
    return near[:, 0] & near[:, 1] & near[:, 2]
