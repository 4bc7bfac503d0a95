"""Which slotcars, doors, lifts, workcells and read-only robots there are."""

from dataclasses import dataclass

from pybullet_fleet_core import Event, Simulation
from pybullet_fleet_core.site import Door, Lift, ReadOnlyRobot, Slotcar, Workcell


@dataclass(frozen=True, eq=False)
class Things:
    """The site at one time, by name. A spawn, a removal or a restore gives a new object, so `is` tells a change."""

    slotcars: dict[str, Slotcar]
    doors: dict[str, Door]
    lifts: dict[str, Lift]
    dispensers: dict[str, Workcell]
    ingestors: dict[str, Workcell]
    readonly_robots: dict[str, ReadOnlyRobot]


class Inventory:
    """Follows the simulation, whose own lists are built anew on each call."""

    def __init__(self, sim: Simulation) -> None:
        self._site = sim.site
        self._things: Things | None = None
        sim.on_event("spawned", self._on_change)
        sim.on_event("removed", self._on_change)
        sim.on_event("restored", self._on_change)

    def _on_change(self, event: Event) -> None:
        self._things = None

    @property
    def things(self) -> Things:
        if self._things is None:
            site = self._site
            self._things = Things(
                site.slotcars, site.doors, site.lifts, site.dispensers, site.ingestors, site.readonly_robots
            )
        return self._things
