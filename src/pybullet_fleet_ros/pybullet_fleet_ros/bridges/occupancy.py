"""``fleet/map``: a level's occupancy map. Open-RMF has ``/map`` for its building."""

from array import array
from collections.abc import Sequence

from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from pybullet_fleet_core import Event, FleetError, Group
from pybullet_fleet_core.errors import UnknownNameError
from pybullet_fleet_core.maps import OccupancyMap

from ..context import Context
from ..logs import sendable
from ..outlets import LatchedOutlet, Throttle
from .base import Bridge

_RATE = 2.0


def _alike(one: OccupancyGrid, other: OccupancyGrid) -> bool:
    same_grid = all(getattr(one.info, key) == getattr(other.info, key) for key in ("resolution", "width", "origin"))
    return same_grid and bool(one.data == other.data)


class OccupancyBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = LatchedOutlet(context.node, OccupancyGrid, "fleet/map")
        self._scenery: set[str] | None = None
        """The names of the static objects, from the first map on."""
        self._changes = 0
        self._made_for: object = None
        self._message: OccupancyGrid | None = None
        self._sent: OccupancyGrid | None = None
        self._placed: tuple[Group, object] | None = None
        """The static objects and their `_layout`, until an event says that the map is out of date."""
        self._looks = Throttle()
        for kind in ("spawned", "removed", "teleported", "restored"):
            context.sim.on_event(kind, self._on_change)
        context.node.add_on_set_parameters_callback(self._check)

    def _check(self, changes: Sequence[Parameter]) -> SetParametersResult:
        """With an unknown level, the kept message would go on showing another one."""
        levels = self.context.sim.site.levels
        for change in changes:
            if change.name == "map_level" and isinstance(change.value, str) and change.value not in ("", *levels):
                reason = sendable(str(UnknownNameError.among("level", change.value, levels)))
                return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)

    def _layout(self, scenery: Group) -> object:
        """What changes without an event: the levels that Open-RMF adds, and poses in a playback."""
        return self.context.sim.site.levels, scenery.positions.tobytes(), scenery.orientations.tobytes()

    def _is_scenery(self, name: str) -> bool:
        return name in self.context.sim and self.context.sim[name].collision_mode == "static"

    def _on_change(self, event: Event) -> None:
        # Totes and robots come and go all the time, and each new map makes Nav2 reset its costmap.
        if self._scenery is not None and (
            event.kind == "restored" or any(name in self._scenery or self._is_scenery(name) for name in event.names)
        ):
            self._changes, self._placed = self._changes + 1, None

    def update(self, now: float) -> None:
        if self._placed and self._looks.allows(now, _RATE) and self._layout(self._placed[0]) != self._placed[1]:
            self._changes, self._placed = self._changes + 1, None
        given = self.context.parameters
        version = self._changes, given.map_level, given.map_resolution, given.map_min_height, given.map_max_height
        if not self._outlet.due(now, _RATE, version):
            return
        if version != self._made_for:
            self._made_for, self._message = version, self._make()
        if self._message is None:
            self._outlet.joined = False
        elif self._outlet.joined or self._sent is None or not _alike(self._message, self._sent):
            self._sent = self._message
            self._outlet.publish(self._message)

    def _make(self) -> OccupancyGrid | None:
        sim, given = self.context.sim, self.context.parameters
        self._scenery = {each.name for each in sim.objects if each.collision_mode == "static"}
        scenery = sim.group(sorted(self._scenery))
        self._placed = scenery, self._layout(scenery)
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
