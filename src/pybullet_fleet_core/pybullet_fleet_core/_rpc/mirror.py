"""A client's copy of the state, kept up to date from the stream."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._state.table import Flags, Ints
from ..geometry import Floats

_WIDTHS = {"positions": 3, "orientations": 4, "velocities": 4, "charges": 1, "busy": 1, "stalled": 1}
_WIDTHS |= {"carriers": 1, "blockers": 1}


@dataclass(frozen=True, eq=False)
class State:
    """The simulation at one tick. Each array is its own copy, with a row for each of `names`.

    Attributes:
        velocities: x, y and z in the world frame, and the yaw rate.
        charges: From 0 to 1, or -1 without a battery.
        busy: Whether it has an open action.
        carriers: The row of the robot or lift that carries it, or -1.
        blockers: The row of what it brakes or waits for, or -1.
        fell_behind: Whether states before this one were dropped, since they were read too slowly.
        equipment: The message ``Equipment``, with `doors`, `lifts` and `conveyors`.
        message: The message ``State`` that brought this one, which may be a delta. It has the `orders`.
    """

    tick: int
    time: float
    paused: bool
    names: tuple[str, ...]
    is_robot: Flags
    positions: Floats
    orientations: Floats
    velocities: Floats
    charges: Floats
    busy: Flags
    stalled: Flags
    carriers: Ints
    blockers: Ints
    fell_behind: bool
    equipment: Any
    message: Any


class Mirror:
    def __init__(self) -> None:
        self._roster: dict[int, tuple[str, bool]] = {}
        self._values = {name: np.zeros((0, width)) for name, width in _WIDTHS.items()}
        self._equipment: Any = None

    def take(self, state: Any, fell_behind: bool) -> State:
        if state.full or state.removed_ids or state.roster.ids:
            self._change_roster(state)
        ids = np.array(state.objects.ids, dtype=np.int64)
        for name, width in _WIDTHS.items():
            self._values[name][ids] = np.array(getattr(state.objects, name)).reshape(-1, width)
        if state.HasField("equipment"):
            self._equipment = state.equipment
        rows = {name: values.take(self._ids, axis=0) for name, values in self._values.items()}
        return State(
            tick=state.clock.tick,
            time=state.clock.time,
            paused=state.clock.paused,
            names=self._names,
            is_robot=self._robots.copy(),
            positions=rows["positions"],
            orientations=rows["orientations"],
            velocities=rows["velocities"],
            charges=rows["charges"][:, 0],
            busy=rows["busy"][:, 0].astype(bool),
            stalled=rows["stalled"][:, 0].astype(bool),
            carriers=self._rows_of(rows["carriers"][:, 0]),
            blockers=self._rows_of(rows["blockers"][:, 0]),
            fell_behind=fell_behind,
            equipment=self._equipment,
            message=state,
        )

    def _rows_of(self, ids: Floats) -> Ints:
        return np.where(ids < 0, -1, np.searchsorted(self._ids, ids))

    def _change_roster(self, state: Any) -> None:
        roster, added = self._roster, state.roster
        for key in list(roster) if state.full else state.removed_ids:
            del roster[key]
        roster.update(zip(added.ids, zip(added.names, added.is_robot, strict=True), strict=True))
        ids = sorted(roster)
        self._ids, self._names = np.array(ids, dtype=np.int64), tuple(roster[key][0] for key in ids)
        self._robots = np.array([roster[key][1] for key in ids], dtype=np.bool_)
        for name, values in self._values.items():
            self._values[name] = np.pad(values, ((0, max(0, self._ids.max(initial=-1) + 1 - len(values))), (0, 0)))
