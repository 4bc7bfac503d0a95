"""Subscriptions for commands, which have nobody to return an error to."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile

from pybullet_fleet_core import ErrorCode, FleetError

from .logs import sendable
from .outlets import Throttle

_COMPLAINTS = 0.2
"""The most log lines per wall second for one topic and error code. A sender may repeat itself for ever."""
_BATCH = 100
"""The most messages that are drained at once, so that a flood cannot stop time."""


class Inlet:
    """A subscription. ``handle(message)`` drops a message by raising a `FleetError`, which is logged."""

    def __init__(self, node: Node, kind: type, topic: str, handle: Callable[[Any], None], profile: QoSProfile) -> None:
        self._node, self._handle = node, handle
        self._throttles: dict[ErrorCode, Throttle] = defaultdict(Throttle)
        # Each event handler adds to the cost of every look for requests. A publisher warns of a QoS mismatch itself.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = node.create_subscription(kind, topic, self._receive, profile, event_callbacks=events)

    def _receive(self, message: Any) -> None:
        try:
            self._handle(message)
        except FleetError as error:
            if self._throttles[error.code].allows(time.monotonic(), _COMPLAINTS):
                topic = self._subscription.topic_name
                self._node.get_logger().warning(sendable(f"Dropped a message on {topic}: {error}"))

    def drain(self) -> None:
        """Handle what has arrived now, instead of at the node's next look for requests, which costs far more."""
        subscription = self._subscription
        for _ in range(_BATCH):
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            self._receive(taken[0])

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)
