"""Batch calls on many objects."""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._state.table import Ints
from .._systems import removal
from ..errors import DuplicateNameError, InvalidValueError, UnknownNameError
from ..geometry import Floats
from . import checks, commands, lidars
from .actions import A, add_actions
from .engine import Engine
from .handles import SimObject, handles
from .journal import command


def lookup(engine: Engine, item: SimObject | str) -> SimObject:
    """The handle of a name, or the given handle if it belongs to this simulation."""
    if isinstance(item, SimObject):
        if item._engine is not engine:
            raise InvalidValueError(f"{item.name!r} belongs to another simulation.")
        return item
    if not isinstance(item, str):
        hint = " Pass its body." if isinstance(getattr(item, "body", None), SimObject) else ""
        raise InvalidValueError(f"Expected an object or its name, got {checks.brief(item)}.{hint}")
    if item not in engine.state.rows:
        raise UnknownNameError.among("object", item, engine.state.rows)
    return handles(engine, np.array([engine.state.rows[item]]))[0]


class Group:
    """A fixed list of objects that are read and commanded with one array operation. Make one with `Simulation.group`.

    Arrays are copies with a row for each member. A command applies to all members or, if it raises, to none. Once a
    member is removed, every call raises `RemovedObjectError`.
    """

    def __init__(self, engine: Engine, members: Iterable[SimObject | str]) -> None:
        self._engine = engine
        self._members = [lookup(engine, member) for member in checks.listed("objects", members)]
        self._slots = np.array([member._slot for member in self._members], dtype=np.int64)
        self._joint_slots: Ints | None = None
        self._verify()
        if len(np.unique(self._slots)) < len(self._slots):
            raise DuplicateNameError(f"{Counter(self.names).most_common(1)[0][0]!r} is given twice.")

    def _verify(self) -> None:
        for member in self._members:
            member._row  # noqa: B018 (raises for a removed member)
        self._verified = weakref.ref(self._engine.state), self._engine.state.roster_version
        self._generations = self._engine.state.table.generation[self._slots]
        self._joint_slots = None

    @property
    def _rows(self) -> Ints:
        (verified, version), state = self._verified, self._engine.state
        if verified() is not state:
            self._verify()
        elif version != state.roster_version:
            # Within one state only a removal ends a handle, and that changes its row's generation.
            if (state.table.generation[self._slots] != self._generations).any():
                self._verify()
            self._verified, self._joint_slots = (verified, state.roster_version), None
        return self._slots

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[SimObject]:
        return iter(self._members)

    @property
    def names(self) -> list[str]:
        return [member.name for member in self._members]

    @property
    def positions(self) -> Floats:
        """Shape (n, 3), in the world frame."""
        return self._engine.state.table.position.take(self._rows, axis=0)

    @property
    def orientations(self) -> Floats:
        """Shape (n, 4): quaternions as x, y, z, w."""
        return self._engine.state.table.orientation.take(self._rows, axis=0)

    @property
    def velocities(self) -> Floats:
        """Shape (n, 4): x, y and z in the world frame, and the yaw rate."""
        table, rows = self._engine.state.table, self._rows
        return np.column_stack([table.velocity[rows], table.yaw_rate[rows]])

    @property
    def joint_positions(self) -> Floats:
        """The members' movable joints one after another, each member's in the order of its own `joint_positions`."""
        joints, rows = self._engine.state.joints, self._rows
        if self._joint_slots is None:
            self._joint_slots = joints.indices(rows)
        return joints.data[:, 0].take(self._joint_slots)

    def scan(self, name: str | None = None) -> Floats:
        """`SimObject.scan` for all, shape (n, beams). Their lidars must have the same number of beams."""
        return lidars.scan(self._engine, self._rows, name)

    @command()
    def set_poses(self, poses: checks.Poses) -> None:
        """Teleport the members to a list of poses, or to the rows of an array: x, y, z and optionally a quaternion."""
        commands.set_poses(self._engine, self._rows, poses)

    @command()
    def set_velocities(self, twists: ArrayLike, *, timeout: float | None = 0.5) -> None:
        """`Agent.set_velocity` for all, from shape (n, 4): x, y and z in each robot's frame, and the yaw rate."""
        commands.set_velocities(self._engine.state, self._rows, twists, timeout)

    @command()
    def add_actions(self, actions: Iterable[A], *, preempt: bool = False) -> list[A]:
        """`Agent.add_action` for all, with one action for each member."""
        return add_actions(self._engine, self._rows, actions, preempt)

    @command()
    def stop(self) -> None:
        """`Agent.stop` for all."""
        commands.stop(self._engine.state, self._rows)

    @command()
    def remove(self) -> None:
        """`SimObject.remove` for all."""
        removal.remove(self._engine.backend.scene, self._rows)

    def _component(self, name: str) -> NDArray[Any]:
        components = self._engine.state.components
        if checks.label("A component's name", name) not in components:
            raise UnknownNameError.among("component", name, components)
        return components[name]

    def get(self, component: str) -> NDArray[Any]:
        """The members' values of a component that was made with `Simulation.add_component`."""
        return self._component(component)[self._rows]

    @command()
    def set(self, component: str, values: ArrayLike) -> None:
        """Write such a component: one value for all members, or one for each."""
        column, rows = self._component(component), self._rows
        column[rows] = checks.component_values(component, values, column.dtype, (len(rows), *column.shape[1:]))
