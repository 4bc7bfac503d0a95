"""Equipment: conveyors, slotcars, doors, lifts, workcells and read-only robots. `Simulation.site` is the way in."""

from ._facade.conveyors import Conveyor
from ._facade.equipment import Door, Lift, ReadOnlyRobot, Workcell
from ._facade.site import Site
from ._facade.slotcar import Slotcar
from ._models.equipment import ReadOnlySettings
from ._state.site import DoorState, LiftMotion, LiftState, SlotcarMode, Waypoint

__all__ = [
    "Conveyor",
    "Door",
    "DoorState",
    "Lift",
    "LiftMotion",
    "LiftState",
    "ReadOnlyRobot",
    "ReadOnlySettings",
    "Site",
    "Slotcar",
    "SlotcarMode",
    "Waypoint",
    "Workcell",
]
