"""Goods handling: joints, picking and dropping, and conveyors."""

import numpy as np

from ..._backends.constants import ARRIVED
from ..._backends.scene import Scene
from ..._state.table import NO_DRIVE, Ints
from . import belts, drops, holding, joints, picks, reaching  # noqa: F401 (importing them adds their runners)


def take_signal(scene: Scene, row: int, bits: int) -> None:
    """The backend has signalled something about an object that has no drive."""
    if bits & ARRIVED and row in scene.state.handling.riding:
        belts.take_arrival(scene.state, row)


def displaced(scene: Scene, rows: Ints) -> None:
    """Take note that `rows` were teleported or made static, so that nothing carries them any more."""
    state, handling = scene.state, scene.state.handling
    state.table.grip[rows] = -1
    if handling.belts:
        belts.nudge_emptied(state, rows.tolist())
        for row in sorted(handling.riding.keys() & rows.tolist()):
            belts.leave(state, row)
        for row in sorted(handling.belts.keys() & rows.tolist()):
            belts.follow_body(state, row)


def forget(scene: Scene, rows: Ints) -> None:
    """Drop all that refers to objects that are about to be removed. Their actions have ended."""
    state, handling = scene.state, scene.state.handling
    robots = rows[state.table.drive[rows] != NO_DRIVE]
    for robot in np.intersect1d(robots, state.table.carrier[state.table.carrier >= 0]).tolist() if len(robots) else ():
        holding.abandon(scene, robot)
    if handling.belts:
        for row in sorted(handling.belts.keys() & rows.tolist()):
            belts.dismantle(state, row)
        for row in sorted(handling.riding.keys() & rows.tolist()):
            belts.leave(state, row)
