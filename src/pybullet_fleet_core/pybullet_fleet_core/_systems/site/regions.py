"""Convex outlines seen from above, each with a range of heights."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..._backends.scene import Scene
from ..._state.table import Flags
from ...geometry import Floats, quat_to_matrix

CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_FAN = np.arange(16) * math.pi / 16


@dataclass(frozen=True, slots=True)
class Region:
    """All that lies between its points along each of its axes. That holds the points' hull, and little more."""

    points: Floats
    axes: Floats
    low: float
    high: float

    @staticmethod
    def around(points: Floats, yaw: float, *, rounded: bool = False) -> "Region":
        """For points in space: a rectangle turned by `yaw`, or a polygon of 32 sides."""
        angles = yaw + (_FAN if rounded else _FAN[::8])
        axes = np.column_stack([np.cos(angles), np.sin(angles)])
        return Region(points[:, :2], axes, float(points[:, 2].min()), float(points[:, 2].max()))

    def spans(self, other: "Region", rise: float = 0.0) -> bool:
        """Whether the two share a height, once this one is raised by `rise`."""
        return self.low + rise <= other.high and other.low <= self.high + rise

    def holds(self, points: Floats) -> Flags:
        """Whether each of `points`, shape (n, 2), is inside."""
        own, theirs = self.points @ self.axes.T, points @ self.axes.T
        inside: Flags = ((theirs >= own.min(axis=0)) & (theirs <= own.max(axis=0))).all(axis=1)
        return inside

    def met_by(self, other: "Region", direction: Floats) -> float:
        """How many lengths of `direction` `other` can move before it touches this: 0 if it does now, or infinity."""
        axes = np.concatenate([self.axes, other.axes, [(-direction[1], direction[0])]])
        own, theirs, rate = self.points @ axes.T, other.points @ axes.T, axes @ direction
        near, far = own.min(axis=0) - theirs.max(axis=0), own.max(axis=0) - theirs.min(axis=0)
        # An axis across the motion then gives times that are huge, and both of one sign if it separates the two.
        rate[np.abs(rate) < 1e-12] = 1e-12
        near, far = near / rate, far / rate
        first = max(float(np.minimum(near, far).max()), 0.0)
        return first if first <= np.maximum(near, far).min() else math.inf


def outline(scene: Scene, row: int, turn: float = 0.0) -> Region:
    """The box around an object as it stands, or after it has turned on the spot. One without shapes is a point."""
    table = scene.state.table
    bounds = scene.kit_bounds[scene.kit[row]] if scene.kit[row] >= 0 else np.zeros(6)
    rotation = quat_to_matrix(table.orientation[row])
    if turn:
        cos, sin = math.cos(turn), math.sin(turn)
        rotation = np.array([(cos, -sin, 0.0), (sin, cos, 0.0), (0.0, 0.0, 1.0)]) @ rotation
    corners = (bounds[:3] + CORNERS * bounds[3:6]) @ rotation.T
    return Region.around(table.position[row] + corners, table.yaw.item(row) + turn)
