"""Convex polygons on a grid. They come as an array (n, corners, 2 or 3), in which a corner may repeat."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .._state.table import Flags, Ints
from ..geometry import Floats

_HAIR = 1e-7
"""In cells. A polygon that ends on the border of a cell is not in it."""
_BATCH = 100_000
"""Rows of polygons at a time, which bounds the memory."""


def above(polygons: Floats, height: float, sign: int = 1) -> Floats:
    """What there is of them from `height` up, or with a `sign` of -1 down."""
    polygons = polygons[((polygons[..., 2] - height) * sign >= 0).any(axis=1)]
    starts, ends = polygons, np.roll(polygons, -1, axis=1)
    near, far = (starts[..., 2] - height) * sign, (ends[..., 2] - height) * sign
    crosses = (near >= 0) != (far >= 0)
    cuts = starts + np.divide(near, near - far, out=np.zeros_like(near), where=crosses)[..., None] * (ends - starts)
    width = 2 * polygons.shape[1]
    corners = np.stack([starts, cuts], axis=2).reshape(-1, width, 3)
    kept = np.stack([near >= 0, crosses], axis=2).reshape(-1, width)
    # A cut adds at most one corner. The kept ones go first, and the last of them fills the rest.
    places = np.minimum(np.arange(polygons.shape[1] + 1), kept.sum(axis=1)[:, None] - 1)
    order = np.take_along_axis(np.argsort(~kept, axis=1, kind="stable"), places, axis=1)
    return np.take_along_axis(corners, order[..., None], axis=1)


def between(polygons: Floats, low: float, high: float) -> Floats:
    return above(above(polygons, low), high, -1)


def _rows(first: Ints, stop: Ints) -> Iterator[tuple[Ints, Ints]]:
    """In batches: each item's index with each of its rows."""
    counts = np.maximum(stop - first, 0)
    ends = np.cumsum(counts)
    for items in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(ends // _BATCH)) + 1):
        item = np.repeat(items, counts[items])
        yield item, first[item] + np.arange(len(item)) - np.searchsorted(item, item)


def _cells(low: Floats, high: Floats, count: int) -> tuple[Ints, Ints]:
    """The range of cells that each interval is in, which is at least one if it is on the grid."""
    first = np.floor(low + _HAIR)
    stop = np.maximum(np.floor(high - _HAIR), first) + 1
    return first.clip(0, count).astype(np.int64), stop.clip(0, count).astype(np.int64)


def touched(polygons: Floats, shape: tuple[int, int]) -> Flags:
    """The cells, by row and column, that any part of a polygon is in, however thin. Coordinates are in cells."""
    steps = np.zeros((shape[0], shape[1] + 1), dtype=np.int32)
    for item, row in _rows(*_cells(polygons[..., 1].min(axis=1), polygons[..., 1].max(axis=1), shape[0])):
        x, y = polygons[item, :, 0], polygons[item, :, 1] - row[:, None]
        next_x, next_y = np.roll(x, -1, axis=1), np.roll(y, -1, axis=1)
        slope = np.divide(next_x - x, next_y - y, out=np.zeros_like(x), where=np.abs(next_y - y) > _HAIR)
        ends = np.stack([x + (y.clip(0, 1) - y) * slope, next_x + (next_y.clip(0, 1) - next_y) * slope])
        within = (np.maximum(y, next_y) >= -2 * _HAIR) & (np.minimum(y, next_y) <= 1 + 2 * _HAIR)
        left, right = np.where(within, ends, np.inf).min(axis=(0, 2)), np.where(within, ends, -np.inf).max(axis=(0, 2))
        first, stop = _cells(left, right, shape[1])
        np.add.at(steps, (row, first), 1)
        np.add.at(steps, (row, stop), -1)
    return np.cumsum(steps[:, :-1], axis=1, dtype=np.int32) > 0


def winding(polygons: Floats, shape: tuple[int, int]) -> NDArray[np.int32]:
    """How many of them face up over the centre of each cell, less those that face down."""
    steps = np.zeros((shape[0], shape[1] + 1), dtype=np.int32)
    starts, ends = polygons.reshape(-1, 2), np.roll(polygons, -1, axis=1).reshape(-1, 2)
    falling = (ends[:, 1] < starts[:, 1])[:, None]
    # Always from the lower end, so that the two sides of a shared edge round alike.
    low, high = np.where(falling, ends, starts), np.where(falling, starts, ends)
    first, stop = (np.ceil(each[:, 1] - 0.5).clip(0, shape[0]).astype(np.int64) for each in (low, high))
    for item, row in _rows(first, stop):
        along = high[item] - low[item]
        x = low[item, 0] + (row + 0.5 - low[item, 1]) / along[:, 1] * along[:, 0]
        np.add.at(steps, (row, np.ceil(x - 0.5).clip(0, shape[1]).astype(np.int64)), np.where(falling[item, 0], 1, -1))
    return np.cumsum(steps[:, :-1], axis=1, dtype=np.int32)
