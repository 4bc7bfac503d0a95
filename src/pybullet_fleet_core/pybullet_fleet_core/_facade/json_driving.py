"""Driving objects by a JSON document. `data/drive.schema.json` describes it."""

import math
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from .._backends.interrupts import uninterrupted
from .._state.state import State
from .._state.table import FARTHEST, STATIC
from .._systems.handling.joints import check_joint
from .._systems.physics.bodies import wheel_columns
from .._systems.physics.leash import POSED
from ..errors import FleetError, InvalidValueError, UnknownNameError, UnsupportedError
from . import checks
from .json_reading import Json, member, read
from .json_snapshots import engine_of
from .simulation import Simulation

_MEMBERS = ("position", "orientation", "joints", "joint_targets", "twist")
_MIMIC_TOLERANCE = 1e-4


def drive(sim: Simulation, document: Json) -> None:
    """Set the poses, joints and velocity commands that ``{"objects": {name: {...}}}`` gives: all of them, or none.

    Each goes through the public command of its kind, so a recording holds it. A pose and ``joints`` are teleports,
    which stop for nothing. ``twist`` and ``joint_targets`` are driven, within the limits and the protective stop.
    """
    engine, content = engine_of(sim), read(document, InvalidValueError)
    _members(content, ("version", "objects", "twist_timeout"))
    if "objects" not in content:
        raise InvalidValueError("The document lacks the member 'objects'.")
    plan = _Plan(engine.state, content.get("twist_timeout", 0.5))
    for name, wishes in _members(content["objects"], None, "objects").items():
        plan.add(name, wishes)
    with engine.command():
        uninterrupted(partial(plan.carry_out, sim))


def _members(value: object, known: Collection[str] | None, *at: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidValueError(f"{member(*at)} must be a JSON object, got {checks.brief(value)}.")
    for key in value:
        if known is not None and key not in known:
            raise InvalidValueError(f"{member(*at, key)} cannot be set. What can: {', '.join(known)}.")
    return value


def _number(value: Any, *at: object) -> float:
    # Spelling out the place costs more than the check, so that is left for a value that may be wrong.
    if type(value) in (float, int) and abs(value) <= FARTHEST:
        return float(value)
    return checks.number(member(*at), value, -FARTHEST)


def _numbers(values: Any, count: int, *at: str) -> list[float]:
    values = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(values, list | tuple) or len(values) != count:
        raise InvalidValueError(f"{member(*at)} must be a list of {count} numbers, got {checks.brief(values)}.")
    return [_number(value, *at, index) for index, value in enumerate(values)]


def _placed(error: FleetError, *at: str) -> FleetError:
    return type(error)(f"{member(*at)}: {error}")


class _Plan:
    """The commands of a document, checked so far that only the first of them can still be refused."""

    def __init__(self, state: State, timeout: Any) -> None:
        self._state = state
        self._timeout = None if timeout is None else checks.number("twist_timeout", timeout)
        self._poses: dict[str, list[float]] = {}
        self._twists: dict[str, list[float]] = {}
        self._joints: dict[str, dict[str, dict[str, float]]] = {"joints": {}, "joint_targets": {}}

    def add(self, name: str, given: object) -> None:
        table, at = self._state.table, ("objects", name)
        if (row := self._state.rows.get(name)) is None:
            raise _placed(UnknownNameError.among("object", name, self._state.rows), *at)
        wishes = _members(given, _MEMBERS, *at)
        if "position" in wishes or "orientation" in wishes:
            position = _numbers(wishes.get("position", table.position[row]), 3, *at, "position")
            orientation = _numbers(wishes.get("orientation", table.orientation[row]), 4, *at, "orientation")
            if math.hypot(*orientation) < checks.SMALLEST:
                raise InvalidValueError(f"{member(*at, 'orientation')} is zero, which is no rotation.")
            self._poses[name] = position + orientation
        if "twist" in wishes:
            self._twists[name] = _numbers(wishes["twist"], 4, *at, "twist")
        for key, planned in self._joints.items():
            if key in wishes and (values := self._joint_values(row, wishes[key], *at, key)):
                if key == "joint_targets" and table.collision_mode[row] == STATIC:
                    raise _placed(UnsupportedError(f"{name!r} is static, so its joints do not move."), *at, key)
                planned[name] = values

    def _joint_values(self, row: int, given: object, *at: str) -> dict[str, float]:
        """Without the mimic joints that agree with their leaders, so that a snapshot's ``joints`` can be sent back."""
        values = {name: _number(value, *at, name) for name, value in _members(given, None, *at).items()}
        if row in self._state.physics.bodies and at[-1] == "joints":
            values = self._settable(row, values)
        implied = set()
        for joint in self._state.model_of(row).movable_joints:
            if joint.mimic is not None and joint.name in values and joint.mimic[0] in values:
                leader, multiplier, offset = joint.mimic
                if abs(values[leader] * multiplier + offset - values[joint.name]) <= _MIMIC_TOLERANCE:
                    implied.add(joint.name)
        values = {name: value for name, value in values.items() if name not in implied}
        for name, value in values.items():
            try:
                check_joint(self._state, row, name, [value])
            except FleetError as error:
                raise _placed(error, *at, name) from None
        return values

    def _settable(self, row: int, values: dict[str, float]) -> dict[str, float]:
        """A dynamic body's own readings have its wheels' angles, and joints that press a little past their limits."""
        values, wheels = dict(values), wheel_columns(self._state, row)
        for column, joint in enumerate(self._state.model_of(row).movable_joints):
            if column in wheels:
                values.pop(joint.name, None)
            elif joint.lower - POSED <= values.get(joint.name, math.nan) <= joint.upper + POSED:
                values[joint.name] = min(max(values[joint.name], joint.lower), joint.upper)
        return values

    def carry_out(self, sim: Simulation) -> None:
        # The twists go first, since whether a drive can follow one is for that command to say.
        if self._twists:
            try:
                sim.group(self._twists).set_velocities(list(self._twists.values()), timeout=self._timeout)
            except UnsupportedError as error:
                culprits = [name for name in self._twists if str(error).startswith(f"{name!r} ")]
                raise (_placed(error, "objects", culprits[0], "twist") if culprits else error) from None
        if self._poses:
            sim.group(self._poses).set_poses(np.array(list(self._poses.values())))
        for name, values in self._joints["joints"].items():
            sim[name].set_joint_positions(values)
        for name, values in self._joints["joint_targets"].items():
            sim[name].set_joint_targets(values)
