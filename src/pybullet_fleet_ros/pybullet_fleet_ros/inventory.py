"""Which slotcars, doors, lifts, workcells and read-only robots there are."""

from functools import cached_property

from pybullet_fleet_core import Event, Simulation
from pybullet_fleet_core.site import Site, Slotcar


class Things:
    """The site at one time, by name. A spawn, a removal or a restore gives a new object, so `is` tells a change."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.doors, self.lifts, self.readonly_robots = site.doors, site.lifts, site.readonly_robots
        self.dispensers, self.ingestors = site.dispensers, site.ingestors
        self.has_devices = any((self.doors, self.lifts, self.dispensers, self.ingestors, self.readonly_robots))
        """Whether there is anything but slotcars. The built-in robots are those too, with or without Open-RMF."""

    @cached_property
    def slotcars(self) -> dict[str, Slotcar]:
        """Listed on first use, as a fleet of thousands that nobody asks about should not slow each spawn."""
        return self._site.slotcars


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
            self._things = Things(self._site)
        return self._things
