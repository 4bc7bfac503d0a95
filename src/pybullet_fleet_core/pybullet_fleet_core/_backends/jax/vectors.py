"""Vectors and quaternions along the last axis, in either precision."""

from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp

from ..constants import ALIGNED

Array: TypeAlias = Any
"""A JAX array, or a NumPy one on its way to the device."""
T = TypeVar("T")


def each(function: Any, *records: T) -> T:
    """A record like the given ones, with `function` applied to them field by field."""
    mapped: T = jax.tree.map(function, *records)
    return mapped


def choose(condition: Array, yes: T, no: T) -> T:
    return each(lambda one, other: jnp.where(condition, one, other), yes, no)


def vector(*components: Array) -> Array:
    return jnp.stack(jnp.broadcast_arrays(*components), axis=-1)


def dot(a: Array, b: Array) -> Array:
    # XLA would compute a written-out sum again in each kernel that uses it, but keeps the result of a reduction.
    return (a * b).sum(axis=-1)


norm = jax.custom_jvp(lambda a: jnp.sqrt(dot(a, a)))
# The root's own gradient would be NaN at zero, and so for every robot that stands or keeps its speed.
norm.defjvps(lambda change, _, a: dot(unit(a), change))


def level_norm(a: Array) -> Array:
    """The length as seen from above."""
    return jnp.sqrt(a[..., 0] ** 2 + a[..., 1] ** 2)


def unit(a: Array) -> Array:
    """A zero vector stays zero."""
    length = norm(a)
    return a / jnp.where(length > 0, length, 1.0)[..., None]


def turned(a: Array, yaw: Array) -> Array:
    cos, sin = jnp.cos(yaw), jnp.sin(yaw)
    return vector(cos * a[..., 0] - sin * a[..., 1], sin * a[..., 0] + cos * a[..., 1], a[..., 2])


def wrap(angle: Array) -> Array:
    # The bias makes an exact half turn go anticlockwise, whatever the rounding.
    return angle - 2 * jnp.pi * jnp.ceil((angle - jnp.pi - ALIGNED) / (2 * jnp.pi))


def rotate(matrix: Array, a: Array) -> Array:
    return dot(matrix, a[..., None, :])


def compose(a: Array, b: Array) -> Array:
    """The product of two matrices. A GPU's own would round single precision to ten bits."""
    return sum(a[..., :, axis, None] * b[..., None, axis, :] for axis in range(3))


def to_matrix(quaternion: Array) -> Array:
    x, y, z, w = jnp.unstack(quaternion, axis=-1)
    entries = vector(
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )
    return entries.reshape(*x.shape, 3, 3)


def spin_matrix(rotvec: Array) -> Array:
    half = norm(rotvec)[..., None] / 2
    return to_matrix(jnp.concatenate([unit(rotvec) * jnp.sin(half), jnp.cos(half)], axis=-1))


def yawed(quaternion: Array, yaw: Array) -> Array:
    """An orientation after a turn about the world's vertical."""
    (x, y, z, w), cos, sin = jnp.unstack(quaternion, axis=-1), jnp.cos(yaw / 2), jnp.sin(yaw / 2)
    length = jnp.sqrt(x * x + y * y + z * z + w * w)
    return vector(cos * x - sin * y, cos * y + sin * x, cos * z + sin * w, cos * w - sin * z) / length[..., None]
