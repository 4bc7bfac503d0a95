"""What the JSON form tells of a state, copied out as arrays, so that two moments are compared without a loop."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._state.actions import ActionStatus
from .._state.ragged import spread
from .._state.state import State
from .._state.table import COLLISION_MODES, Flags, Ints
from .._systems import contacts
from .._systems.site import lifts, readings


def _objects(items: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, dtype=object, count=len(items))


class _Plain(NamedTuple):
    """A member that is a number, a text or a list, with a row for each object."""

    values: NDArray[Any]
    present: Flags

    def of(self, rows: Ints) -> list[Any]:
        """None for an object that does not have it."""
        values: list[Any] = self.values[rows].tolist()
        for index in np.flatnonzero(~self.present[rows]).tolist():
            values[index] = None
        return values

    def changed(self, rows: Ints, old: "_Plain", old_rows: Ints) -> Flags:
        unequal = self.values[rows] != old.values[old_rows]
        moved = unequal.any(axis=tuple(range(1, unequal.ndim)))
        result: Flags = (self.present[rows] != old.present[old_rows]) | (self.present[rows] & moved)
        return result

    def content(self) -> list[Any]:
        return [self.values[self.present], self.present]


class _Joints:
    def __init__(self, state: State, rows: Ints, names: NDArray[np.object_]) -> None:
        self.names, self.counts = names, state.joints.count[rows]
        self.starts, self.values = np.cumsum(self.counts) - self.counts, state.joints.packed()[:, 0]

    def of(self, rows: Ints) -> list[Any]:
        values = iter(self.values[spread(self.starts[rows], self.counts[rows])[0]].tolist())
        return [dict(zip(names, values, strict=False)) or None for names in self.names[rows]]

    def changed(self, rows: Ints, old: "_Joints", old_rows: Ints) -> Flags:
        result: Flags = self.names[rows] != old.names[old_rows]
        counts = np.where(result, 0, self.counts[rows])
        ours, owners = spread(self.starts[rows], counts)
        result[owners[self.values[ours] != old.values[spread(old.starts[old_rows], counts)[0]]]] = True
        return result

    def content(self) -> list[Any]:
        return [self.names[self.counts > 0], self.counts, self.values]


class _Named(NamedTuple):
    """A member that has members of its own."""

    parts: dict[str, _Plain]

    def of(self, rows: Ints) -> list[Any]:
        results: list[dict[str, Any]] = [{} for _ in rows]
        for name, part in self.parts.items():
            for result, value in zip(results, part.of(rows), strict=True):
                if value is not None:
                    result[name] = value
        return [result or None for result in results]

    def _layout(self) -> list[Any]:
        return [(name, part.values.dtype.str, part.values.shape[1:]) for name, part in self.parts.items()]

    def changed(self, rows: Ints, old: "_Named", old_rows: Ints) -> Flags:
        result = np.full(len(rows), self._layout() != old._layout())
        for name, part in () if result.all() else self.parts.items():
            result |= part.changed(rows, old.parts[name], old_rows)
        return result

    def content(self) -> list[Any]:
        return [self._layout(), *(each for part in self.parts.values() for each in part.content())]


def _actions(state: State, rows: Ints) -> _Named:
    first = [queue[0] for queue in state.queues.values()]
    at = np.searchsorted(rows, np.fromiter(state.queues, np.int64, len(first)))
    present, kinds = np.zeros(len(rows), dtype=np.bool_), np.full(len(rows), None)
    ids, running = np.zeros((2, len(rows)), dtype=np.int64)
    present[at], ids[at], kinds[at] = True, [each.id for each in first], _objects([each.kind for each in first])
    running[at] = [each.status is ActionStatus.RUNNING for each in first]
    columns = {"id": ids, "kind": kinds, "status": _objects(["PENDING", "RUNNING"])[running]}
    return _Named({name: _Plain(values, present) for name, values in columns.items()})


def _lift(state: State, row: int) -> dict[str, Any]:
    report = lifts.report(state, row)
    words = {"doors": report.doors.name, "motion": report.motion.name}
    return {**report._asdict(), **words, "elevation": readings.cabin_height(state, row)}


class Capture:
    """One moment of a state. It shares nothing with it that changes."""

    def __init__(self, state: State) -> None:
        table, rows = state.table, np.flatnonzero(state.table.model[: state.count] >= 0)
        every, robots, names = np.ones(len(rows), dtype=np.bool_), state.is_robot(rows), _objects(state.names)
        movers = robots | np.isin(rows, list(state.physics.bodies)) if state.physics.bodies else robots
        keys = sorted(state.models)
        models, of_row = [state.models[key] for key in keys], np.searchsorted(keys, table.model[rows])
        joint_names = _objects([tuple(joint.name for joint in model.movable_joints) for model in models])
        self.names: list[str] = names[rows].tolist()
        self.members: dict[str, Any] = {
            "model": _Plain(_objects([model.name for model in models])[of_row], every),
            "robot": _Plain(robots, every),
            "collision_mode": _Plain(_objects(COLLISION_MODES)[table.collision_mode[rows]], every),
            "position": _Plain(table.position[rows], every),
            "orientation": _Plain(table.orientation[rows], every),
            "joints": _Joints(state, rows, joint_names[of_row]),
            "carrier": _Plain(names[table.carrier[rows]], table.carrier[rows] >= 0),
            "components": _Named({name: _Plain(values[rows], every) for name, values in state.components.items()}),
            "velocity": _Plain(table.velocity[rows], movers),
            "angular_velocity": _Plain(table.yaw_rate[rows], movers),
            "stalled": _Plain(table.stalled[rows], robots),
            "charge": _Plain(table.charge[rows], robots & (table.battery[rows, 0] != 0)),
            "blocked_by": _Plain(names[table.blocker[rows]], robots & (table.blocker[rows] >= 0)),
            "action": _actions(state, rows),
        }
        self.rest: dict[str, Any] = {
            "tick": state.tick,
            "time": state.tick * state.settings.timestep,
            "timestep": state.settings.timestep,
            "collisions": sorted(map(list, contacts.named(state, state.contacts))),
            "doors": {
                name: {"state": readings.door_state(state, door).name, "jammed": door.jammed}
                for name, door in state.site.doors.items()
                if door.plan.commandable
            },
            "lifts": {state.names[row]: _lift(state, row) for row in state.site.lifts},
        }
        self.id = self._fingerprint()

    def _fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.rest, self.names)).encode())
        for member in self.members.values():
            for each in member.content():
                if isinstance(each, np.ndarray) and each.dtype != object:
                    digest.update(each.tobytes())
                else:
                    digest.update(repr(each.tolist() if isinstance(each, np.ndarray) else each).encode())
        return digest.hexdigest()[:32]

    def _described(self, rows: Ints) -> dict[str, Any]:
        objects: list[dict[str, Any]] = _Named(self.members).of(rows)
        return dict(zip(map(self.names.__getitem__, rows.tolist()), objects, strict=True))

    def whole(self) -> dict[str, Any]:
        return {**self.rest, "objects": self._described(np.arange(len(self.names)))}

    def since(self, old: "Capture") -> dict[str, Any]:
        """The merge patch from the `whole` of `old` to this one's."""
        objects: dict[str, Any] = {}
        rows = old_rows = np.arange(len(self.names))
        if self.names != old.names:
            gone = dict(zip(old.names, range(len(old.names)), strict=True))
            old_rows = np.array([gone.pop(name, -1) for name in self.names], dtype=np.int64)
            objects = {**dict.fromkeys(gone), **self._described(rows[old_rows < 0])}
            rows, old_rows = rows[old_rows >= 0], old_rows[old_rows >= 0]
        for key, member in self.members.items():
            changed = member.changed(rows, old.members[key], old_rows)
            pairs = zip(rows[changed].tolist(), member.of(rows[changed]), strict=True)
            if isinstance(member, _Plain):
                for row, value in pairs:
                    objects.setdefault(self.names[row], {})[key] = value
                continue
            for (row, value), before in zip(pairs, old.members[key].of(old_rows[changed]), strict=True):
                if patch := _patch({key: before}, {key: value}):
                    objects.setdefault(self.names[row], {}).update(patch)
        return {**_patch(old.rest, self.rest), **({"objects": objects} if objects else {})}


def _patch(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    patch: dict[str, Any] = {key: None for key in old if key not in new}
    for key, value in new.items():
        before = old.get(key)
        if value != before:
            patch[key] = _patch(before, value) if isinstance(before, dict) and isinstance(value, dict) else value
    return patch
