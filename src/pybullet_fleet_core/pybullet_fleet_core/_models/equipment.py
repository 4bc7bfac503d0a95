"""What Open-RMF's plugins say about robots, doors, lifts and chargers. The defaults are Open-RMF's.

Snapshots store these records field by field. A new field therefore needs a default, and none may be renamed.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class SlotcarSettings:
    """What a slotcar has besides its drive, under the plugin's own names. Units are SI, but the capacity is in Ah."""

    max_drive_acceleration: float = 0.1
    max_turn_acceleration: float = math.pi
    stop_distance: float = 1.0
    stop_radius: float = 1.0
    nominal_voltage: float = 12.0
    nominal_capacity: float = 24.0
    charging_current: float = 2.0
    mass: float = 20.0
    inertia: float = 10.0
    friction_coefficient: float = 0.3
    nominal_power: float = 10.0


POSITIVE_SETTINGS = ("max_drive_acceleration", "max_turn_acceleration", "nominal_voltage", "nominal_capacity")
"""The other settings of a slotcar may be zero."""


@dataclass(frozen=True)
class ReadOnlySettings:
    """How a read-only robot is reported to Open-RMF.

    Attributes:
        level: The level that it always reports.
        graph_index: Which of that level's navigation graphs its path is predicted on.
        spawn_waypoint: The vertex at which the prediction starts.
        look_ahead: How many vertices are predicted.
        update_rate: States per second.
        waypoint_threshold: It is at a vertex within this many metres.
        merge_lane: Whether the predicted path first leads back to the lane.
        lane_threshold: How far from the lane, in metres, it must be for that.
    """

    level: str = "L1"
    graph_index: int = 1
    spawn_waypoint: str = "caddy"
    look_ahead: int = 1
    update_rate: float = 2.0
    waypoint_threshold: float = 2.0
    merge_lane: bool = False
    lane_threshold: float = 0.2


@dataclass(frozen=True)
class Travel:
    """How a door's leaf or a lift's cabin moves, in metres or radians."""

    speed: float = 0.2
    accel: float = 0.08
    brake: float = 0.2
    """The most that it decelerates, when it has to."""
    tolerance: float = 0.01
    """Within this of an end, it counts as there."""


@dataclass(frozen=True)
class Leaf:
    joint: int
    """An index into the model's movable joints."""
    closed: float
    open: float


@dataclass(frozen=True)
class DoorPlan:
    name: str
    """Its model's name in the world. A door inside another model has that model's name and ``::`` before its own."""
    leaves: tuple[Leaf, ...]
    travel: Travel
    commandable: bool


@dataclass(frozen=True)
class Floor:
    name: str
    elevation: float
    doors: tuple[str, ...] = ()
    """The cabin and shaft doors that open here."""


@dataclass(frozen=True)
class LiftPlan:
    joint: int
    """The cabin's, as an index into the model's movable joints."""
    floors: tuple[Floor, ...]
    travel: Travel
    initial_floor: str


@dataclass(frozen=True)
class Charger:
    x: float
    y: float
    level: str = ""
    z: float | None = None
    """Where no level is named. A level's elevation may become known only later."""
