"""What waiting trees watch in the state. Each kind is read for all robots at once, by a few array operations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._state.table import Ints, Table
from ..geometry import Floats

SAME_LEVEL = 0.5
"""How far above or below a robot a place can be, in metres, and still be on its floor."""


class Reading(NamedTuple):
    """What a gauge showed for one robot. The robot's tree ticks once it shows something else."""

    gauge: str
    settings: list[float]
    value: float


def _generation(table: Table, rows: Ints, settings: Floats) -> NDArray[Any]:
    return table.generation[rows]


def _charge_below(table: Table, rows: Ints, settings: Floats) -> NDArray[Any]:
    return table.charge[rows] < settings[:, 0]


def _over(table: Table, rows: Ints, settings: Floats) -> NDArray[Any]:
    x, y = table.position[rows, 0] - settings[:, 0], table.position[rows, 1] - settings[:, 1]
    return np.asarray(x * x + y * y <= settings[:, -1] * settings[:, -1])


def _near(table: Table, rows: Ints, settings: Floats) -> NDArray[Any]:
    near: NDArray[Any] = _over(table, rows, settings) & (np.abs(table.position[rows, 2] - settings[:, 2]) <= SAME_LEVEL)
    return near


def _cargo(table: Table, rows: Ints, settings: Floats) -> NDArray[Any]:
    """A number that changes with what each robot holds, and is 0 for nothing. Its sums are exact."""
    held = np.flatnonzero(table.carrier >= 0)
    marks = (held + 1.0) ** 2 % 2**20 + 2.0**20 * (table.generation[held] % 2**10 + 1) + held
    return np.bincount(table.carrier[held], marks, len(table.carrier))[rows]


GAUGES: dict[str, tuple[Callable[[Table, Ints, Floats], NDArray[Any]], int]] = {
    "generation": (_generation, 0),
    "charge_below": (_charge_below, 1),
    "over": (_over, 3),
    "near": (_near, 4),
    "cargo": (_cargo, 0),
}
"""Each with the count of its settings."""


def read(table: Table, row: int, gauge: str, *settings: float) -> Reading:
    """By the same arithmetic as a `Panel`, so that the two cannot round differently."""
    return Reading(gauge, list(settings), float(GAUGES[gauge][0](table, np.array([row]), np.array([settings]))[0]))


class Panel:
    """The readings of one gauge that trees wait on, packed at the front of arrays."""

    def __init__(self, gauge: str) -> None:
        self._read, width = GAUGES[gauge]
        self._rows = np.zeros(16, dtype=np.int64)
        self._numbers = np.zeros((16, 1 + width))
        self._owners: list[tuple[int, int]] = []
        self._slots: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self._owners)

    def add(self, row: int, index: int, reading: Reading) -> None:
        """`index` tells the readings of one robot apart."""
        slot = len(self)
        if slot == len(self._rows):
            self._rows, self._numbers = np.tile(self._rows, 2), np.tile(self._numbers, (2, 1))
        self._rows[slot], self._numbers[slot] = row, (reading.value, *reading.settings)
        self._slots[row, index] = slot
        self._owners.append((row, index))

    def remove(self, row: int, index: int) -> None:
        slot, last = self._slots.pop((row, index)), self._owners.pop()
        if slot < len(self):
            self._rows[slot], self._numbers[slot] = self._rows[len(self)], self._numbers[len(self)]
            self._owners[slot], self._slots[last] = last, slot

    def changed(self, table: Table) -> list[int]:
        """The rows for which the gauge shows something else now, in no particular order."""
        rows, numbers = self._rows[: len(self)], self._numbers[: len(self)]
        changed: list[int] = rows[self._read(table, rows, numbers[:, 1:]) != numbers[:, 0]].tolist()
        return changed
