"""Which islands sleep.

No command has to wake a body. Each that rests keeps a fingerprint of itself and of what is near it, in the state, and
starts counting anew when that no longer fits.
"""

import zlib
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._state.physics import Body
from ..._state.state import State
from ..._state.table import Flags, Ints
from ...geometry import Floats
from .batch import PASSIVE, Batch
from .envelopes import Extents
from .islands import Islands
from .setup import Setup

REST_SPEED = 0.001
"""In m/s. A body rests while no point of it is faster, over a step."""
REST_TIME = 0.5
_JITTER = 10
"""A solver leaves a body that goes nowhere with some speed. It may have this many times `REST_SPEED`."""
_TRAITS = ("row", "generation", "kind", "solid", "friction", "step_height")
_DYNAMIC_TRAITS = (*_TRAITS, "mass", "drive", "steering", "powered", "holder", "grip")

Hashes: TypeAlias = NDArray[np.uint64]


def _stir(bits: Hashes) -> Hashes:
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return bits


def _hashes(*columns: NDArray[Any]) -> Hashes:
    # Rounded, since a quaternion's last bits change when it is normalised. Adding zero makes -0 into 0.
    bits: Hashes = (np.column_stack(columns).astype(np.float64).round(9) + 0.0).view(np.uint64)
    bits += np.arange(bits.shape[1], dtype=np.uint64)
    total: Hashes = _stir(bits).sum(axis=1)
    return _stir(total)


def _fingerprints(batch: Batch, traits: tuple[str, ...], pose: str, position: str) -> Hashes:
    bodies, joints = batch
    prints = _hashes(*(bodies[name] for name in traits), bodies[pose], bodies["surface"])
    if len(joints):
        owner = np.repeat(np.arange(len(bodies)), bodies["joint_count"])
        np.add.at(prints, owner, _hashes(joints[position], np.arange(len(joints)) - bodies["first_joint"][owner]))
    return prints


def _speeds(batch: Batch, extents: Extents) -> Floats:
    speeds = np.linalg.norm(batch.bodies["velocity"].reshape(-1, 2, 3), axis=2)
    of_joints = extents.total(np.abs(batch.joints["speed"]) * extents.lever)
    total: Floats = speeds[:, 0] + speeds[:, 1] * extents.radius + of_joints
    return total


def _driven(batch: Batch, extents: Extents) -> Flags:
    (bodies, joints), guide = batch, batch.bodies["guide"]
    moving = (guide[:, 0, :3] != guide[:, 1, :3]).any(axis=1) | guide[:, :, 3:].any(axis=(1, 2))
    bending = extents.total(np.abs(joints["goal"] - joints["start"])) > 0
    driven: Flags = (moving & (bodies["steering"] != PASSIVE)) | bending
    return driven


def records_of(state: State, batch: Batch) -> list[Body]:
    return list(map(state.physics.bodies.__getitem__, batch.bodies["row"].tolist()))


def field_of(records: list[Body], name: str) -> Ints:
    return np.fromiter(map(attrgetter(name), records), np.int64)


class Sleep:
    """The decision for one step."""

    def __init__(self, state: State, setup: Setup, batch: Batch, extents: Extents, islands: Islands) -> None:
        self._setup, self._batch, self._extents, self._islands = setup, batch, extents, islands
        self._needed = max(2, state.ticks(REST_TIME))
        self._records = records_of(state, batch)
        self._counted, self._noted = (field_of(self._records, name) for name in ("rested", "fingerprint"))
        self._driven = _driven(batch, extents)
        self._rested = self._counted * (self._counted.any() and self._noted == self._fingerprint(batch))
        restless = (self._rested < self._needed) | self._driven | (_speeds(batch, extents) > _JITTER * REST_SPEED)
        restless[islands.meetings.first[islands.others.travel[islands.meetings.second] > 0]] = True
        astir = np.zeros(len(restless), dtype=np.bool_)
        astir[islands.label[restless]] = True
        self.awake: Flags = astir[islands.label]

    @cached_property
    def _around(self) -> Hashes:
        setup, islands, bodies, profile = self._setup, self._islands, self._batch.bodies, self._setup.profile
        laws = [*profile.gravity, profile.step_size, setup.margin, np.inf if setup.ground is None else setup.ground]
        law = zlib.crc32(np.array(laws, dtype="<f8").tobytes() + setup.method.encode())
        around = np.full(len(bodies), law, dtype=np.uint64)
        # What is farther away is a neighbour only while something moves.
        if len((links := islands.links.where(islands.links.gap <= islands.slack)).gap):
            np.add.at(around, links.first, _hashes(bodies["row"], bodies["generation"])[links.second])
        if len((met := islands.meetings.where(islands.meetings.gap <= islands.slack)).gap):
            np.add.at(around, met.first, _fingerprints(islands.others.batch, _TRAITS, "goal", "goal")[met.second])
        return around

    def _fingerprint(self, batch: Batch) -> Ints:
        prints = _fingerprints(batch, _DYNAMIC_TRAITS, "pose", "position") + self._around
        # Few enough bits for any reader of JSON.
        return (prints >> np.uint64(12)).astype(np.int64)

    def count(self, after: Batch) -> None:
        """Note in the state who has rested in this step."""
        before, extents = self._batch, self._extents
        start, end = before.bodies["pose"], after.bodies["pose"]
        turn = 2 * np.linalg.norm([end[:, 3:] - start[:, 3:], end[:, 3:] + start[:, 3:]], axis=2).min(axis=0)
        moved = np.linalg.norm(end[:, :3] - start[:, :3], axis=1) + turn * extents.radius
        moved += extents.total(np.abs(after.joints["position"] - before.joints["position"]) * extents.lever)
        still = (moved <= REST_SPEED * self._setup.timestep) & (_speeds(after, extents) <= _JITTER * REST_SPEED)
        still &= ~self._driven
        rested = np.minimum(self._rested + 1, self._needed) * still
        prints = self._fingerprint(after) * still if still.any() else rested
        for index in np.flatnonzero((rested != self._counted) | (prints != self._noted)).tolist():
            record = self._records[index]
            record.rested, record.fingerprint = rested.item(index), prints.item(index)
