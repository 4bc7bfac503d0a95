"""The plain records in the state."""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, TypeAlias

from .._models.description import Vector
from ..errors import ErrorCode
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


class ActionStatus(Enum):
    """Where an action stands. It reaches one of the last three exactly once, and stays there."""

    PENDING = 0
    RUNNING = 1
    SUCCEEDED = 2
    FAILED = 3
    CANCELED = 4


@dataclass(slots=True, eq=False)
class Move:
    """A move action. The state holds it while it is open; after that only its handle does."""

    path: list[Vector]
    final_yaw: float | None
    reverse: bool | None
    max_speed: float | None
    blocked_timeout: float | None
    id: int = -1
    row: int = -1
    status: ActionStatus = ActionStatus.PENDING
    code: ErrorCode = ErrorCode.NONE
    message: str = ""
    handle: Any = None
    """The user's object for this record, if there is one yet. Not saved."""

    @property
    def request(self) -> tuple[Any, ...]:
        """What was asked for, in the order of the constructor's arguments."""
        return self.path, self.final_yaw, self.reverse, self.max_speed, self.blocked_timeout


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


@dataclass
class EventQueue:
    """Events on their way to callbacks. They are all delivered before a call returns, so none is saved."""

    watched: set[str] = field(default_factory=set)
    pending: deque[tuple[EventKind, int, tuple[str, ...], Move | None]] = field(default_factory=deque)
