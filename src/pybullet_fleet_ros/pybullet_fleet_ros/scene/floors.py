"""``fleet/floor_markers``: the picture and the robots' names, with a namespace, and so a tick box, for each level."""

import math
from itertools import accumulate

import numpy as np
from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from pybullet_fleet_core import SimObject

from .. import qos
from ..context import Context
from ..drawing import label
from ..outlets import Outlet
from .picture import Picture

_LIFTS = "lifts"
"""The namespace of the lifts, and of what rides in them."""
_NO_LEVEL = "world"
_SUNK = 0.5
"""How far below a level's elevation, in metres, an object's origin may be and still stand on it."""
_REPEAT = 2.0
"""Wall seconds. RViz deletes the markers of a namespace that is unticked, and asks for nothing when it is ticked."""
_BYTES_PER_SECOND = 500_000
"""A large scene is repeated less often."""


class _Plan:
    """Which namespace each object of a picture is in."""

    def __init__(self, context: Context, picture: Picture, levels: dict[str, float]) -> None:
        self.picture, self.levels, site = picture, levels, context.sim.site
        floors = sorted({elevation: name for name, elevation in levels.items()}.items()) or [(0.0, _NO_LEVEL)]
        self._names = [name for _, name in floors]
        self._ceilings = np.array([elevation - _SUNK for elevation, _ in floors[1:]])
        self._lifts = {lift.body for lift in site.lifts.values()}
        readonly = {robot.body for robot in site.readonly_robots.values()}

        self._items, self._group = list(picture.figures), context.sim.group(picture.figures)
        self._markers = []
        for item, figure in picture.figures.items():
            named = picture.detailed and (figure.kind == "robots" or item in readonly)
            self._markers.append([*figure.markers, *([label(item.name, item.shapes, figure.frame)] if named else [])])
        self._first_ids = [0, *accumulate(map(len, self._markers))]
        self._heights = self._group.positions[:, 2]
        self._namespaces = [self._namespace(row) for row in range(len(self._items))]
        self._riders = {row for row, namespace in enumerate(self._namespaces) if namespace == _LIFTS}

    def _namespace(self, row: int) -> str:
        if not len(self._ceilings) and not self._lifts:
            return self._names[0]
        bearer: SimObject = self._items[row]
        while bearer.carrier is not None:
            bearer = bearer.carrier
        if bearer in self._lifts:
            return _LIFTS
        return self._names[int(np.searchsorted(self._ceilings, bearer.pose.position[2]))]

    def _filed(self, row: int) -> list[Marker]:
        # The markers are shared with fleet/markers, which likewise names them just before it sends them.
        for number, marker in enumerate(self._markers[row], self._first_ids[row]):
            marker.ns, marker.id = self._namespaces[row], number
        return self._markers[row]

    def whole(self) -> bytes:
        markers = [marker for row in range(len(self._items)) for marker in self._filed(row)]
        return bytes(serialize_message(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])))

    def changes(self) -> list[Marker]:
        """The markers that take each object which has changed floor out of its namespace and into the new one."""
        if not len(self._ceilings) and not self._lifts:
            return []
        heights = self._group.positions[:, 2]
        # A ride can end without a further change of height.
        rows = self._riders | set(np.flatnonzero(heights != self._heights).tolist())
        self._heights, changes = heights, []
        for row in sorted(rows):
            old, new = self._namespaces[row], self._namespace(row)
            if new != old:
                self._namespaces[row] = new
                numbers = range(self._first_ids[row], self._first_ids[row + 1])
                changes += [*(Marker(ns=old, id=number, action=Marker.DELETE) for number in numbers), *self._filed(row)]
        self._riders = {row for row in rows if self._namespaces[row] == _LIFTS}
        return changes


class Floors:
    """Sends the whole scene now and then, and in between only what changes floor."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.outlet = Outlet(context.node, MarkerArray, "fleet/floor_markers", qos.STATE, notice_joins=True)
        self._plan: _Plan | None = None
        self._whole: bytes | None = None
        self._repeat_at = -math.inf

    def update(self, now: float, picture: Picture) -> None:
        if not self.outlet.subscribed():
            self.outlet.joined = False
            return
        levels = dict(self._context.sim.site.levels)
        if self._plan is None or self._plan.picture is not picture or self._plan.levels != levels:
            self._plan, self._whole, self._repeat_at = _Plan(self._context, picture, levels), None, -math.inf
        if changes := self._plan.changes():
            self._whole = None
        if self.outlet.joined or now >= self._repeat_at:
            self._whole = self._whole or self._plan.whole()
            self._repeat_at = now + max(_REPEAT, len(self._whole) / _BYTES_PER_SECOND)
            self.outlet.publish(self._whole)
        elif changes:
            self.outlet.publish(MarkerArray(markers=changes))
