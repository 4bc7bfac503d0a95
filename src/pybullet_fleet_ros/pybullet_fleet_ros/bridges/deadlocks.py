"""The log's warning of each deadlock."""

from pybullet_fleet_core import Event

from ..context import Context
from ..logs import sendable
from .base import Bridge


class DeadlocksBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        context.sim.on_event("deadlock", self._on_deadlock)

    def _on_deadlock(self, event: Event) -> None:
        deadlocks = self.context.sim.traffic.deadlocks
        theirs = (str(each) for each in deadlocks if any(wait.robot in event.names for wait in each.waits))
        self.context.node.get_logger().warning(sendable(next(theirs, f"Deadlock of {', '.join(event.names)}.")))
