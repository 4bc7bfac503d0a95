"""Reading the poses of many objects, of which some may be removed meanwhile."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pybullet_fleet_core import Group, SimObject, Simulation
from pybullet_fleet_core.errors import RemovedObjectError
from pybullet_fleet_core.geometry import Floats

_BLOCK = 256
"""Objects in one group. A removal costs making its group anew."""
_OUT_OF_SIGHT = (0.0, 0.0, -1e4, 0.0, 0.0, 0.0, 1.0)


class Bodies:
    def __init__(self, sim: Simulation, items: Iterable[SimObject]) -> None:
        self._sim, self._items = sim, list(items)
        self._poses = np.zeros((len(self._items), 7))
        self._blocks = [self._block(start) for start in range(0, len(self), _BLOCK)]

    def _block(self, start: int) -> tuple[NDArray[np.intp], Group]:
        self._poses[start : start + _BLOCK] = _OUT_OF_SIGHT
        present = {row: item for row, item in enumerate(self._items[start : start + _BLOCK], start) if item.exists}
        return np.array(list(present), dtype=np.intp), self._sim.group(present.values())

    def __len__(self) -> int:
        return len(self._items)

    def poses(self) -> Floats:
        """Position and quaternion of each. One that is gone is far below, which hides it until the next picture."""
        for index, (rows, group) in enumerate(self._blocks):
            try:
                positions = group.positions
            except RemovedObjectError:
                rows, group = self._blocks[index] = self._block(index * _BLOCK)
                positions = group.positions
            self._poses[rows] = np.hstack([positions, group.orientations])
        return self._poses
