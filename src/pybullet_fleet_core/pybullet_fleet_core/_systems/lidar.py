"""Scans. They are no stage of a step: one is computed when it is asked for, and changes no state."""

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np

from .._backends.beams import Beams
from .._backends.casting import cast
from .._backends.interface import SimBackend
from .._backends.scene import Scene, joint_positions
from .._models.kinematics import link_poses
from .._models.lidar import Lidar
from .._state.state import State
from .._state.table import Ints
from ..geometry import Floats, Pose, quat_multiply, quat_rotate_vector

_IDENTITY = Pose()
_LIFT = 1e-7
"""The beams pass this far above the lidar's plane. Rounding would decide about a face that lies exactly in it."""


def scan(backend: SimBackend, scene: Scene, rows: Ints, lidar: Lidar) -> Floats:
    """The ranges, shape (rows, beams), for objects of one model that all have this lidar."""
    origin, orientation = _frames(backend.state, rows, lidar)
    step = lidar.angle_increment or 1.0
    ranges = cast(backend, scene, Beams(origin, orientation, rows, lidar.beams, step, lidar.range_max))
    ranges[ranges < lidar.range_min] = -np.inf
    if lidar.noise or lidar.bias:
        noisy = ranges + (lidar.bias + lidar.noise * _normal(backend.state, rows, lidar))
        np.clip(noisy, lidar.range_min, lidar.range_max, out=ranges, where=np.isfinite(ranges))
    return ranges


@lru_cache(maxsize=256)
def _fan_in(base: Pose, lidar: Lidar) -> Pose:
    """For a lidar on a link that is at `base`."""
    return base * lidar.pose * Pose.from_xyz(0, 0, _LIFT, lidar.angle_min)


def _frames(state: State, rows: Ints, lidar: Lidar) -> tuple[Floats, Floats]:
    """The world pose of each fan, with x along its first beam."""
    model, base = state.model_of(rows[0]), _IDENTITY
    chain = [(state.table.position[rows], state.table.orientation[rows])]
    if lidar.link is not None:
        link = [each.name for each in model.links].index(lidar.link)
        if link in model.moving_links:
            positions, orientations = link_poses(model, joint_positions(state, rows))
            chain.append((positions[:, link], orientations[:, link]))
        else:
            base = model.links[link].pose
    local = _fan_in(base, lidar)
    position, orientation = np.array(local.position), np.array(local.orientation)
    for shift, turn in reversed(chain):
        position, orientation = shift + quat_rotate_vector(turn, position), quat_multiply(turn, orientation)
    return np.ascontiguousarray(position), np.ascontiguousarray(orientation)


def _normal(state: State, rows: Ints, lidar: Lidar) -> Floats:
    """Standard normal numbers that follow from the seed, the tick, the two names and the beam alone.

    Each lidar's are a SplitMix64 sequence, of which one item gives both numbers for the Box-Muller transform.
    """
    seeds: Any = state.random.bit_generator.seed_seq
    moment = f"{seeds.entropy:x}\0{state.tick}\0{lidar.name}\0"
    keys = b"".join(hashlib.blake2b((moment + state.names[row]).encode(), digest_size=8).digest() for row in rows)
    counters = np.arange(1, lidar.beams + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = np.frombuffer(keys, "<u8")[:, None] + counters
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    size, angle = ((bits >> np.uint64(32)) + 0.5) / 2**32, bits.astype(np.uint32) * (2 * np.pi / 2**32)
    normal: Floats = np.sqrt(-2 * np.log(size)) * np.cos(angle)
    return normal
