"""What robots carry. It keeps its place in its carrier's frame."""

import numpy as np

from ..._state.state import State
from ..._state.table import NO_DRIVE
from .arrays import turned
from .motion import Plan, wrap


class Cargo:
    """The carried objects, and the poses of their carriers at the start of the step."""

    def __init__(self, state: State) -> None:
        self._table = table = state.table
        carried = np.flatnonzero(table.carrier >= 0)
        # A lift's load is raised with its cabin, outside the backend.
        self.rows = carried[table.drive[table.carrier[carried]] != NO_DRIVE]
        self._carriers = table.carrier[self.rows]
        self._pivots, self._yaws = table.position[self._carriers], table.yaw[self._carriers]

    def following(self) -> Plan:
        """The steps that keep them in place, once their carriers have moved."""
        table, none = self._table, np.zeros(len(self.rows))
        offset, turn = table.position[self.rows] - self._pivots, wrap(table.yaw[self._carriers] - self._yaws)
        shift = table.position[self._carriers] - self._pivots + (turned(offset, turn) - offset)
        return Plan(self.rows, shift, np.zeros_like(shift), turn, none, none, none)
