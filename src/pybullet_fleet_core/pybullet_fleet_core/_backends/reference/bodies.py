"""Whole objects in motion, and cutting them into pieces."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._state.state import State
from ..._state.table import FLAT, Flags, Ints
from ...geometry import Floats, quat_to_matrix
from ..constants import CAPSULE, CYLINDER, SPHERE, TOLERANCE
from ..parts import CENTRE, COUNT, FIRST, HALF, KIND, MASK, ROTATION, SLIDE, SPIN, Parts
from ..scene import FLEX, Scene
from .arrays import Batch, box_around, dot, norm, rotate
from .motion import Plan
from .pieces import Pieces


@dataclass
class Bodies(Batch):
    """Objects that have a kit, from their pose at the start of the step through some motion."""

    row: Ints
    position: Floats
    rotation: Floats
    shift: Floats
    turn: Floats
    bending: Flags
    """Whether the motion of its joints counts."""
    stretch: Floats
    """It stands for all that it covers while it is shifted by this."""

    @staticmethod
    def standing(state: State, rows: Ints) -> Bodies:
        count, rotation = len(rows), quat_to_matrix(state.table.orientation.take(rows, axis=0))
        still = np.zeros((count, 3)), np.zeros(count), np.zeros(count, dtype=bool), np.zeros((count, 3))
        return Bodies(rows, state.table.position.take(rows, axis=0), rotation, *still)

    def plan_indices(self, plan: Plan) -> tuple[Ints, Ints]:
        """Where the rows that are in both stand among these bodies, whose rows ascend, and in `plan`."""
        here = self.row.searchsorted(plan.row)
        there = np.flatnonzero(np.append(self.row, -1)[here] == plan.row)
        return here[there], there

    def follow(self, plan: Plan) -> None:
        here, there = self.plan_indices(plan)
        self.shift[here], self.turn[here] = plan.shift[there], plan.turn[there]

    @property
    def moving(self) -> Flags:
        moves: Flags = (dot(self.shift, self.shift) > 0) | (self.turn != 0) | self.bending
        return moves


def rest_boxes(scene: Scene, bodies: Bodies) -> tuple[Floats, Floats]:
    """The centre and half extents of the box around each body as it stands."""
    bounds = scene.kit_bounds.take(scene.kit[bodies.row], axis=0)
    return bodies.position + rotate(bodies.rotation, bounds[:, :3]), rotate(np.abs(bodies.rotation), bounds[:, 3:6])


def swept_boxes(scene: Scene, bodies: Bodies) -> Floats:
    """The box around all that each body sweeps."""
    centre, half = rest_boxes(scene, bodies)
    if bodies.bending.any():
        half += (scene.kit_bounds[scene.kit[bodies.row], FLEX] * bodies.bending)[:, None]
    if bodies.turn.any():
        radius = norm((np.abs(centre - bodies.position) + half)[:, :2])
        half[:, :2] += (np.minimum(np.abs(bodies.turn), 2.0) * radius)[:, None]
    return box_around(centre, half, bodies.shift, bodies.stretch)


def ground_levels(scene: Scene, bodies: Bodies) -> Floats:
    """What reaches no higher than this is floor. It is from the lowest that a body gets, or it could sink through."""
    centre, half = rest_boxes(scene, bodies)
    step = np.minimum(scene.state.table.step_height[bodies.row], half[:, 2])
    level: Floats = centre[:, 2] - half[:, 2] + np.minimum(bodies.shift[:, 2], 0) + step + TOLERANCE
    return level


def still_pieces(parts: Parts, index: Ints, owner: Ints, query: Ints, box: Floats) -> Pieces:
    """Rows of a table of parts as they stand in it."""
    shape, frame, vector, scalar = (
        parts.shape[index],
        parts.frame[index],
        np.zeros((len(index), 3)),
        np.zeros(len(index)),
    )
    return Pieces(
        *(shape[:, KIND], frame[:, HALF], frame[:, CENTRE], quat_to_matrix(frame[:, ROTATION]), vector),
        hull=shape[:, [FIRST, COUNT]],
        shift=vector,
        pivot=vector,
        turn=scalar,
        slide=vector,
        spin=vector,
        swing=scalar,
        flex=scalar,
        box=box,
        mask=shape[:, MASK],
        owner=owner,
        flat=scalar != 0,
        query=query,
    )


def cut(scene: Scene, bodies: Bodies) -> tuple[Pieces, Floats]:
    """The pieces of all bodies, with the index of its body as each one's query, and the highest that each gets."""
    index, query = scene.part_rows(bodies.row)
    body = bodies.take(query)
    pieces = still_pieces(scene.parts, index, body.row, query, np.zeros((len(index), 6)))
    offset = rotate(body.rotation, pieces.centre)
    pieces.centre, pieces.rotation = body.position + offset, body.rotation @ pieces.rotation
    pieces.shift, pieces.pivot, pieces.turn, pieces.stretch = body.shift, body.position, body.turn, body.stretch
    radius = norm(pieces.half) * (pieces.kind != SPHERE)
    if body.bending.any():
        pieces.slide = rotate(body.rotation, scene.parts.frame[index, SLIDE]) * body.bending[:, None]
        pieces.spin = rotate(body.rotation, scene.parts.frame[index, SPIN]) * body.bending[:, None]
        pieces.flex = norm(pieces.slide) + norm(pieces.spin) * radius
    if body.turn.any():
        # A round robot's surface stays where it is as it turns, and so it can turn beside a wall in one advance.
        rounded = ((pieces.kind == CYLINDER) | (pieces.kind == CAPSULE)) & ~pieces.spin.any(axis=1)
        radius = radius * np.where(rounded, np.minimum(1.0, 2 * norm(pieces.rotation[:, :2, 2])), 1.0)
        pieces.swing = np.abs(body.turn) * (norm(offset[:, :2]) + norm(pieces.slide) + radius)

    half = rotate(np.abs(pieces.rotation), pieces.half)
    wide = half + pieces.flex[:, None] + np.outer(pieces.swing, (1.0, 1.0, 0.0))
    pieces.box = box_around(pieces.centre, wide, body.shift, body.stretch)
    pieces.flat = scene.state.table.collision_mode[body.row] == FLAT
    if pieces.flat.any():
        pieces.box[pieces.flat, 2::3] = swept_boxes(scene, body.take(pieces.flat))[:, 2::3]
    rise = np.maximum(pieces.slide[:, 2], 0) + norm(pieces.spin[:, :2]) * norm(pieces.half)
    return pieces, pieces.centre[:, 2] + half[:, 2] + rise
