"""Poses and rotations.

Quaternions are ``(x, y, z, w)``. Every function takes one value or a batch: leading axes broadcast as in NumPy.
Euler angles are roll, pitch and yaw about the fixed x, y and z axes, as in URDF and SDF.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidValueError

__all__ = [
    "Pose",
    "quat_conjugate",
    "quat_from_euler",
    "quat_from_matrix",
    "quat_from_rotvec",
    "quat_multiply",
    "quat_rotate_vector",
    "quat_slerp",
    "quat_to_euler",
    "quat_to_matrix",
    "quat_to_rotvec",
    "quat_to_yaw",
]

Floats: TypeAlias = NDArray[np.float64]


def _array(values: ArrayLike, *tail: int) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"Expected numbers: {error}") from None
    if tail and array.shape[-len(tail) :] != tail:
        raise InvalidValueError(f"Expected an array whose shape ends in {tail}, got shape {array.shape}.")
    return array


def _split(values: ArrayLike, width: int) -> list[Floats]:
    array = _array(values, width)
    return [array[..., axis] for axis in range(width)]


def quat_multiply(a: ArrayLike, b: ArrayLike) -> Floats:
    """The rotation that applies `b` first and then `a`."""
    ax, ay, az, aw = _split(a, 4)
    bx, by, bz, bw = _split(b, 4)
    return np.stack(
        [
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
            aw * bw - ax * bx - ay * by - az * bz,
        ],
        axis=-1,
    )


def quat_conjugate(quat: ArrayLike) -> Floats:
    """The inverse of a unit quaternion."""
    x, y, z, w = _split(quat, 4)
    return np.stack([-x, -y, -z, w], axis=-1)


def quat_rotate_vector(quat: ArrayLike, vector: ArrayLike) -> Floats:
    """`vector` turned by the unit quaternion `quat`."""
    x, y, z, w = _split(quat, 4)
    vx, vy, vz = _split(vector, 3)
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return np.stack(
        [vx + w * tx + y * tz - z * ty, vy + w * ty + z * tx - x * tz, vz + w * tz + x * ty - y * tx], axis=-1
    )


def quat_from_rotvec(rotvec: ArrayLike) -> Floats:
    """The rotation about `rotvec` by its length in radians."""
    vector = _array(rotvec, 3)
    angle = np.linalg.norm(vector, axis=-1, keepdims=True)
    return np.concatenate([vector * 0.5 * np.sinc(angle / (2 * np.pi)), np.cos(angle / 2)], axis=-1)


def quat_to_rotvec(quat: ArrayLike) -> Floats:
    """Axis times angle, with the angle in ``[0, pi]``."""
    q = _array(quat, 4)
    q = np.where(q[..., 3:] < 0, -q, q)
    angle = 2 * np.arctan2(np.linalg.norm(q[..., :3], axis=-1, keepdims=True), q[..., 3:])
    rotvec: Floats = q[..., :3] * 2 / np.sinc(angle / (2 * np.pi))
    return rotvec


def quat_slerp(a: ArrayLike, b: ArrayLike, fraction: ArrayLike) -> Floats:
    """The rotation `fraction` of the way from `a` to `b`, along the shorter arc."""
    between = quat_to_rotvec(quat_multiply(quat_conjugate(a), b))
    return quat_multiply(a, quat_from_rotvec(between * _array(fraction)[..., None]))


def quat_from_euler(roll_pitch_yaw: ArrayLike) -> Floats:
    """The quaternion of Euler angles given along the last axis."""
    half = _array(roll_pitch_yaw, 3) / 2
    sr, sp, sy = _split(np.sin(half), 3)
    cr, cp, cy = _split(np.cos(half), 3)
    return np.stack(
        [
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        ],
        axis=-1,
    )


def quat_to_euler(quat: ArrayLike) -> Floats:
    """Roll, pitch and yaw. At a pitch of a quarter turn only their sum or difference is defined, and roll is 0."""
    x, y, z, w = _split(quat, 4)
    # Half-angle sums keep full precision near the poles, where the usual arcsine loses half the digits.
    up, down = np.hypot(w + y, z - x), np.hypot(w - y, z + x)
    half_difference, half_sum = np.arctan2(z - x, w + y), np.arctan2(z + x, w - y)
    half_sum = np.where(down < 1e-12, half_difference, half_sum)
    half_difference = np.where(up < 1e-12, half_sum, half_difference)
    angles = np.stack(
        [half_sum - half_difference, 2 * np.arctan2(up, down) - np.pi / 2, half_sum + half_difference], -1
    )
    return np.where(np.abs(angles) > np.pi, angles - np.copysign(2 * np.pi, angles), angles)


def quat_to_yaw(quat: ArrayLike) -> Floats:
    """The heading of the rotated x axis about the world's z axis, in ``[-pi, pi]``."""
    x, y, z, w = _split(quat, 4)
    yaw: Floats = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return yaw


def quat_to_matrix(quat: ArrayLike) -> Floats:
    """The rotation matrix, shape ``(..., 3, 3)``, of a unit quaternion."""
    x, y, z, w = _split(quat, 4)
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz, wx, wy, wz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2, w * x2, w * y2, w * z2
    entries = np.array(
        [1 - (yy + zz), xy - wz, xz + wy, xy + wz, 1 - (xx + zz), yz - wx, xz - wy, yz + wx, 1 - (xx + yy)]
    )
    return entries.reshape(9, -1).T.reshape(*x.shape, 3, 3).copy()


def quat_from_matrix(matrix: ArrayLike) -> Floats:
    """The quaternion, with ``w >= 0``, of a rotation matrix."""
    m = _array(matrix, 3, 3)
    xx, xy, xz, yx, yy, yz, zx, zy, zz = _split(m.reshape(*m.shape[:-2], 9), 9)
    # Each row is the quaternion times one of its own components; the longest row loses least to rounding.
    rows = [
        *(1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        *(xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        *(xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        *(zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    candidates = np.stack(rows, axis=-1).reshape(*xx.shape, 4, 4)
    best = np.argmax(np.diagonal(candidates, axis1=-2, axis2=-1), axis=-1)
    q = np.take_along_axis(candidates, np.asarray(best)[..., None, None], axis=-2)[..., 0, :]
    unit: Floats = q / np.copysign(np.linalg.norm(q, axis=-1, keepdims=True), q[..., 3:])
    return unit


def _finite(what: str, values: Iterable[Any], count: int) -> tuple[float, ...]:
    try:
        numbers = () if isinstance(values, str | bytes) else tuple(map(float, values))
    except (TypeError, ValueError, OverflowError):
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InvalidValueError(f"A pose's {what} must be {count} finite numbers, got {values!r}.")
    return numbers


@dataclass(frozen=True, slots=True, init=False)
class Pose:
    """A position in metres and an orientation. The quaternion is normalised; NaN, infinity and zero are refused."""

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]

    def __init__(
        self, position: Iterable[float] = (0.0, 0.0, 0.0), orientation: Iterable[float] = (0.0, 0.0, 0.0, 1.0)
    ) -> None:
        quat = _finite("orientation", orientation, 4)
        length = math.hypot(*quat)
        if not 1e-9 < length < math.inf:
            raise InvalidValueError(f"The quaternion {quat} is no rotation. No rotation at all is (0, 0, 0, 1).")
        # A unit quaternion keeps its bits, so a pose that is read and written back changes nothing.
        if abs(length - 1) > 1e-12:
            quat = tuple(value / length for value in quat)
        object.__setattr__(self, "position", _finite("position", position, 3))
        object.__setattr__(self, "orientation", quat)

    @classmethod
    def from_xyz(cls, x: float, y: float, z: float = 0.0, yaw: float = 0.0) -> Pose:
        """An upright pose that faces `yaw` radians anticlockwise from the x axis."""
        (angle,) = _finite("yaw", (yaw,), 1)
        return cls((x, y, z), (0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2)))

    @classmethod
    def from_euler(cls, position: Iterable[float], roll_pitch_yaw: Iterable[float]) -> Pose:
        """A pose from a position and Euler angles."""
        return cls(position, quat_from_euler(_finite("angles", roll_pitch_yaw, 3)).tolist())

    @property
    def yaw(self) -> float:
        """The heading about the world's z axis, in ``[-pi, pi]``."""
        x, y, z, w = self.orientation
        return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)

    def __mul__(self, local: Pose) -> Pose:
        """`local`, which is given in this pose's frame, in the frame that this pose is given in."""
        if not isinstance(local, Pose):
            return NotImplemented
        position = quat_rotate_vector(self.orientation, local.position) + self.position
        return Pose(position.tolist(), quat_multiply(self.orientation, local.orientation).tolist())

    def inverse(self) -> Pose:
        """The pose that undoes this one: ``pose * pose.inverse()`` is the identity."""
        back = quat_conjugate(self.orientation)
        return Pose((-quat_rotate_vector(back, self.position)).tolist(), back.tolist())
