"""Loose bodies that lie on a robot. To the protective stop they are its cargo, or it would brake for them."""

import math

import numpy as np

from ..._backends.scene import Scene
from ..._state.state import State
from ..._state.table import NO_DRIVE
from ..handling.bulk import bulk_at


def _bearers(state: State) -> dict[int, int]:
    """For each body that lay on a robot in the last step, by itself or in a stack: that robot."""
    table = state.table
    below: dict[int, list[int]] = {}
    for each in state.physics.contacts:
        if each.support and each.second >= 0:
            upper, lower = (each.first, each.second) if each.normal[2] > 0 else (each.second, each.first)
            below.setdefault(upper, []).append(lower)
    bearers: dict[int, int] = {}
    lowers = [row for rows in below.values() for row in rows]
    if not ((table.drive[lowers] != NO_DRIVE) | (table.carrier[lowers] >= 0)).any():
        return bearers
    for upper in sorted(below, key=lambda row: table.position.item(row, 2)):
        if upper not in state.physics.bodies or table.drive.item(upper) != NO_DRIVE or state.robot_carrying(upper) >= 0:
            continue
        robots = {
            row if table.drive.item(row) != NO_DRIVE else bearers.get(row, state.robot_carrying(row))
            for row in below[upper]
        }
        # What also rests on something else does not come along.
        if len(robots) == 1 and (robot := robots.pop()) >= 0 and _is_near(state, upper, below[upper][0]):
            bearers[upper] = robot
    return bearers


def _is_near(state: State, one: int, other: int) -> bool:
    """Either may have been teleported since they touched."""
    gap = np.linalg.norm(state.table.position[one, :2] - state.table.position[other, :2])
    bulks = [bulk_at(state.model_of(row), [0.0, 0.0, 0.0, 1.0]) for row in (one, other)]
    return bool(gap <= sum(bulk.radius + bulk.height + math.hypot(*bulk.foot) for bulk in bulks))


class Loads:
    """They are cargo from when this is made until `set_free`, which leaves them as they were."""

    def __init__(self, scene: Scene) -> None:
        self._scene, table, bearers = scene, scene.state.table, _bearers(scene.state)
        self._rows = rows = np.array(list(bearers), dtype=np.int64)
        names = ("carrier", "grip", "position", "orientation", "yaw") if bearers else ()
        self._columns = {name: getattr(table, name)[rows] for name in names}
        if bearers:
            table.carrier[rows], table.grip[rows] = list(bearers.values()), -1
            scene.wake(rows)

    def set_free(self) -> None:
        for name, values in self._columns.items():
            getattr(self._scene.state.table, name)[self._rows] = values
        self._scene.wake(self._rows)
