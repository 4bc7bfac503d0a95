"""``fleet/markers``: the building, the robots and all other objects, as their collision shapes."""

import math
import time
from collections import deque

from visualization_msgs.msg import Marker, MarkerArray

from pybullet_fleet_core import Agent, Event, SimObject

from ..context import Context
from ..drawing import Color, draw, volume
from ..outlets import LatchedOutlet
from ..roster import Fleet
from .base import Bridge

_COLORS: dict[str, Color] = {
    "building": (0.75, 0.75, 0.78, 1.0),
    "objects": (0.8, 0.6, 0.3, 1.0),
    "robots": (0.1, 0.5, 0.95, 1.0),
}
_BUILDING_ALPHA = 0.6
"""So that walls, roofs and upper floors do not hide the robots."""
_ROBOT_TRIANGLES = 200
"""RViz builds a mesh that follows a frame anew for each picture."""
_DETAILED_FLEET = 200
"""In a larger fleet each robot is only its largest shape, since RViz looks up a transform for every marker."""
_DRAWING_TIME = 0.02
"""Wall seconds of drawing between two steps. A thousand robots take seconds."""


class MarkersBridge(Bridge):
    """A robot's markers are locked to its frame, so ``/tf`` moves them and nothing is sent while robots drive."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = LatchedOutlet(context.node, MarkerArray, "fleet/markers")
        self._drawn: dict[SimObject, list[Marker]] = {}
        self._detailed = True
        self._drawing: Fleet | None = None
        self._undrawn: deque[SimObject] = deque()
        context.sim.on_event("restored", self._on_restore)

    def _on_restore(self, event: Event) -> None:
        self._drawn = {}

    def update(self, now: float) -> None:
        fleet = self.context.roster.fleet
        if self._outlet.due(now, self.context.parameters.marker_rate, fleet) and self._drawing is not fleet:
            objects, detailed = self.context.sim.objects, len(fleet.group) <= _DETAILED_FLEET
            if detailed != self._detailed:
                self._detailed, self._drawn = detailed, {}
            self._drawn = {item: self._drawn[item] for item in objects if item in self._drawn}
            self._drawing, self._undrawn = fleet, deque(item for item in objects if item not in self._drawn)
        if self._drawing is not fleet:
            return
        deadline = time.monotonic() + _DRAWING_TIME
        while self._undrawn and time.monotonic() < deadline:
            item = self._undrawn.popleft()
            self._drawn[item] = self._draw(item, fleet)
        if not self._undrawn:
            self._drawing = None
            self._publish()

    def _publish(self) -> None:
        markers = [marker for drawn in self._drawn.values() for marker in drawn]
        for number, marker in enumerate(markers):
            marker.id = number
        self._outlet.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers]))

    def _draw(self, item: SimObject, fleet: Fleet) -> list[Marker]:
        robot = isinstance(item, Agent)
        group = "robots" if robot else "building" if item.collision_mode == "static" else "objects"
        frame = fleet.base_frame(item.name) if robot else self.context.parameters.world_frame
        origin, most_triangles = (None, _ROBOT_TRIANGLES) if robot else (item.pose, math.inf)
        shapes = item.shapes if self._detailed or not robot else sorted(item.shapes, key=volume)[-1:]
        markers = []
        for shape in shapes:
            red, green, blue, alpha = shape.color or _COLORS[group]
            alpha = min(alpha, _BUILDING_ALPHA) if group == "building" else alpha
            markers += draw(shape, origin, (red, green, blue, alpha), most_triangles)
        for marker in markers:
            marker.header.frame_id, marker.ns, marker.frame_locked = frame, group, robot
        return markers
