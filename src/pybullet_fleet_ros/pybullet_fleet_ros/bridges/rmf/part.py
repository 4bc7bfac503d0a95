"""What the parts of the Open-RMF bridge have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TypeVar

from pybullet_fleet_core.errors import UnknownNameError

from ...context import Context
from ...inventory import Things

T = TypeVar("T")


class Part(ABC):
    """The topics of one kind of thing. They open in `follow`, once there is such a thing."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def follow(self, things: Things) -> None:
        """Called before the first `update`, and after each spawn, removal and restore."""

    def update(self, beat: int) -> None:  # noqa: B027 (a part that only listens has none)
        """Publish what is due. `beat` is the reading of a `Beat`."""


def addressee(kind: str, name: str, things: Mapping[str, T]) -> T:
    """The thing that a request names."""
    if name not in things:
        # Without the closest names: those take long to find, and requests for real devices may share the topic.
        raise UnknownNameError(f"No {kind} called {name!r} takes requests here.")
    return things[name]
