"""A component whose length differs from entity to entity, such as waypoints or joints."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import Floats
from .table import Column, Ints


def spread(starts: NDArray[Any], counts: NDArray[Any]) -> tuple[Ints, Ints]:
    """Every index of the ranges ``[start, start + count)`` in order, and the number of the range that it is in."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner], owner


class Ragged:
    """Entity `row` owns ``data[start[row] : start[row] + count[row]]``.

    Where a range lies is no part of the state: `packed` is the same whatever was assigned and freed before.
    """

    def __init__(self, width: int) -> None:
        self.start: Ints = np.zeros(0, dtype=np.int64)
        self.count: Ints = np.zeros(0, dtype=np.int64)
        self.data: Floats = np.zeros((0, width))
        self._used = 0

    def grow(self, rows: int) -> None:
        self.start, self.count = Column("<i8").grown(self.start, rows), Column("<i8").grown(self.count, rows)

    def of(self, row: int) -> Floats:
        """A view of one entity's items."""
        return self.data[self.start[row] : self.start[row] + self.count[row]]

    def indices(self, rows: Ints) -> Ints:
        """Where in `data` the items of `rows` are."""
        return spread(self.start[rows], self.count[rows])[0]

    def packed(self) -> Floats:
        """A copy of all items, in the order of the rows."""
        return self.data[spread(self.start, self.count)[0]]

    def assign(self, rows: Ints, counts: Ints, items: Floats) -> None:
        """Replace the items of `rows`; `items` holds them one row after another."""
        self.count[rows] = 0
        if self._used + len(items) > len(self.data):
            kept = self.packed()
            # Room in proportion to the rows as well, since packing visits each of them.
            spare = 2 * len(items) + len(kept) + len(self.start) // 4
            self.data = np.concatenate([kept, np.zeros((spare, kept.shape[1]))])
            self.start = np.cumsum(self.count) - self.count
            self._used = len(kept)
        self.data[self._used : self._used + len(items)] = items
        self.start[rows] = self._used + np.cumsum(counts) - counts
        self.count[rows] = counts
        self._used += len(items)
