"""Switches Open-RMF's topics on when the simulation has something to put on them."""

from importlib.util import find_spec

from pybullet_fleet_core import Event

from ...context import Context
from ...inventory import Things
from ..base import Bridge
from .part import Part
from .rota import Beat

_PACKAGES = [f"rmf_{subject}_msgs" for subject in ("building_map", "dispenser", "door", "fleet", "ingestor", "lift")]


class RmfBridge(Bridge):
    """Stays off in a node that starts with a scenario, which commands the robots, doors and lifts itself.

    So it does in a playback, whose frames do not hold tasks, batteries or the states of doors and lifts.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._missing = [package for package in _PACKAGES if find_spec(package) is None]
        self._off = context.scenario.run is not None or context.playback is not None
        self._beat = Beat(context)
        self._parts: list[Part] = []
        self._things = context.inventory.things
        if not self._off:
            self._follow(self._things, at_start=True)
        self._restored = False
        context.sim.on_event("restored", self._on_restore)

    def _on_restore(self, event: Event) -> None:
        self._restored = True

    def update(self, now: float) -> None:
        if self._off:
            return
        if (things := self.context.inventory.things) is not self._things:
            if self._restored and self._parts and self._things.has_devices and not things.has_devices:
                self.context.node.get_logger().warning(
                    "The snapshot holds no doors, lifts, workcells or read-only robots, so their states have stopped. "
                    "One of format 1 holds neither these nor slotcars."
                )
            self._things, self._restored = things, False
            self._follow(things, at_start=False)
        if self._parts:
            beat = self._beat.read(now)
            for part in self._parts:
                part.update(beat)

    def _follow(self, things: Things, *, at_start: bool) -> None:
        if self._missing:
            if things.has_devices or (at_start and things.slotcars):
                self._off = True
                self.context.node.get_logger().warning(
                    "The world has Open-RMF plugins, but their topics are off, because these packages are not "
                    f"installed: {', '.join(self._missing)}."
                )
            return
        if not self._parts and (things.has_devices or things.slotcars):
            self._parts = _parts(self.context, at_start)
        for part in self._parts:
            part.follow(things)


def _parts(context: Context, at_start: bool) -> list[Part]:
    # These import the message packages.
    from .building_map import BuildingMapPart
    from .doors import DoorsPart
    from .lifts import LiftsPart
    from .readonly import ReadOnlyPart
    from .slotcars import SlotcarsPart
    from .workcells import DISPENSERS, INGESTORS, FleetsPart, WorkcellsPart

    building, fleets = BuildingMapPart(context), FleetsPart(context)
    if at_start:
        building.listen()
    return [
        building,
        fleets,
        SlotcarsPart(context, building),
        ReadOnlyPart(context, building),
        DoorsPart(context),
        LiftsPart(context),
        WorkcellsPart(context, DISPENSERS, fleets),
        WorkcellsPart(context, INGESTORS, fleets),
    ]
