"""What the topics that sample one robot have in common."""

from abc import ABC, abstractmethod
from typing import Any

from ...context import Context
from ...frames import RobotFrames
from ...outlets import StateOutlet


class Sampled(ABC):
    def __init__(self, context: Context, own: RobotFrames, kind: type, name: str) -> None:
        self.context, self.own = context, own
        self.outlet = StateOutlet(context.node, kind, f"{own.token}/{name}")
        self._stale = True

    def follow(self, own: RobotFrames) -> None:
        """The fleet has changed, and the ROS name may now be another robot's."""
        self.own, self._stale = own, True

    def update(self, now: float) -> None:
        if self.outlet.due(now, self.rate(), self.context.version):
            if self._stale:
                self.prepare()
                self._stale = False
            self.outlet.publish(self.message(self.context.clock.nanoseconds))

    @abstractmethod
    def rate(self) -> float: ...

    def prepare(self) -> None:  # noqa: B027 (not every topic has something to prepare)
        """Make what stays the same from one message to the next."""

    @abstractmethod
    def message(self, nanoseconds: int) -> Any: ...
