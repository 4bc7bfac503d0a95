"""``/clock``"""

from rosgraph_msgs.msg import Clock

from .. import cdr, qos
from ..context import Context
from ..outlets import StateOutlet
from .base import Bridge


class ClockBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = StateOutlet(context.node, Clock, "/clock", qos.CLOCK)
        self._template = cdr.clock()

    def update(self, now: float) -> None:
        time = self.context.clock.nanoseconds
        if self._outlet.due(now, self.context.parameters.clock_rate, time):
            self._outlet.publish(self._template.fill(time))
