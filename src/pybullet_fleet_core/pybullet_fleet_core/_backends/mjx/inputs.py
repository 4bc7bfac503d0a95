"""The arrays that a program takes, and how they are made from a batch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._models.wheels import wheels_of
from ..._state.table import Ints
from ..dynamics.batch import PASSIVE, TRACK, Batch, Records
from ..dynamics.setup import Setup
from ..dynamics.specs import Spec
from ..dynamics.traction import traction_of
from .layout import Layout, members_of
from .props import Prop, motion_of

Array: TypeAlias = Any
"""Of NumPy or of JAX."""
_UNLIMITED = 1e9


class Bodies(NamedTuple):
    """As in a batch: a row for each tree, and an entry for each joint."""

    pose: Array
    velocity: Array
    joint_positions: Array
    joint_speeds: Array


class Drives(NamedTuple):
    """For each tree."""

    guide: Array
    tracks: Array
    glides: Array
    accel: Array
    angular_accel: Array
    mass: Array
    """Without its cargo."""
    force: Array


class Motors(NamedTuple):
    """For each joint. A wheel that drives turns at ``gear * (speed - turn * offset)``, and any other has no gear."""

    start: Array
    goal: Array
    servo: Array
    top: Array
    gear: Array
    offset: Array


class Inputs(NamedTuple):
    numbers: dict[str, Array]
    timestep: Array
    gravity: Array
    friction: Array
    """This and the mask are for each geom."""
    mask: Array
    props: Array
    drives: Drives
    motors: Motors


class Cast:
    """Who is who in a layout, for one batch. A tree with a negative row is padding.

    Attributes:
        records: For each member, its body in the batch.
        joints: For each of the layout's joints, its index in the batch.
        rows: For each geom, its object's row.
    """

    def __init__(self, layout: Layout, trees: Sequence[Spec], props: list[Prop], batch: Batch) -> None:
        self.layout, self.trees, self.members, self._props, self._batch = layout, trees, members_of(trees), props, batch
        index_of = {row: index for index, row in enumerate(batch.bodies["row"].tolist())}
        self.indices = np.array([index_of.get(spec.row, -1) for spec in self.members])
        self.records: Records = batch.bodies[self.indices]
        self.records[self.indices < 0] = np.zeros((), self.records.dtype)
        self.records["pose"][self.indices < 0, 6] = 1.0
        self.heads = np.flatnonzero(np.isin(layout.bodies, layout.roots))
        spans = self.records[["first_joint", "joint_count"]].tolist()
        self.joints = np.array([first + column for first, count in spans for column in range(count)], dtype=np.int64)
        self.rows: Ints = self._by_geom([self.members[each.member].row for each in layout.colliders], "row")

    def _by_geom(self, of_colliders: list[Any], field: str) -> Any:
        return np.array([*of_colliders, *(getattr(prop, field) for prop in self._props)])[self.layout.geoms.argsort()]

    def bodies(self) -> Bodies:
        own, joints = self.records[self.heads], self._batch.joints[self.joints]
        return Bodies(*map(np.array, (own["pose"], own["velocity"], joints["position"], joints["speed"])))

    def inputs(self, setup: Setup) -> Inputs:
        layout, members = self.layout, self.members
        sizes = layout.numbers["geom_size"].copy()
        sizes[layout.geoms[len(layout.colliders) :]] = [prop.size for prop in self._props]
        frictions = [members[each.member].friction_of(each.geom.friction) for each in layout.colliders]
        masks = [each.mask * (members[each.member].row >= 0) for each in layout.colliders]
        return Inputs(
            layout.numbers | {"geom_size": sizes},
            np.array(setup.timestep),
            np.array(setup.profile.gravity),
            self._by_geom(frictions, "friction"),
            self._by_geom(masks, "mask").astype(np.int32),
            motion_of(setup, self._props),
            self._drives(),
            self._motors(),
        )

    def _mobile(self, member: int) -> bool:
        return (
            member in self.heads and self.records["steering"][member] != PASSIVE and not self.members[member].is_fixed
        )

    def _drives(self) -> Drives:
        own, tractions = self.records[self.heads], [traction_of(spec.model, spec.drive) for spec in self.trees]
        powered = own["powered"] & [self._mobile(head) for head in self.heads.tolist()]
        return Drives(
            own["guide"] * powered[:, None, None],
            powered & (own["steering"] == TRACK),
            powered & [not each.wheels for each in tractions],
            own["limits"][:, 1].copy(),
            own["limits"][:, 3].copy(),
            np.array([spec.mass for spec in self.trees]),
            np.array([each.force(spec.mass) for each, spec in zip(tractions, self.trees, strict=True)]),
        )

    def _motors(self) -> Motors:
        table: list[tuple[float, ...]] = []
        for member, spec in enumerate(self.members):
            model, mobile = spec.model, self._mobile(member)
            wheels = {wheel.column for wheel in wheels_of(model) if mobile}
            driven = {wheel.column: wheel for wheel in traction_of(model, spec.drive).wheels if mobile}
            for column, joint in enumerate(model.movable_joints):
                top, wheel = joint.velocity if 0 < joint.velocity < math.inf else _UNLIMITED, driven.get(column)
                table.append(
                    (column not in wheels, top, *((wheel.sign / wheel.radius, wheel.offset) if wheel else (0, 0)))
                )
        joints = self._batch.joints[self.joints]
        return Motors(joints["start"].copy(), joints["goal"].copy(), *np.array(table, dtype=float).reshape(-1, 4).T)
