"""Collision shapes as polygons, seen from above."""

import math
from collections.abc import Iterator

import numpy as np

from .._backends.constants import HULL
from .._backends.parts import CENTRE, COUNT, FIRST, HALF, KIND, ROTATION, Parts, pose_model
from .._backends.reference.convex import Convex
from .._state.state import State
from .._state.table import STATIC, Flags
from ..geometry import Floats, quat_rotate_vector, quat_to_matrix
from .census import BELOW, FLOOR, HEADROOM, Levels

_ANGLES = (np.arange(32) + 0.5) * math.tau / 32
AROUND = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(32)])
_ENDLESS = 1e4
"""Wider than this, a part is a ground plane, and would shrink the rest to a dot."""


def some_parts(parts: Parts, which: Flags) -> Parts:
    return Parts(parts.shape[which], parts.frame[which], parts.vertices)


def rims(parts: Parts) -> Floats:
    """Each part's farthest point in each direction of `AROUND`, shape (n, directions, 2)."""
    shape, frame = np.repeat(parts.shape, len(AROUND), axis=0), np.repeat(parts.frame, len(AROUND), axis=0)
    rotation = np.repeat(quat_to_matrix(parts.frame[:, ROTATION]), len(AROUND), axis=0)
    directions = np.tile(AROUND, (len(parts.shape), 1))
    solids = Convex(
        shape[:, KIND], frame[:, HALF], frame[:, CENTRE], rotation, 0 * directions, shape[:, [FIRST, COUNT]]
    )
    points: Floats = solids.support(parts.vertices, directions) + directions * solids.rounding[:, None]
    return points[:, :2].reshape(-1, len(AROUND), 2)


def outlines(parts: Parts) -> tuple[Floats, Floats]:
    """The polygons of the parts that are triangles, and those of the others."""
    triangle = (parts.shape[:, KIND] == HULL) & (parts.shape[:, COUNT] == 3)
    frame = parts.frame[triangle, None]
    corners = parts.vertices[parts.shape[triangle, FIRST, None] + np.arange(3)]
    triangles = frame[..., CENTRE] + quat_rotate_vector(frame[..., ROTATION], corners)
    return triangles[..., :2], rims(some_parts(parts, ~triangle))


def is_bounded(parts: Parts) -> Flags:
    bounded: Flags = parts.frame[:, HALF].max(axis=1) < _ENDLESS
    return bounded


def on_level(parts: Parts, elevation: float) -> tuple[Parts, Parts]:
    """The parts that are a level's floor, and those that stand on it."""
    low, high = (parts.bounds()[:, 2::3] - elevation).T
    floor, standing = (high > BELOW) & (high <= FLOOR), (high > FLOOR) & (low < HEADROOM)
    return some_parts(parts, floor & is_bounded(parts)), some_parts(parts, standing & is_bounded(parts))


def placed(state: State, which: Flags, *, static: bool) -> Iterator[Parts]:
    """The parts of the rows for which `which` is set, in the world, model by model."""
    table, keys = state.table, state.table.model[: state.count]
    for key in np.unique(keys[which]).tolist():
        rows = np.flatnonzero(which & (keys == key))
        joints = state.joints.data[state.joints.indices(rows), 0].reshape(len(rows), state.joints.count[rows[0]])
        if len((parts := pose_model(state.models[key], static, joints)).shape):
            each = np.repeat(rows, len(parts.shape) // len(rows))
            yield parts.moved(table.position[each], table.orientation[each])


def extent_of(state: State, levels: Levels) -> tuple[Floats, Floats]:
    """The low and the high corner, in x and y, of the lanes and of all objects."""
    count, table = state.count, state.table
    scenery, present = table.collision_mode[:count] == STATIC, table.model[:count] >= 0
    points = [state.traffic.network.points[:, :2], table.position[:count][present & ~scenery, :2]]
    floors = []
    for parts in (*placed(state, scenery, static=True), *placed(state, present & ~scenery, static=False)):
        boxes = some_parts(parts, is_bounded(parts)).bounds()
        is_floor = boxes[:, 5] <= np.take(levels.elevations, levels.at(boxes[:, 5])) + FLOOR
        points.append(boxes[~is_floor].reshape(-1, 3)[:, :2])
        floors.append(boxes[is_floor].reshape(-1, 3)[:, :2])
    used, ground = np.concatenate(points), np.concatenate([np.zeros((0, 2)), *floors])
    if not len(used):
        used = ground if len(ground) else np.zeros((1, 2))
    low, high = used.min(axis=0), used.max(axis=0)
    # A floor counts as far as it is near the rest, since some reach a hundred metres beyond it.
    reach = max((high - low).max() / 2, 15.0)
    if len(ground):
        low = np.minimum(low, np.maximum(ground.min(axis=0), low - reach))
        high = np.maximum(high, np.minimum(ground.max(axis=0), high + reach))
    return low, high
