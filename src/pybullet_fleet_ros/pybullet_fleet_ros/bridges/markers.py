"""``fleet/markers`` and ``fleet/floor_markers``: the building, the robots and all else, as their collision shapes."""

import time

from visualization_msgs.msg import Marker, MarkerArray

from .. import qos
from ..context import Context
from ..outlets import Outlet, Throttle
from ..scene.floors import Floors
from ..scene.frames import Frames
from ..scene.picture import Painter, Picture
from .base import Bridge

_REST = 10.0
"""How many times as long as a new picture took is left to the steps, before objects may cause the next one."""


class MarkersBridge(Bridge):
    """The markers of whatever moves are locked to frames, so only ``/tf`` is sent while it does.

    Each message on ``fleet/markers`` can therefore be the whole scene. Updates in between would not do: with a depth
    of 1, they would push the building out of a busy subscriber's queue.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = Outlet(context.node, MarkerArray, "fleet/markers", qos.LATCHED, notice_joins=True)
        self._painter, self._frames, self._floors = Painter(context), Frames(context), Floors(context)
        self._throttle = Throttle()
        self._watched = False
        self._sent: Picture | None = None
        self._latest: Picture | None = None
        self._rested_at = 0.0

    def update(self, now: float) -> None:
        outlets = self._outlet, self._floors.outlet
        self._watched = self._watched or self._outlet.joined or self._floors.outlet.joined
        # The kept message must not show a later subscriber robots that are gone.
        outdated = self._sent is not None and self._sent.changes != self.context.roster.changes
        if not self._watched and not outdated:
            return
        due = self._throttle.allows(now, self.context.parameters.marker_rate)
        began = time.monotonic()
        picture = self._painter.picture(check=due and now >= self._rested_at)
        if picture is None:
            return
        if self._watched:
            self._frames.update(now, picture)
        fresh, self._latest = picture is not self._latest, picture
        if due and self._frames.ready(now):
            fresh = fresh or self._sent not in (None, picture)
            # A volatile subscriber is not given the kept message, so each newcomer causes a fresh one.
            if self._outlet.joined or self._sent not in (None, picture):
                self._publish(picture)
            if not picture.outdated:
                self._floors.update(now, picture)
            self._watched = any(outlet.subscribed() for outlet in outlets)
        if fresh:
            ended = time.monotonic()
            self._rested_at = ended + _REST * (ended - began)

    def _publish(self, picture: Picture) -> None:
        markers = [Marker(action=Marker.DELETEALL)]
        for figure in picture.figures.values():
            for marker in figure.markers:
                marker.ns, marker.id = figure.kind, len(markers) - 1
                markers.append(marker)
        self._sent = picture
        self._outlet.publish(MarkerArray(markers=markers))
