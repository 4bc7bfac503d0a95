"""Handles on doors, lifts, workcells and read-only robots."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, TypeVar

import numpy as np

from .._models.equipment import ReadOnlySettings
from .._state.site import DoorRecord, DoorState, LiftRecord, LiftState, WorkcellRecord
from .._systems import site
from .._systems.site import doors, lifts, readings, workcells
from ..errors import RemovedObjectError, UnknownNameError, UnsupportedError
from . import checks, commands
from .engine import Engine
from .group import lookup
from .handles import SimObject, handles
from .journal import command

K = TypeVar("K")
T = TypeVar("T")


class Equipment:
    """A role that an object plays. Like the object's own handle it owns no data, and raises once that is removed."""

    __slots__ = ("_body", "_engine", "_name")

    def __init__(self, engine: Engine, row: int, name: str | None = None) -> None:
        self._engine, self._body = engine, handles(engine, np.array([row]))[0]
        self._name = name or self._body.name

    @property
    def name(self) -> str:
        return self._name

    @property
    def body(self) -> SimObject:
        """The object itself, for its pose, shapes and joints."""
        return self._body

    def _find(self, records: Mapping[K, T], key: K) -> T:
        self._body._row  # noqa: B018 (raises for a removed object)
        if key not in records:
            raise self._stripped()
        return records[key]

    def _stripped(self) -> RemovedObjectError:
        return RemovedObjectError(f"{self._name!r} is a plain object in the snapshot that was restored.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and (self._name, self._body) == (other._name, other._body)

    def __hash__(self) -> int:
        return hash((self._name, self._body))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}{'' if self._body.exists else ', removed'}>"


class Door(Equipment):
    """A door with one leaf or two. The latest command wins, even on the way, and a repeat changes nothing."""

    __slots__ = ()

    @property
    def _record(self) -> DoorRecord:
        return self._find(self._engine.state.site.doors, self._name)

    @command()
    def open(self) -> None:
        self._wish(True)

    @command()
    def close(self) -> None:
        """It waits for what is in its way, and opens again for what enters the doorway."""
        self._wish(False)

    def _wish(self, wants_open: bool) -> None:
        if not self._record.plan.commandable:
            raise UnsupportedError(f"The door {self._name!r} is worked by its lift, and takes no commands.")
        doors.wish(self._engine.backend.scene, self._name, wants_open)

    @property
    def state(self) -> DoorState:
        return readings.door_state(self._engine.state, self._record)

    @property
    def jammed(self) -> bool:
        """A fault that can be set: the leaves stand where they are. Once it is cleared, the last command holds."""
        return self._record.jammed

    @jammed.setter
    @command()
    def jammed(self, jammed: bool) -> None:
        self._record.jammed = checks.flag("jammed", jammed)
        self._engine.state.site.working_doors.add(self._name)
        site.wake_lifts(self._engine.state, self._name)


class Lift(Equipment):
    """A lift with its cabin and shaft doors. It carries all whose origin is in the cabin when it leaves."""

    __slots__ = ()

    @property
    def _record(self) -> LiftRecord:
        return self._find(self._engine.state.site.lifts, self._body._slot)

    @command()
    def request(
        self,
        floor: str,
        session: str = "",
        *,
        kind: Literal["agv", "human", "end_session"] = "agv",
        doors_open: bool = True,
    ) -> bool:
        """Send the cabin to `floor`, and open or close its doors there. Returns whether the request was accepted.

        As in Open-RMF, it is dropped while another is being served, and if `floor`, `kind` and `session` are those of
        the last accepted one. So to close the doors again, end the session. A request whose doors cannot close,
        because something is in them, gives way to the next. An offline lift drops all requests.
        """
        if checks.text("floor", floor) not in self.floors:
            raise UnknownNameError.among(f"floor of the lift {self._name!r}", floor, self.floors)
        wanted = checks.choice("kind", kind, ("agv", "human", "end_session")), checks.text("session", session)
        doors_open = checks.flag("doors_open", doors_open)
        return lifts.request(self._engine.backend.scene, self._body._slot, str(floor), *wanted, doors_open)

    @property
    def state(self) -> LiftState:
        self._record  # noqa: B018 (raises for a removed lift)
        return lifts.report(self._engine.state, self._body._slot)

    @property
    def floors(self) -> dict[str, float]:
        """The elevation of each floor that it serves."""
        return {floor.name: floor.elevation for floor in self._record.plan.floors}

    @property
    def elevation(self) -> float:
        """That of the cabin."""
        self._record  # noqa: B018 (raises for a removed lift)
        return readings.cabin_height(self._engine.state, self._body._slot)

    @property
    def doors(self) -> dict[str, Door]:
        """Its cabin doors, whose names begin with its own and ``::``, and its shaft doors. They can only be jammed."""
        records = self._engine.state.site.doors
        names = [name for floor in self._record.plan.floors for name in floor.doors if name in records]
        return {name: Door(self._engine, records[name].row, name) for name in names}

    @property
    def offline(self) -> bool:
        """A fault that can be set: the cabin brakes and stands, even between floors. Afterwards it goes on."""
        return self._record.offline

    @offline.setter
    @command()
    def offline(self, offline: bool) -> None:
        self._record.offline = checks.flag("offline", offline)
        state = self._engine.state
        state.site.working_lifts.add(self._body._slot)
        lifts.announce(state, self._body._slot)


class Workcell(Equipment):
    """A dispenser, which puts the item that lies in it on a robot, or an ingestor, which takes an item off one."""

    __slots__ = ()

    @property
    def _record(self) -> WorkcellRecord:
        return self._find(self._engine.state.site.workcells, self._body._slot)

    @command()
    def request(self, request_id: str, robots: Iterable[SimObject | str]) -> bool | None:
        """Serve the nearest of `robots` at once, however far it is. Names that no robot has are skipped.

        Returns whether an item was handed over. A `request_id` that was served before gives the same answer and does
        nothing. While an ingestor holds an item, for 5 s, it ignores all requests and returns None.
        """
        self._record  # noqa: B018 (raises for a removed workcell)
        state, request_id = self._engine.state, checks.text("request_id", request_id)
        known = [item for item in checks.listed("robots", robots) if not isinstance(item, str) or item in state.rows]
        rows = np.array([lookup(self._engine, item)._row for item in known], dtype=np.int64)
        return workcells.request(self._engine.backend.scene, self._body._slot, request_id, rows)

    def outcome(self, request_id: str) -> bool | None:
        """The answer to one of the last 1,000 requests, or None for any other."""
        return self._record.outcomes.get(checks.text("request_id", request_id))

    @property
    def item(self) -> SimObject | None:
        """What it holds: for a dispenser, the loose object whose origin is within 5 cm of its own on each axis."""
        self._record  # noqa: B018 (raises for a removed workcell)
        row = workcells.item_of(self._engine.state, self._body._slot)
        return handles(self._engine, np.array([row]))[0] if row >= 0 else None


class ReadOnlyRobot(Equipment):
    """A vehicle that Open-RMF watches but does not command. It is not among `Simulation.robots`."""

    __slots__ = ()

    @property
    def settings(self) -> ReadOnlySettings:
        state = self._engine.state
        settings = state.model_of(self._body._row).readonly
        if settings is None:
            raise self._stripped()
        return settings

    @command()
    def set_velocity(self, forward: float, angular: float, *, timeout: float | None = 0.5) -> None:
        """As `Agent.set_velocity`, in m/s and rad/s. It has a differential drive, and the protective stop."""
        self.settings  # noqa: B018 (raises for a removed robot)
        twist = [checks.array("forward", forward, ()), 0.0, 0.0, checks.array("angular", angular, ())]
        commands.drive_at(self._engine.state, self._body._rows, [twist], timeout)
