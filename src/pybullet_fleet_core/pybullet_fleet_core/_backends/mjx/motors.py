"""How the motors follow their guides: the rules of PyBullet's `drives`, `steering` and `gliders`, on arrays."""

from __future__ import annotations

import math

import jax.numpy as jnp

from ..dynamics.gains import FIRMNESS, GAIN, JOINT_GAIN, MOST_VEER, STEERAGE, STRAINING, TURN_GAIN, VEER
from .inputs import Array, Bodies, Drives, Inputs

_TINY = 1e-12


def yaw_of(pose: Array) -> Array:
    x, y, z, w = pose[:, 3:].T
    return jnp.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def is_idle(drives: Drives) -> Array:
    return ~(drives.tracks | (drives.guide[:, :, 3:] != 0).any(axis=(1, 2)))


def _wrapped(angle: Array) -> Array:
    return angle - math.tau * jnp.round(angle / math.tau)


def _guide_at(inputs: Inputs, time: Array) -> Array:
    """Rows of x, y and yaw, on the cubic that has the guide's poses and velocities at both ends of the step."""
    start, end = inputs.drives.guide.transpose(1, 2, 0)
    share, change = time / inputs.timestep, end[:3] - start[:3]
    way = change.at[2].set(_wrapped(change[2])) * share**2 * (3 - 2 * share)
    return start[:3] + way + time * (1 - share) * (start[3:] * (1 - share) - end[3:] * share)


def _closing(error: Array, gain: float, accel: Array, period: Array) -> Array:
    """The speed at which to make up for an error, from which the robot can still stop in time."""
    size = jnp.abs(error)
    return jnp.sign(error) * jnp.minimum(size * jnp.minimum(gain, 0.8 / period), jnp.sqrt(2 * accel * size))


def _tracking(inputs: Inputs, pose: Array, now: Array, span: Array, period: Array) -> tuple[Array, Array, Array]:
    """The speed ahead and the turn rate that bring a wheeled robot onto its guide, and whether it strains to."""
    (x, y, yaw), (next_x, next_y, next_yaw) = _guide_at(inputs, now), _guide_at(inputs, now + span)
    cos, sin, east, north, drives = jnp.cos(yaw), jnp.sin(yaw), x - pose[:, 0], y - pose[:, 1], inputs.drives
    speed = ((next_x - x) * cos + (next_y - y) * sin) / span
    ahead, left = east * cos + north * sin, north * cos - east * sin
    veer = jnp.clip(VEER * left, -MOST_VEER, MOST_VEER) * jnp.clip(speed / STEERAGE, -1.0, 1.0)
    turn = _closing(_wrapped(yaw + veer - yaw_of(pose)), TURN_GAIN, drives.angular_accel, period)
    strains = drives.tracks & (jnp.abs(next_yaw - yaw) < _TINY) & (jnp.abs(ahead) > STRAINING)
    return speed + _closing(ahead, GAIN, drives.accel, period), (next_yaw - yaw) / span + turn, strains


def joint_speeds(inputs: Inputs, bodies: Bodies, owners: Array, now: Array, span: Array, period: Array) -> Array:
    """What each motor aims at for the next `span` seconds. `owners` tells for each tree which joints are its own."""
    drives, motors = inputs.drives, inputs.motors
    guide, share = drives.guide, (now + span / 2) / inputs.timestep
    ends = jnp.stack([guide[..., 3] * jnp.cos(guide[..., 2]) + guide[..., 4] * jnp.sin(guide[..., 2]), guide[..., 5]])
    *tracked, strains = _tracking(inputs, bodies.pose, now, span, period)
    speed, turn = jnp.where(drives.tracks, jnp.stack(tracked), ends[..., 0] + (ends[..., 1] - ends[..., 0]) * share)

    # Wheels that all give their utmost cannot steer, so it asks for little more speed than they can gain.
    wheels, reach = owners & (motors.gear != 0), drives.force / drives.mass * span
    rims = bodies.joint_speeds / jnp.where(motors.gear != 0, motors.gear, 1.0)
    rolling = (wheels * rims).sum(axis=1) / jnp.maximum(wheels.sum(axis=1), 1)
    sharpest = jnp.maximum(reach, jnp.abs(rolling)) / 2 / (wheels * jnp.abs(motors.offset)).max(axis=1, initial=_TINY)
    speed = jnp.where(strains, jnp.clip(speed, rolling - reach, rolling + reach), speed)
    turn = jnp.where(strains, jnp.clip(turn, -sharpest, sharpest), turn)
    rates = wheels * motors.gear * (speed[:, None] - turn[:, None] * motors.offset)
    # All wheels slow down alike, so that the robot keeps to its arc.
    rates /= (jnp.abs(rates) / motors.top).max(axis=1, initial=1.0, keepdims=True)

    rate = (motors.goal - motors.start) / inputs.timestep
    top, error = jnp.maximum(motors.top, jnp.abs(rate)), motors.start + rate * now - bodies.joint_positions
    return rates.sum(axis=0) + motors.servo * jnp.clip(rate + jnp.minimum(JOINT_GAIN, 0.8 / period) * error, -top, top)


def glide(inputs: Inputs, bodies: Bodies, whole: tuple[Array, Array, Array], now: Array, span: Array) -> Array:
    """For each tree, the level force and the torque about the vertical that push it if no wheels do.

    `whole` has its mass with its cargo, the centre of that, and its inertia about the vertical there.
    """
    drives, (pose, velocity, *_), (mass, centre, inertia) = inputs.drives, bodies, whole
    here, there = _guide_at(inputs, now), _guide_at(inputs, now + span)
    error = here[:2] - pose[:, :2].T
    away = jnp.maximum(jnp.hypot(*error), _TINY)
    turn = _closing(_wrapped(here[2] - yaw_of(pose)), TURN_GAIN, drives.angular_accel, span)
    tracked = (there - here) / span + jnp.vstack([error * _closing(away, GAIN, drives.accel, span) / away, turn])
    first, last = drives.guide[..., 3:].transpose(1, 2, 0)
    lack = jnp.where(drives.tracks, tracked, first + (last - first) * (now + span) / inputs.timestep)
    lack -= velocity[:, (0, 1, 5)].T
    # It turns about its origin, which its centre of mass then circles.
    x, y = (centre - pose[:, :3]).T[:2]
    force = mass * FIRMNESS / span * (lack[:2] + lack[2] * jnp.stack([-y, x]))
    force *= drives.force / jnp.maximum(jnp.hypot(*force), drives.force)
    most = drives.force * jnp.sqrt(inertia / mass)
    return (jnp.vstack([force, jnp.clip(inertia * FIRMNESS / span * lack[2], -most, most)]) * drives.glides).T
