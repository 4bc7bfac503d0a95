"""The scenery and the kinematic bodies that dynamic ones can meet in a step."""

import math
from typing import NamedTuple

import numpy as np

from ..._state.ragged import spread
from ..._state.state import State
from ..._state.table import STATIC, Ints
from ...geometry import Floats, quat_conjugate, quat_multiply, quat_to_rotvec
from .batch import BODY, JOINT, KINEMATIC, SCENERY, Batch, new_bodies
from .boxes import shadowed, widened
from .envelopes import Envelopes


class Before(NamedTuple):
    """All rows at the start of the step, and so after any teleport."""

    position: Floats
    orientation: Floats
    joints: Floats
    """Positions, in the order of the rows."""
    first_joint: Ints

    @staticmethod
    def of(state: State) -> "Before":
        table, rows = state.table, slice(state.count)
        counts = state.joints.count[rows]
        if counts.any():
            joints, first = state.joints.packed()[:, 0], np.cumsum(counts) - counts
        else:
            joints, first = np.zeros(0), np.zeros(state.count, dtype=np.int64)
        return Before(table.position[rows].copy(), table.orientation[rows].copy(), joints, first)

    def skip(self, state: State, rows: list[int]) -> None:
        """Have `rows` start where they end. An item that changes hands must not strike what lies in between."""
        self.position[rows], self.orientation[rows] = state.table.position[rows], state.table.orientation[rows]


class Others(NamedTuple):
    """Bodies that are not dynamic."""

    batch: Batch
    boxes: Floats
    """Around all that each sweeps in the step."""
    travel: Floats
    """The farthest that a point of each, or of its belt, goes."""


class Surroundings:
    def __init__(self, state: State, envelopes: Envelopes, before: Before, dynamic: Ints) -> None:
        self._state, self._envelopes, self._before = state, envelopes, before
        self._eligible = envelopes.solid.copy()
        self._eligible[dynamic] = False

    def everything(self) -> Batch:
        return self._gather(np.flatnonzero(self._eligible))

    def around(self, boxes: Floats) -> Batch:
        """All that can overlap any of `boxes`, and a few more."""
        starts, ends, farthest = self._before.position, self._state.table.position, self._envelopes.farthest

        def within(axis: int, rows: Ints | slice) -> Ints:
            start, end, radius = starts[rows, axis], ends[rows, axis], farthest[rows]
            low, high = np.minimum(start, end) - radius, np.maximum(start, end) + radius
            return np.flatnonzero(shadowed(boxes, axis, low, high) & self._eligible[rows])

        rows = within(0, slice(len(farthest)))
        return self._gather(rows[within(1, rows)] if len(rows) else rows)

    def describe(self, batch: Batch) -> Others:
        (bodies, joints), timestep = batch, self._state.settings.timestep
        if not len(bodies):
            return Others(batch, np.zeros((0, 6)), np.zeros(0))
        extents = self._envelopes.of(batch)
        boxes = extents.at(bodies["goal"])
        travel = np.linalg.norm(bodies["surface"], axis=1) * timestep
        travel += extents.total(extents.lever * np.abs(joints["goal"] - joints["start"]))
        if (moved := (bodies["pose"] != bodies["goal"]).any(axis=1)).any():
            start, end = bodies["pose"], bodies["goal"]
            shift = end[:, :3] - start[:, :3]
            turn = quat_to_rotvec(quat_multiply(end[:, 3:], quat_conjugate(start[:, 3:]))) * moved[:, None]
            bodies["velocity"] = np.concatenate([shift, turn], axis=1) / timestep
            angle, first = np.linalg.norm(turn, axis=1), extents.at(start)
            travel += np.linalg.norm(shift, axis=1) + angle * extents.radius
            boxes[:, :3], boxes[:, 3:] = np.minimum(boxes, first)[:, :3], np.maximum(boxes, first)[:, 3:]
            # An arc bulges out of the box around its ends.
            boxes = widened(boxes, extents.radius * angle**2 / 8)
        return Others(batch, boxes, travel)

    def _gather(self, rows: Ints) -> Batch:
        if not len(rows):
            return Batch(np.zeros(0, BODY), np.zeros(0, JOINT))
        state, table, before = self._state, self._state.table, self._before
        bodies, counts = new_bodies(len(rows)), state.joints.count[rows]
        static = table.collision_mode[rows] == STATIC
        bodies["row"], bodies["kind"] = rows, np.where(static, SCENERY, KINEMATIC)
        for column in ("generation", "model", "mass", "step_height", "drive"):
            bodies[column] = getattr(table, column)[rows]
        bodies["goal"][:, :3], bodies["goal"][:, 3:] = table.position[rows], table.orientation[rows]
        bodies["pose"][:, :3], bodies["pose"][:, 3:] = before.position[rows], before.orientation[rows]
        bodies["pose"][static] = bodies["goal"][static]
        bodies["first_joint"], bodies["joint_count"] = np.cumsum(counts) - counts, counts
        if frictions := state.physics.frictions:
            bodies["friction"] = [frictions.get(row, math.nan) for row in rows.tolist()]
        for row in sorted(state.handling.belts.keys() & rows.tolist()):
            if not (belt := state.handling.belts[row]).stopped:
                along = np.subtract(belt.end, belt.start)
                bodies["surface"][np.searchsorted(rows, row)] = along * belt.speed / np.linalg.norm(along)
        joints = np.zeros(counts.sum(), JOINT)
        if len(joints):
            joints["position"] = joints["start"] = before.joints[spread(before.first_joint[rows], counts)[0]]
            joints["goal"] = state.joints.data[state.joints.indices(rows), 0]
            joints["speed"] = (joints["goal"] - joints["start"]) / state.settings.timestep
        return Batch(bodies, joints)
