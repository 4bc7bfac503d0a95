"""The `Site` class."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._models import fixtures
from .._models.description import Link, Model, Placement
from .._models.equipment import POSITIVE_SETTINGS, Charger, ReadOnlySettings, SlotcarSettings, Travel
from .._models.plugins import DRIVE_PARAMETERS, SLOTCAR_DRIVE
from .._state.table import FARTHEST
from ..errors import DuplicateNameError, InvalidValueError, UnknownNameError
from ..geometry import Pose
from . import checks, spawning
from .conveyors import Conveyor, add_conveyor
from .engine import Engine
from .equipment import Door, Lift, ReadOnlyRobot, Workcell
from .journal import command
from .slotcar import Slotcar

# The motion that Open-RMF's generator gives each.
_SWINGING, _SLIDING, _CABIN = Travel(0.5, 0.15, 0.3, 0.01), Travel(0.2, 0.08, 0.2, 0.001), Travel(2.0, 1.0, 1.2, 0.001)
_READONLY = ReadOnlySettings()


class Site:
    """A simulation's levels, chargers, slotcars, doors, lifts, workcells and conveyors: `Simulation.site`.

    Worlds bring their own. Each dict is a new one, by name. To remove something, remove its ``body``.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def levels(self) -> dict[str, float]:
        """The elevation of each."""
        return dict(self._engine.state.site.levels)

    @property
    def chargers(self) -> dict[str, tuple[float, float, float]]:
        """The position of each. One on a level whose elevation is not known yet is left out, and does not charge."""
        return self._engine.state.site.charger_positions()

    @property
    def slotcars(self) -> dict[str, Slotcar]:
        """Every robot whose model has the slotcar plugin."""
        state = self._engine.state
        rows = np.flatnonzero(state.table.battery[:, 0]).tolist()
        return {state.names[row]: Slotcar(self._engine, row) for row in rows}

    @property
    def doors(self) -> dict[str, Door]:
        """Those that take commands. For the others, see `Lift.doors`."""
        doors = self._engine.state.site.doors.items()
        return {name: Door(self._engine, door.row, name) for name, door in doors if door.plan.commandable}

    @property
    def lifts(self) -> dict[str, Lift]:
        state = self._engine.state
        return {state.names[row]: Lift(self._engine, row) for row in state.site.lifts}

    @property
    def dispensers(self) -> dict[str, Workcell]:
        return self._workcells("dispenser")

    @property
    def ingestors(self) -> dict[str, Workcell]:
        return self._workcells("ingestor")

    def _workcells(self, kind: str) -> dict[str, Workcell]:
        state = self._engine.state
        rows = [row for row, cell in state.site.workcells.items() if cell.kind == kind]
        return {state.names[row]: Workcell(self._engine, row) for row in rows}

    @property
    def conveyors(self) -> dict[str, Conveyor]:
        state = self._engine.state
        return {state.names[row]: Conveyor(self._engine, row) for row in state.handling.belts}

    @property
    def readonly_robots(self) -> dict[str, ReadOnlyRobot]:
        state = self._engine.state
        return {state.names[row]: ReadOnlyRobot(self._engine, row) for row in sorted(state.site.readonly)}

    @command()
    def add_level(self, name: str, elevation: float) -> None:
        """Add a level, or move one. Of two at one elevation, robots report the one that was given last."""
        level = checks.label("name", name), checks.number("elevation", elevation, -FARTHEST)
        spawning.add_to_site(self._engine.state, levels=[level])

    @command()
    def add_charger(self, name: str, position: ArrayLike) -> None:
        """Slotcars charge while they stand within 0.3 m of x and y of `position`, and within 0.5 m of its z."""
        x, y, z = checks.array("position", position, (3,)).tolist()
        if checks.label("name", name) in self._engine.state.site.chargers:
            raise DuplicateNameError(f"There is a charger called {name!r} already.")
        spawning.add_to_site(self._engine.state, chargers=[(str(name), Charger(x, y, z=z))])

    @command()
    def add_slotcar(
        self,
        name: str,
        model: checks.PathLike,
        pose: Pose,
        *,
        resource_paths: Iterable[checks.PathLike] = (),
        **parameters: float,
    ) -> Slotcar:
        """Spawn any model as a slotcar.

        Args:
            model: As for `Simulation.spawn`.
            parameters: Those of the slotcar plugin, such as ``nominal_drive_speed``, ``reversible``, ``stop_radius``
                or ``nominal_capacity``. The others keep the model's values, or else the plugin's defaults.
        """
        found = self._find(model, resource_paths)
        drive, settings = found.drive or SLOTCAR_DRIVE, found.slotcar or SlotcarSettings()
        known = [*DRIVE_PARAMETERS, "reversible", *dataclasses.asdict(settings)]
        for key, given in parameters.items():
            if key not in known:
                raise UnknownNameError.among("slotcar parameter", key, known)
            low = checks.SMALLEST if key in (*DRIVE_PARAMETERS, *POSITIVE_SETTINGS) else 0
            value: Any = checks.flag(key, given) if key == "reversible" else checks.number(key, given, low)
            if hasattr(settings, key):
                settings = dataclasses.replace(settings, **{key: value})
            else:
                drive = dataclasses.replace(drive, **{DRIVE_PARAMETERS.get(key, "auto_reverse"): value})
        slotcar = dataclasses.replace(found, drive=drive, slotcar=settings)
        return Slotcar(self._engine, self._add(Placement(name, slotcar, pose)))

    @command()
    def add_readonly_robot(
        self,
        name: str,
        model: checks.PathLike,
        pose: Pose,
        settings: ReadOnlySettings | None = None,
        *,
        resource_paths: Iterable[checks.PathLike] = (),
    ) -> ReadOnlyRobot:
        """Spawn any model as a read-only robot. `settings` default to the model's own, or else to the plugin's."""
        found = self._find(model, resource_paths)
        settings = found.readonly or _READONLY if settings is None else _checked_settings(settings)
        readonly = dataclasses.replace(found, drive=None, slotcar=None, readonly=settings)
        return ReadOnlyRobot(self._engine, self._add(Placement(name, readonly, pose)))

    @command()
    def add_door(
        self,
        name: str,
        pose: Pose,
        kind: Literal["swing", "double_swing", "sliding", "double_sliding"] = "sliding",
        *,
        width: float = 1.0,
        height: float = 2.2,
        max_speed: float | None = None,
        max_accel: float | None = None,
    ) -> Door:
        """Add a closed door.

        Args:
            pose: The middle of the threshold. The doorway runs along its x axis, and hinged leaves open toward +y.
            max_speed: Of a leaf. By default 0.5 rad/s or 0.2 m/s.
            max_accel: By default 0.15 rad/s² or 0.08 m/s².
        """
        size = checks.number("width", width, 0.1), checks.number("height", height, 0.1)
        hinged = checks.choice("kind", kind, fixtures.DOOR_KINDS).endswith("swing")
        travel = _travel(_SWINGING if hinged else _SLIDING, max_speed, max_accel)
        door = fixtures.make_door(checks.label("name", name), pose, kind, size, travel, True)
        return Door(self._engine, self._add(door))

    @command()
    def add_lift(
        self,
        name: str,
        pose: Pose,
        floors: Mapping[str, float],
        *,
        size: ArrayLike = (2.7, 2.7, 2.5),
        door_width: float | None = 1.7,
        max_speed: float | None = None,
        max_accel: float | None = None,
    ) -> Lift:
        """Add a lift that stands at the first of `floors`, and a shaft door ``<name>_<floor>_door`` for each.

        Args:
            pose: The middle of the shaft; its height is not used. The doors are on the side toward -y.
            floors: The elevation of each. Those that are not levels yet become levels.
            size: Of the cabin, along x, y and z.
            door_width: None leaves that side open, with no doors.
            max_speed: Of the cabin. By default 2 m/s.
            max_accel: By default 1 m/s².
        """
        if not isinstance(floors, Mapping) or not floors:
            raise InvalidValueError(f"floors must be a dict from name to elevation, got {checks.brief(floors)}.")
        served = {
            checks.label("A floor's name", floor): checks.number(f"floors[{floor!r}]", elevation, -FARTHEST)
            for floor, elevation in floors.items()
        }
        x, y, z = (checks.number("size", extent, 0.2) for extent in checks.array("size", size, (3,)).tolist())
        opening = None if door_width is None else checks.number("door_width", door_width, 0.1, x)
        (pose,), travel = checks.pose_list("pose", [pose]), _travel(_CABIN, max_speed, max_accel)
        placements = fixtures.make_lift(checks.label("name", name), pose, served, (x, y, z), opening, travel)
        state = self._engine.state
        lift = Lift(self._engine, self._add(*placements))
        spawning.add_to_site(state, levels=[level for level in served.items() if level[0] not in state.site.levels])
        return lift

    @command()
    def add_conveyor(
        self,
        name: str,
        start: ArrayLike,
        end: ArrayLike,
        *,
        width: float = 0.5,
        speed: float = 0.5,
        feeds: Conveyor | str | None = None,
    ) -> Conveyor:
        """Add a straight belt on a static slab that is 0.1 m thick.

        Args:
            start: The middle of the edge of the belt's surface where items enter. `end` is the same where they leave.
            speed: In m/s.
            feeds: The conveyor that it hands its items to, which starts within 1 m of `end`.
        """
        return add_conveyor(self._engine, name, start, end, width, speed, feeds)

    @command()
    def add_dispenser(self, name: str, pose: Pose) -> Workcell:
        """It holds the loose object, one that is neither static nor a robot, whose origin is within 5 cm of `pose`."""
        return self._add_workcell(name, pose, "dispenser")

    @command()
    def add_ingestor(self, name: str, pose: Pose) -> Workcell:
        """After 5 s it sends an item back to where that is now, or is first dispensed from. Any other it removes."""
        return self._add_workcell(name, pose, "ingestor")

    def _add_workcell(self, name: str, pose: Pose, kind: Literal["dispenser", "ingestor"]) -> Workcell:
        placement = Placement(name, Model(kind, (Link("link"),)), pose, static=True, device=kind)
        return Workcell(self._engine, self._add(placement))

    def _find(self, model: checks.PathLike, resource_paths: Iterable[checks.PathLike]) -> Model:
        return spawning.given_model(self._engine, model, checks.paths("resource_paths", resource_paths), True)

    def _add(self, *placements: Placement) -> int:
        checks.pose_list("pose", [placements[0].pose])
        return int(spawning.add_placements(self._engine, placements)[0])


def _travel(default: Travel, speed: float | None, accel: float | None) -> Travel:
    speed = default.speed if speed is None else checks.number("max_speed", speed)
    if accel is None:
        return dataclasses.replace(default, speed=speed)
    accel = checks.number("max_accel", accel)
    return Travel(speed, accel, accel, default.tolerance)


def _checked_settings(settings: ReadOnlySettings) -> ReadOnlySettings:
    if not isinstance(settings, ReadOnlySettings):
        raise InvalidValueError(f"settings must be ReadOnlySettings, got {checks.brief(settings)}.")
    return ReadOnlySettings(
        checks.label("level", settings.level),
        checks.whole("graph_index", settings.graph_index, 0),
        checks.label("spawn_waypoint", settings.spawn_waypoint),
        checks.whole("look_ahead", settings.look_ahead, 0),
        checks.number("update_rate", settings.update_rate),
        checks.number("waypoint_threshold", settings.waypoint_threshold, 0),
        checks.flag("merge_lane", settings.merge_lane),
        checks.number("lane_threshold", settings.lane_threshold, 0),
    )
