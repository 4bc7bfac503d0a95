"""Actions as plain records. Snapshots store them by kind and field name, so neither may be renamed."""

import dataclasses
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, cast

from .._models.description import Vector
from ..errors import ErrorCode

HUGE = 1e30
"""Far beyond any state that can be reached, and far below where products overflow."""


class ActionStatus(Enum):
    """Where an action stands. It reaches one of the last three exactly once, and stays there."""

    PENDING = 0
    RUNNING = 1
    SUCCEEDED = 2
    FAILED = 3
    CANCELED = 4


@dataclass(slots=True, eq=False, kw_only=True)
class ActionRecord:
    """The state holds it while it is open; after that only its handle does.

    A kind's positional fields are what was asked for. Its keyword-only ones are its progress.
    """

    kind: ClassVar[str]

    id: int = -1
    row: int = -1
    status: ActionStatus = ActionStatus.PENDING
    notify: str = ""
    """The service that is told of its outcome."""
    due: int = -1
    """The tick of its alarm."""
    awaits_joints: bool = False
    code: ErrorCode = field(default=ErrorCode.NONE, init=False)
    message: str = field(default="", init=False)
    handle: Any = field(default=None, init=False)
    """The user's object for this record, if there is one yet."""

    @property
    def request(self) -> tuple[Any, ...]:
        request: tuple[Any, ...] = _request_of(cast("type", type(self)))(self)
        return request

    @property
    def objects(self) -> tuple[int, ...]:
        """The rows, besides its robot's, that it cannot do without."""
        return ()

    def is_sound(self) -> bool:
        """Whether values that were read from a snapshot are in range."""
        return True


@cache
def _request_of(kind: Any) -> Any:
    return attrgetter("kind", *(each.name for each in dataclasses.fields(kind) if not each.kw_only))


def are_limits(*values: float | None) -> bool:
    for value in values:  # noqa: SIM110 (a generator takes three times as long, for every action of a restore)
        if value is not None and not 0 < value < HUGE:
            return False
    return True


@dataclass(slots=True, eq=False)
class Move(ActionRecord):
    kind = "move"

    path: list[Vector]
    final_yaw: float | None
    reverse: bool | None
    max_speed: float | None
    blocked_timeout: float | None

    def is_sound(self) -> bool:
        values = [*(value for point in self.path for value in point), self.final_yaw or 0.0]
        points = bool(self.path) and all(len(point) == 3 for point in self.path)
        return (
            points and all(abs(value) < HUGE for value in values) and are_limits(self.max_speed, self.blocked_timeout)
        )


@dataclass(slots=True, eq=False)
class GoTo(ActionRecord):
    kind = "go_to"

    place: str
    final_yaw: float | None
    max_speed: float | None
    blocked_timeout: float | None

    def is_sound(self) -> bool:
        return abs(self.final_yaw or 0.0) < HUGE and are_limits(self.max_speed, self.blocked_timeout)


@dataclass(slots=True, eq=False)
class Wait(ActionRecord):
    kind = "wait"

    seconds: float

    def is_sound(self) -> bool:
        return 0 <= self.seconds < HUGE


@dataclass(slots=True, eq=False)
class Charge(ActionRecord):
    kind = "charge"

    level: float

    def is_sound(self) -> bool:
        return 0 <= self.level <= 1


class Outcome(NamedTuple):
    """How an action ended, for the service that it names."""

    id: int
    robot: str
    status: ActionStatus
    code: ErrorCode
    message: str
