"""The objects that can move, as polygons from above. Those that stand alike share the work."""

from collections.abc import Iterator

import numpy as np

from .._backends.parts import pose_model
from .._models.description import Model
from .._state.state import State
from .._state.table import Flags, Ints
from ..geometry import Floats, quat_from_rotvec, quat_multiply, quat_to_yaw
from .outlines import AROUND, is_bounded, rims

_MOST_COMPARED = 24
"""The most parts of a model among which hidden ones are looked for."""


def _hidden(polygons: Floats) -> Flags:
    """For shape (postures, parts, corners, 2), the parts that another one covers in every posture."""
    count = polygons.shape[1]
    if count > _MOST_COMPARED:
        return np.zeros(count, dtype=bool)
    reach = (polygons * AROUND[:, :2]).sum(axis=3)
    within = (reach[:, :, None] <= reach[:, None] + 1e-6).all(axis=(0, 3))
    # Of two that are the same, the first stays.
    return np.asarray((within & (~within.T | np.tri(count, k=-1, dtype=bool))).any(axis=1))


def _of_model(
    state: State, model: Model, rows: Ints, band: tuple[float, float] | None
) -> Iterator[tuple[Ints, Floats]]:
    position, orientation = state.table.position[rows], state.table.orientation[rows]
    yaw = quat_to_yaw(orientation)
    tilt = quat_multiply(quat_from_rotvec(np.outer(yaw, (0, 0, -1))), orientation)
    joints = state.joints.data[state.joints.indices(rows), 0].reshape(len(rows), len(model.movable_joints))
    postures = np.round(np.hstack([tilt * np.where(tilt[:, 3:] < 0, -1, 1), joints]), 3) + 0.0
    _, first, posture = np.unique(
        postures.view(f"V{postures[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    parts = pose_model(model, False, joints[first])
    if not (count := len(parts.shape) // len(first)):
        return
    parts = parts.moved(np.zeros(3), np.repeat(tilt[first], count, axis=0))
    polygons = rims(parts).reshape(len(first), count, -1, 2)
    shown = np.tile(is_bounded(parts)[:count], (len(rows), 1))
    if band is None:
        shown &= ~_hidden(polygons) | ~shown.all()
    else:
        heights = parts.bounds().reshape(len(first), count, 6)[posture][..., 2::3] + position[:, 2, None, None]
        shown &= (heights[..., 1] > band[0]) & (heights[..., 0] < band[1])
    turn = np.exp(1j * yaw)[:, None]
    for part in np.flatnonzero(shown.any(axis=0)):
        corners, which = polygons[:, part, :, 0] + 1j * polygons[:, part, :, 1], shown[:, part]
        # A box has the same corner in many directions.
        distinct = (np.abs(corners - np.roll(corners, 1, axis=1)) > 1e-9).any(axis=0)
        points = corners[:, distinct if distinct.sum() > 1 else slice(2)][posture[which]] * turn[which]
        yield rows[which], np.stack([points.real, points.imag], axis=2) + position[which, None, :2]


def footprints(state: State, rows: Ints, band: tuple[float, float] | None = None) -> Iterator[tuple[Ints, Floats]]:
    """Some of `rows`, and one polygon of each, until all parts are given. With `band`, only parts at those heights."""
    keys = state.table.model[rows]
    for key in np.unique(keys).tolist():
        yield from _of_model(state, state.models[key], rows[keys == key], band)
