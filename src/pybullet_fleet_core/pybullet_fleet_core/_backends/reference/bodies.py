"""Whole objects in motion, and cutting them into pieces."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._state.state import State
from ..._state.table import FLAT, Flags, Ints
from ...geometry import Floats, quat_from_rotvec, quat_to_matrix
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
    pivot: Floats
    """On the vertical that it turns about. For cargo it is the carrier's origin."""
    slide: Floats
    """How the link that holds it shifts its origin; `spin` is how that turns it."""
    spin: Floats
    bending: Flags
    """Whether the motion of its joints counts."""
    stretch: Floats
    """It stands for all that it covers while it is shifted by this."""

    @staticmethod
    def standing(state: State, rows: Ints) -> Bodies:
        count, rotation = len(rows), quat_to_matrix(state.table.orientation.take(rows, axis=0))
        position, (shift, slide, spin, stretch) = state.table.position.take(rows, axis=0), np.zeros((4, count, 3))
        bending = np.zeros(count, dtype=bool)
        return Bodies(rows, position, rotation, shift, np.zeros(count), position.copy(), slide, spin, bending, stretch)

    def plan_indices(self, plan: Plan) -> tuple[Ints, Ints]:
        """Where the rows that are in both stand among these bodies, whose rows ascend, and in `plan`."""
        here = self.row.searchsorted(plan.row)
        there = np.flatnonzero(np.append(self.row, -1)[here] == plan.row)
        return here[there], there

    def follow(self, plan: Plan) -> None:
        here, there = self.plan_indices(plan)
        self.shift[here], self.turn[here] = plan.shift[there], plan.turn[there]

    @property
    def dragged(self) -> Flags:
        drags: Flags = dot(self.slide, self.slide) + dot(self.spin, self.spin) > 0
        return drags

    @property
    def moving(self) -> Flags:
        moves: Flags = (dot(self.shift, self.shift) > 0) | (self.turn != 0) | self.bending | self.dragged
        return moves


def bounds_of(scene: Scene, rows: Ints) -> Floats:
    return scene.kit_bounds.take(scene.kit[rows], axis=0)


def spun_by(spin: Floats, bounds: Floats) -> Floats:
    """The farthest that a spin about a kit's origin moves any point. Each part takes the chord and turns on its own."""
    return norm(spin) * (norm(bounds[:, :3]) + 3 * norm(bounds[:, 3:6]))


def rest_boxes(bounds: Floats, position: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """The centre and half extents of the box around each kit at a pose."""
    return position + rotate(rotation, bounds[:, :3]), rotate(np.abs(rotation), bounds[:, 3:6])


def swept_boxes(scene: Scene, bodies: Bodies, bounds: Floats | None = None) -> Floats:
    """The box around all that each body sweeps, given the bounds of its parts if they are not its kit's."""
    bounds = bounds_of(scene, bodies.row) if bounds is None else bounds
    centre, half = rest_boxes(bounds, bodies.position, bodies.rotation)
    if bodies.bending.any():
        half += (bounds[:, FLEX] * bodies.bending)[:, None]
    if bodies.dragged.any():
        centre += bodies.slide / 2
        half += spun_by(bodies.spin, bounds)[:, None] + np.abs(bodies.slide) / 2
    if bodies.turn.any():
        radius = norm((np.abs(centre - bodies.pivot) + half)[:, :2])
        half[:, :2] += (np.minimum(np.abs(bodies.turn), 2.0) * radius)[:, None]
    return box_around(centre, half, bodies.shift, bodies.stretch)


def ground_levels(scene: Scene, bodies: Bodies) -> Floats:
    """What reaches no higher than this is floor. It is from the lowest that a body gets, or it could sink through."""
    bounds = bounds_of(scene, bodies.row)
    centre, half = rest_boxes(bounds, bodies.position, bodies.rotation)
    low, step = (centre - half)[:, 2], np.minimum(scene.state.table.step_height[bodies.row], half[:, 2])
    if bodies.dragged.any():
        after = quat_to_matrix(quat_from_rotvec(bodies.spin)) @ bodies.rotation
        low = np.minimum(low, np.subtract(*rest_boxes(bounds, bodies.position + bodies.slide, after))[:, 2])
    level: Floats = low + np.minimum(bodies.shift[:, 2], 0) + step + TOLERANCE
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
    pieces.shift, pieces.pivot, pieces.turn, pieces.stretch = body.shift, body.pivot, body.turn, body.stretch
    radius = norm(pieces.half) * (pieces.kind != SPHERE)
    if body.bending.any():
        pieces.slide = rotate(body.rotation, scene.parts.frame[index, SLIDE]) * body.bending[:, None]
        pieces.spin = rotate(body.rotation, scene.parts.frame[index, SPIN]) * body.bending[:, None]
    if body.dragged.any():
        spun = quat_to_matrix(quat_from_rotvec(body.spin))
        pieces.slide = pieces.slide + body.slide + (rotate(spun, offset) - offset)
        pieces.spin = pieces.spin + body.spin
    pieces.flex = norm(pieces.slide) + norm(pieces.spin) * radius
    if body.turn.any():
        # A round robot's surface stays where it is as it turns, and so it can turn beside a wall in one advance.
        rounded = ((pieces.kind == CYLINDER) | (pieces.kind == CAPSULE)) & ~pieces.spin.any(axis=1)
        radius = radius * np.where(rounded, np.minimum(1.0, 2 * norm(pieces.rotation[:, :2, 2])), 1.0)
        arm = norm((offset + (body.position - body.pivot))[:, :2])
        pieces.swing = np.abs(body.turn) * (arm + norm(pieces.slide) + radius)

    half = rotate(np.abs(pieces.rotation), pieces.half)
    # A body that is seen from above meets all that shares its heights, so a level swing must not add to those.
    wide, tilt = pieces.flex + pieces.swing, norm(pieces.spin[:, :2]) * norm(pieces.half)
    shifts = pieces.slide * (0.0, 0.0, 1.0), body.shift, body.stretch
    pieces.box = box_around(pieces.centre, half + np.column_stack([wide, wide, tilt]), *shifts)
    pieces.flat = scene.state.table.collision_mode[body.row] == FLAT
    if pieces.flat.any():
        pieces.box[pieces.flat, 2::3] = swept_boxes(scene, body.take(pieces.flat))[:, 2::3]
    rise = np.maximum(pieces.slide[:, 2], 0) + tilt
    return pieces, pieces.centre[:, 2] + half[:, 2] + rise
