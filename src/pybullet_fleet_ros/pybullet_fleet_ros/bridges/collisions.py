"""``fleet/collisions``: every contact that begins or ends."""

from collections.abc import Callable, Iterable

from std_msgs.msg import Header

from pybullet_fleet_core import Event
from pybullet_fleet_msgs.msg import Collision, Collisions

from .. import qos
from ..context import Context
from ..outlets import Outlet
from .base import Bridge


class CollisionsBridge(Bridge):
    """Events cost Python time in the step, so it listens to them only while it has subscribers."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = Outlet(context.node, Collisions, "fleet/collisions", qos.EVENTS, notice_joins=True)
        self._events: list[Event] = []
        self._listeners: list[Callable[[], None]] = []

    def update(self, now: float) -> None:
        if not self._outlet.subscribed():
            while self._listeners:
                self._listeners.pop()()
            self._events.clear()
            return
        sim = self.context.sim
        if not self._listeners:
            self._listeners = [
                sim.on_event("collision_began", self._events.append),
                sim.on_event("collision_ended", self._events.append),
                sim.on_event("restored", self._events.append),
            ]
        if self._events or self._outlet.joined:
            message = Collisions(
                header=Header(stamp=self.context.clock.stamp),
                touching=_pairs(sim.collisions),
                began=_pairs(event.names for event in self._events if event.kind == "collision_began"),
                ended=_pairs(event.names for event in self._events if event.kind == "collision_ended"),
            )
            self._events.clear()
            self._outlet.publish(message)


def _pairs(pairs: Iterable[tuple[str, ...]]) -> list[Collision]:
    return [Collision(first=first, second=second) for first, second in pairs]
