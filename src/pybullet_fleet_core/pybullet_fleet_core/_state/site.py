"""The state of Open-RMF's equipment, as plain records. Snapshots store them by field name, so none may be renamed."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .._models.equipment import Charger, DoorPlan, LiftPlan
from ..geometry import Floats


class Waypoint(NamedTuple):
    """A point of a path request. A slotcar reports the ones that it has yet to reach as they were given.

    Attributes:
        yaw: The heading to end with. Only that of a path's last waypoint counts.
        speed_limit: For the leg into this waypoint, in m/s, if it is above 0 and `obey_speed_limit` is set.
        index: What a checkpoint pause is compared with.
        level: Only kept, as is `time_ns`: a slotcar stays on its level and never waits for a time.
    """

    x: float
    y: float
    yaw: float = 0.0
    speed_limit: float = 0.0
    obey_speed_limit: bool = True
    index: int = 0  # type: ignore[assignment]
    level: str = ""
    time_ns: int = 0


class SlotcarMode(IntEnum):
    """What a slotcar reports, with the numbers of ``rmf_fleet_msgs/RobotMode``."""

    IDLE = 0
    CHARGING = 1
    MOVING = 2
    PAUSED = 3
    WAITING = 4
    DOCKING = 7
    ADAPTER_ERROR = 8


class DoorState(IntEnum):
    """With the numbers of ``rmf_door_msgs/DoorMode``. A door that stands half open is MOVING."""

    CLOSED = 0
    MOVING = 1
    OPEN = 2


class LiftMotion(IntEnum):
    """With the numbers of ``rmf_lift_msgs/LiftState``."""

    STOPPED = 0
    UP = 1
    DOWN = 2


class LiftState(NamedTuple):
    """What a lift reports.

    Attributes:
        floor: The nearest one, so it changes on the way.
        destination: That of the request being served, and otherwise `floor`.
        doors: OPEN or CLOSED if all the doors of `floor` are.
        motion: UP or DOWN from the moment a request points elsewhere, even while the doors are closing.
        session: That of the last accepted request. Empty after the end of a session.
    """

    floor: str
    destination: str
    doors: DoorState
    motion: LiftMotion
    session: str
    offline: bool


@dataclass(slots=True)
class Orders:
    """What one slotcar has been told."""

    task_id: str = ""
    path: list[Waypoint] = field(default_factory=list)
    """The waypoints that it has not reached."""
    goal: Waypoint | None = None
    """The last waypoint, which outlasts `path` for the final turn."""
    unfinished: bool = False
    """From the acceptance of a request to the end of its final turn."""
    refused: bool = False
    """Whether the last request failed the start check."""
    paused: bool = False
    checkpoint: int | None = None
    at_checkpoint: bool = False
    pause_id: int = 0
    docking: bool = False


@dataclass(slots=True)
class DoorRecord:
    row: int
    plan: DoorPlan
    speeds: list[float]
    """Of each leaf's joint."""
    wants_open: bool = False
    jammed: bool = False
    obstructed: bool = False
    """Whether something kept it from closing in the last step."""
    announced: DoorState = DoorState.CLOSED


@dataclass(slots=True)
class LiftRecord:
    plan: LiftPlan
    destination: str
    """With `kind` and `session`, this is the last accepted request."""
    kind: str = "end_session"
    session: str = ""
    doors_open: bool = False
    serving: bool = True
    """Until the cabin is at the destination and the doors have followed."""
    sealed: bool = False
    """From when the doors have closed for a trip until its end. Nothing gets in or out."""
    speed: float = 0.0
    offline: bool = False
    announced: LiftState | None = None


@dataclass(slots=True)
class WorkcellRecord:
    kind: str
    outcomes: dict[str, bool] = field(default_factory=dict)
    """By request id, the oldest first."""
    item: int = -1
    """The row of what an ingestor holds, until the tick `due`."""
    due: int = 0


@dataclass(slots=True)
class SiteState:
    """Whatever is keyed by a number is keyed by a row. The sets name what needs a look in the next step."""

    levels: dict[str, float] = field(default_factory=dict)
    chargers: dict[str, Charger] = field(default_factory=dict)
    orders: dict[int, Orders] = field(default_factory=dict)
    doors: dict[str, DoorRecord] = field(default_factory=dict)
    lifts: dict[int, LiftRecord] = field(default_factory=dict)
    workcells: dict[int, WorkcellRecord] = field(default_factory=dict)
    readonly: set[int] = field(default_factory=set)
    homes: dict[int, tuple[float, ...]] = field(default_factory=dict)
    """The position and quaternion to which an ingestor sends an item back."""
    last_levels: dict[int, str] = field(default_factory=dict)
    """Where a slotcar was before a lift or a teleport moved it."""

    working_doors: set[str] = field(default_factory=set)
    working_lifts: set[int] = field(default_factory=set)
    holding: set[int] = field(default_factory=set)
    """The ingestors that hold an item."""
    unplanned: set[int] = field(default_factory=set)
    """The slotcars whose leg has to be checked for doors and shafts."""
    overridden: set[int] = field(default_factory=set)
    """The slotcars whose path waits for the end of some other command."""

    gates: Any = field(default=None, init=False)
    """Where the doors and shafts are, once that has been worked out."""

    @property
    def busy(self) -> bool:
        return bool(self.working_doors or self.working_lifts or self.unplanned or self.overridden)

    def fixture_rows(self) -> set[int]:
        """Of all doors and lifts, also those whose joints the user has taken over."""
        return {*self.lifts, *(door.row for door in self.doors.values())}

    def charger_positions(self) -> dict[str, tuple[float, float, float]]:
        """Of the chargers whose height is known."""
        heights = ((name, each, self.levels.get(each.level, each.z)) for name, each in self.chargers.items())
        return {name: (each.x, each.y, z) for name, each, z in heights if z is not None}

    def charger_points(self) -> Floats:
        """Shape (n, 3), sorted by x."""
        return np.array(sorted(self.charger_positions().values()), dtype=np.float64).reshape(-1, 3)
