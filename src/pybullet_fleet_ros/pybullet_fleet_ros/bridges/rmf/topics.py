"""Endpoints that serve all things of a kind. They open with the first, and their queues grow with the number."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from ... import qos
from ...inlets import Inlet
from ...outlets import Outlet


class _Depth:
    def __init__(self) -> None:
        self._depth = 0

    def outgrown(self, count: int) -> QoSProfile | None:
        """A deeper profile, if `count` things need one. The margin is wide, as a new endpoint has to be discovered."""
        if 2 * count <= self._depth:
            return None
        self._depth = max(qos.REQUESTS.depth, 10 * count)
        # Reliable, or Open-RMF's readers would not match. Volatile, or its lift supervisor would replay old requests.
        return QoSProfile(depth=self._depth)


class Sender:
    def __init__(self, node: Node, kind: type, topic: str) -> None:
        self._node, self._kind, self._topic = node, kind, topic
        self._depth = _Depth()
        self._outlet: Outlet | None = None

    def fit(self, count: int) -> None:
        if profile := self._depth.outgrown(count):
            if self._outlet:
                self._outlet.close()
            self._outlet = Outlet(self._node, self._kind, self._topic, profile)

    def subscribed(self) -> bool:
        return self._outlet is not None and self._outlet.subscribed()

    def publish(self, message: Any) -> None:
        if self._outlet:
            self._outlet.publish(message)


class Receiver:
    def __init__(self, node: Node, kind: type, topic: str, handle: Callable[[Any], None]) -> None:
        self._node, self._kind, self._topic, self._handle = node, kind, topic, handle
        self._depth = _Depth()
        self._inlet: Inlet | None = None

    def fit(self, count: int) -> None:
        if profile := self._depth.outgrown(count):
            if self._inlet:
                self._inlet.close()
            self._inlet = Inlet(self._node, self._kind, self._topic, self._handle, profile)

    def drain(self) -> None:
        if self._inlet:
            self._inlet.drain()
