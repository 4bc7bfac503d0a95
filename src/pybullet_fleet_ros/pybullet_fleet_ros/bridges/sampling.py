"""The part that the topics with a value for every robot have in common."""

from abc import ABC, abstractmethod

from pybullet_fleet_core import Group
from pybullet_fleet_core.geometry import Floats

from ..cdr import Template
from ..context import Context
from ..outlets import StateOutlet
from ..roster import Fleet
from .base import Bridge


class SamplingBridge(Bridge, ABC):
    """Publishes arrays through a template, which is made anew only when the fleet changes."""

    def __init__(self, context: Context, kind: type, topic: str) -> None:
        super().__init__(context)
        self._outlet = StateOutlet(context.node, kind, topic)
        self._prepared: tuple[Fleet, Template] | None = None

    @abstractmethod
    def rate(self) -> float: ...

    @abstractmethod
    def template(self, fleet: Fleet) -> Template: ...

    @abstractmethod
    def sample(self, group: Group) -> tuple[Floats, ...]:
        """The arrays that fill the template."""

    def update(self, now: float) -> None:
        time, fleet, _ = version = self.context.version
        if self._outlet.due(now, self.rate(), version):
            if self._prepared is None or self._prepared[0] is not fleet:
                self._prepared = fleet, self.template(fleet)
            self._outlet.publish(self._prepared[1].fill(time, *self.sample(fleet.group)))
