"""``fleet/map``: a level's occupancy map. Open-RMF has ``/map`` for its building."""

from array import array

from nav_msgs.msg import OccupancyGrid

from pybullet_fleet_core import Event, FleetError
from pybullet_fleet_core.maps import OccupancyMap

from ..context import Context
from ..logs import sendable
from ..outlets import LatchedOutlet
from .base import Bridge

_RATE = 2.0


class OccupancyBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = LatchedOutlet(context.node, OccupancyGrid, "fleet/map")
        self._scenery: set[str] | None = None
        """The names of the static objects, from the first map on."""
        self._changes = 0
        self._made_for: object = None
        self._message: OccupancyGrid | None = None
        context.sim.on_event("spawned", self._on_change)
        context.sim.on_event("removed", self._on_change)
        context.sim.on_event("restored", self._on_change)

    def _is_scenery(self, name: str) -> bool:
        return name in self.context.sim and self.context.sim[name].collision_mode == "static"

    def _on_change(self, event: Event) -> None:
        # Totes and robots come and go all the time, and each new map makes Nav2 reset its costmap.
        if self._scenery is not None and (
            event.kind == "restored" or any(name in self._scenery or self._is_scenery(name) for name in event.names)
        ):
            self._changes += 1

    def update(self, now: float) -> None:
        given = self.context.parameters
        version = self._changes, given.map_level, given.map_resolution, given.map_min_height, given.map_max_height
        if not self._outlet.due(now, _RATE, version):
            return
        if version != self._made_for:
            self._made_for, self._message = version, self._make()
        if self._message is None:
            self._outlet.joined = False
        else:
            self._outlet.publish(self._message)

    def _make(self) -> OccupancyGrid | None:
        sim, given = self.context.sim, self.context.parameters
        self._scenery = {each.name for each in sim.objects if each.collision_mode == "static"}
        heights = given.map_min_height, given.map_max_height
        try:
            made = OccupancyMap.of(sim, given.map_level or None, resolution=given.map_resolution, heights=heights)
        except FleetError as error:
            self.context.node.get_logger().error(sendable(f"There is no new map for fleet/map. {error}"))
            return None
        message = OccupancyGrid(data=array("b", made.cells.tobytes()))
        info, corner = message.info, message.info.origin.position
        message.header.frame_id = given.world_frame
        message.header.stamp = info.map_load_time = self.context.clock.stamp
        info.resolution, (info.height, info.width) = made.resolution, made.cells.shape
        corner.x, corner.y, corner.z = made.origin
        return message
