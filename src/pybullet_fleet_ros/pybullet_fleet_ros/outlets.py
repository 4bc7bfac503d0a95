"""Publishers that know when a message is worth computing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile

from . import qos

_REPEAT = 0.5
"""Wall seconds after which unchanged state is sent again, for those who subscribe during a pause."""
_UNTHROTTLED = ContextVar("unthrottled", default=False)


@contextmanager
def unthrottled() -> Iterator[None]:
    """Meanwhile, a `StateOutlet` whose state has changed is due, whatever its rate."""
    token = _UNTHROTTLED.set(True)
    try:
        yield
    finally:
        _UNTHROTTLED.reset(token)


class Throttle:
    """Limits something to a rate in wall time."""

    def __init__(self) -> None:
        self._slot = -math.inf

    def allows(self, now: float, rate: float) -> bool:
        """Whether it may happen now, which is then booked. A rate of 0 is no limit."""
        period = 1 / rate if rate else 0.0
        if now < self._slot + period:
            return False
        # Keeping to a grid, unless far behind it, stops jitter from lowering the rate.
        self._slot = max(self._slot + period, now - period / 2)
        return True


class Outlet:
    """A publisher.

    Attributes:
        joined: With `notice_joins`, whether somebody has subscribed since the last message.
    """

    def __init__(self, node: Node, kind: type, topic: str, profile: QoSProfile, *, notice_joins: bool = False) -> None:
        # Each event handler adds to the cost of every look for requests. A subscriber warns of a QoS mismatch itself.
        events = PublisherEventCallbacks(matched=self._on_match if notice_joins else None, use_default_callbacks=False)
        self._node = node
        self._publisher = node.create_publisher(kind, topic, profile, event_callbacks=events)
        self.joined = False

    def _on_match(self, status: Any) -> None:
        # The number of subscribers would not show that one came just as another left.
        self.joined |= status.total_count_change > 0

    def subscribed(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def publish(self, message: Any) -> None:
        """Send a message object, or a serialised message as bytes."""
        self.joined = False
        self._publisher.publish(message)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class StateOutlet(Outlet):
    """For a topic that samples the state."""

    def __init__(self, node: Node, kind: type, topic: str, profile: QoSProfile = qos.STATE) -> None:
        super().__init__(node, kind, topic, profile)
        self._throttle = Throttle()
        self._sent: object = None
        self._repeat_at = 0.0

    def due(self, now: float, rate: float, version: object) -> bool:
        """Whether to publish now. `version` is anything that differs when the state does."""
        if version == self._sent and now < self._repeat_at:
            return False
        if not (self._throttle.allows(now, rate) or _UNTHROTTLED.get()) or not self.subscribed():
            return False
        self._sent, self._repeat_at = version, now + _REPEAT
        return True


class LatchedOutlet(Outlet):
    """For a topic whose last message says everything, and is kept for those who subscribe later."""

    def __init__(self, node: Node, kind: type, topic: str) -> None:
        super().__init__(node, kind, topic, qos.LATCHED, notice_joins=True)
        self._throttle = Throttle()
        self._sent: object = None

    def due(self, now: float, rate: float, version: object) -> bool:
        """As for `StateOutlet`. Once a message is out it is kept true, or the next subscriber would get a stale one."""
        # A volatile subscriber is not given the kept message, so each newcomer causes a fresh one.
        wanted = self.joined or (self._sent is not None and version != self._sent)
        if not wanted or not self._throttle.allows(now, rate):
            return False
        self._sent = version
        return True
