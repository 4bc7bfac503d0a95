"""The plain records in the state."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from .actions import ActionRecord
from .table import Ints

EventKind: TypeAlias = Literal[
    "spawned",
    "removed",
    "action_ended",
    "collision_began",
    "collision_ended",
    "hard_stop",
    "restored",
    "path_finished",
    "door_changed",
    "lift_changed",
    "item_arrived",
    "deadlock",
    "teleported",
]


@dataclass(frozen=True)
class Settings:
    """The choices that shape a run. The backend and the thread count do not, so they are not here."""

    timestep: float
    collision_response: str
    collision_margin: float
    collision_interval: int
    """Steps from one collision report to the next."""
    blocked_timeout: float


@dataclass(eq=False)
class UserSystem:
    """What a user's system or controller keeps between steps. Its code is not state."""

    kind: Literal["system", "controller", "batched controller"]
    state: dict[str, Any] | None
    """None where the user has not declared it."""
    rows: Ints
    """The robots that a controller drives."""
    group: Any = None
    """The user's object for those robots, if there is one yet. Not saved."""


class Service(Protocol):
    """A part of the work layer that lives in the state, such as a scenario. Its loader is in `_facade/services.py`."""

    @property
    def code(self) -> Mapping[str, Callable[..., Any]]:
        """The user's functions and classes that it needs, by the names that ``systems=`` gives them under."""

    @property
    def kept(self) -> dict[str, Any] | None:
        """The state that the user's code has declared. The user can reach it, and change it between steps."""

    def update(self, sim: Any) -> None:
        """Called at the start of each step, before the user's systems."""

    def save(self, *, strict: bool) -> Any:
        """All that it keeps, in a form that `packing.pack` takes. If that is a dict, its values may also be `Part`s.

        With `strict`, for a snapshot, it raises a `SnapshotError` if that is not enough to go on exactly.
        """


@dataclass
class EventQueue:
    """Events on their way to callbacks. They are all delivered before a call returns, so none is saved."""

    watched: set[str] = field(default_factory=set)
    pending: deque[tuple[EventKind, int, tuple[str, ...], ActionRecord | None]] = field(default_factory=deque)
