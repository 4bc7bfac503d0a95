"""How the commands and orders that came through the service are getting on."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from .._facade.actions import Action, Event
from .._facade.group import Group
from .._facade.simulation import Simulation
from .._scenarios.requests import OrderStatus
from ..errors import UnknownNameError, UnsupportedError
from . import limits
from .schema import Progress, sendable

_PROGRESS = {"PENDING": Progress.WAITING, "IN_PROGRESS": Progress.RUNNING, "DONE": Progress.SUCCEEDED}
_PROGRESS |= Progress.__members__


def command_status(number: int, robot: str, action: Action) -> dict[str, Any]:
    """The fields of a ``CommandStatus``."""
    return {
        "command_id": number,
        "robot": robot,
        "progress": _PROGRESS[action.status.name],
        "error_code": action.error_code,
        "error_message": sendable(action.error_msg, 300),
    }


def order_status(status: OrderStatus) -> dict[str, Any]:
    """The fields of an ``OrderStatus``."""
    progress, cause = _PROGRESS[status.state.upper()], sendable(status.cause, 300)
    times = {"created": status.created, "ended": status.ended}
    return {"name": status.name, "progress": progress, "robot": status.robot, "cause": cause, **times}


class Commands:
    """They have numbers of their own, since a restore turns those of actions back."""

    def __init__(self, sim: Simulation, on_end: Callable[[int, dict[str, Any]], None]) -> None:
        self._sim, self._on_end, self._count = sim, on_end, 0
        self._open: dict[int, tuple[str, Action]] = {}
        self._numbers: dict[Action, int] = {}
        self._ended: OrderedDict[int, dict[str, Any]] = OrderedDict()
        self._unsubscribe: Callable[[], None] | None = None

    def give(self, robots: Group, actions: Sequence[Action], *, queue: bool) -> range:
        if queue and len(self._open) + len(actions) > limits.OPEN_COMMANDS:
            raise UnsupportedError(f"At most {limits.OPEN_COMMANDS:,} commands can be open at once.")
        robots.add_actions(actions, preempt=not queue)
        self._unsubscribe = self._unsubscribe or self._sim.on_event("action_ended", self._hear)
        numbers = range(self._count + 1, self._count + 1 + len(actions))
        self._count += len(actions)
        self._open.update(zip(numbers, zip(robots.names, actions, strict=True), strict=True))
        self._numbers.update(zip(actions, numbers, strict=True))
        return numbers

    def _hear(self, event: Event) -> None:
        if event.action is not None and (number := self._numbers.pop(event.action, 0)):
            self._ended[number] = status = command_status(number, *self._open.pop(number))
            if len(self._ended) > limits.ENDED_COMMANDS:
                self._ended.popitem(last=False)
            self._on_end(event.tick, status)
            if not self._open:
                self.stop_listening()

    def stop_listening(self) -> None:
        """While anything listens, each action of a scenario makes an event."""
        if self._unsubscribe is not None:
            self._unsubscribe()
            self._unsubscribe = None

    def _require(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            if number not in self._open and number not in self._ended:
                why = "ended too long ago" if 0 < number <= self._count else "was never given"
                raise UnknownNameError(f"The command {number} {why}.")

    def statuses(self, numbers: Sequence[int]) -> list[dict[str, Any]]:
        self._require(numbers)
        return [self._ended.get(number) or command_status(number, *self._open[number]) for number in numbers]

    def open_actions(self, numbers: Sequence[int]) -> list[Action]:
        self._require(numbers)
        return [self._open[number][1] for number in numbers if number in self._open]
