"""How much room an object takes, with its joints at zero."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..._backends.parts import pose_model
from ..._models.description import Model, Vector
from ..._state.state import State
from ...geometry import Pose, quat_multiply

_LEVEL = 1e-5


class Bulk(NamedTuple):
    """An upright box that turns with the object's heading. Lengths are from its origin, along the world's axes."""

    foot: Vector
    """The middle of its underside."""
    half: tuple[float, float]
    height: float
    underside: float
    """The height of the lowest part that is over its middle."""

    @property
    def radius(self) -> float:
        return math.hypot(*self.half)


_upright: WeakKeyDictionary[Model, Bulk] = WeakKeyDictionary()


def _measure(model: Model, tilt: ArrayLike) -> Bulk:
    parts = pose_model(model, False, np.zeros((1, len(model.movable_joints))))
    if not len(parts.shape):
        return Bulk((0.0, 0.0, 0.0), (0.0, 0.0), 0.0, 0.0)
    boxes = parts.moved(np.zeros(3), np.asarray(tilt)).bounds()
    low, high = boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)
    (x, y, _), (length, width, height) = ((low + high) / 2).tolist(), (high - low).tolist()
    central = ((boxes[:, :2] <= (x, y)) & (boxes[:, 3:5] >= (x, y))).all(axis=1)
    # Slats can leave the very middle open.
    underside = boxes[central, 2].min() if central.any() else boxes[:, 2].max()
    return Bulk((x, y, float(low[2])), (length / 2, width / 2), height, float(underside))


def bulk_at(model: Model, orientation: list[float]) -> Bulk:
    x, y, z, w = orientation
    if abs(x) + abs(y) < _LEVEL:
        if (bulk := _upright.get(model)) is None:
            bulk = _upright[model] = _measure(model, (0.0, 0.0, 0.0, 1.0))
        cos, sin = w * w - z * z, 2 * w * z
    else:
        yaw = Pose(orientation=orientation).yaw
        bulk = _measure(model, quat_multiply(Pose.from_xyz(0, 0, 0, -yaw).orientation, orientation))
        cos, sin = math.cos(yaw), math.sin(yaw)
    x, y, z = bulk.foot
    return bulk._replace(foot=(x * cos - y * sin, x * sin + y * cos, z)) if x or y else bulk


def bulk_of(state: State, row: int) -> Bulk:
    return bulk_at(state.model_of(row), state.table.orientation[row].tolist())


def foot_of(state: State, row: int, foot: Vector) -> Vector:
    """Where in the world the middle of an object's underside is, given its `Bulk.foot`."""
    x, y, z = state.table.position[row].tolist()
    return x + foot[0], y + foot[1], z + foot[2]


def pose_of(state: State, row: int) -> Pose:
    return Pose(state.table.position[row].tolist(), state.table.orientation[row].tolist())
