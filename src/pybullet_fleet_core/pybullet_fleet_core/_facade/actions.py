"""Actions and events, as users see them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

from .._state.actions import ActionRecord, ActionStatus
from .._state.records import EventKind
from .._state.table import Ints
from .._systems import actions
from ..errors import ErrorCode, InvalidValueError
from . import checks, commands
from .engine import Engine
from .journal import command

A = TypeVar("A", bound="Action")
_CLASSES: dict[type[ActionRecord], type[Action]] = {}


class Action:
    """What all actions have. One runs once, on one robot, and ends exactly once."""

    __slots__ = ("__weakref__", "_engine", "_record")

    def __init_subclass__(cls, record: type[ActionRecord] | None = None) -> None:
        if record is not None:
            _CLASSES[record] = cls

    def __init__(self, record: ActionRecord) -> None:
        if not isinstance(record, ActionRecord):
            raise InvalidValueError("Action is only the base of MoveAction and the rest. Make one of those.")
        self._engine: Engine | None = None
        self._record, record.handle = record, self

    @classmethod
    def _of(cls, record: ActionRecord) -> Self:
        """A new action that asks for what `record` does, giving objects by their names."""
        action = object.__new__(cls)
        Action.__init__(action, record)
        return action

    @property
    def _subjects(self) -> tuple[object, ...]:
        """The handles and names that it was given."""
        return ()

    def _bind(self, engine: Engine) -> None:
        """Look up what it names, or raise. It is about to be queued, though the batch may yet be refused."""

    @property
    def id(self) -> int | None:
        """A number that names the action in its simulation and in snapshots of it. None until it is added."""
        return self._record.id if self._record.id >= 0 else None

    @property
    def status(self) -> ActionStatus:
        """PENDING until the step in which it starts, then RUNNING, then its outcome."""
        return self._record.status

    @property
    def done(self) -> bool:
        """Whether the action has ended."""
        return self._record.status not in (ActionStatus.PENDING, ActionStatus.RUNNING)

    @property
    def error_code(self) -> ErrorCode:
        """Why it failed or was canceled; NONE otherwise."""
        return self._record.code

    @property
    def error_msg(self) -> str:
        """The reason in words; empty if there is none."""
        return self._record.message

    @property
    def distance_remaining(self) -> float:
        """Metres from where the robot is through the rest of its path or route. Zero unless it is in a queue."""
        if self._engine is None or self.done:
            return 0.0
        return actions.RUNNERS[type(self._record)].distance_left(self._engine.state, self._record)

    @command(unless=lambda action: action.done)
    def cancel(self) -> None:
        """End the action now, and let the robot brake within its limits. Does nothing once it has ended."""
        if self.done:
            return
        outcome = ActionStatus.CANCELED, ErrorCode.CANCELED, "The action was canceled."
        if self._engine is None:
            self._record.status, self._record.code, self._record.message = outcome
            return
        actions.end(self._engine.state, self._record, *outcome)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} {checks.brief(self._record.request[1])}: {self.status.name}>"


def new_action(record: ActionRecord) -> Action:
    return _CLASSES[type(record)]._of(record)


def record_kinds() -> dict[str, type[ActionRecord]]:
    return {record.kind: record for record in _CLASSES}


def action_of(engine: Engine, record: ActionRecord) -> Action:
    """The one object that stands for `record`. An action from a snapshot gets it on first use."""
    if record.handle is None:
        new_action(record)._engine = engine
    action: Action = record.handle
    return action


def add_actions(engine: Engine, rows: Ints, given: Iterable[A], preempt: bool, notify: str = "") -> list[A]:
    """Queue one action on each of `rows`. The service `notify` is told of their outcomes."""
    batch = checks.listed("actions", given, len(rows))
    for action in batch:
        if not isinstance(action, Action):
            raise InvalidValueError(f"Expected an action, such as a MoveAction, got {checks.brief(action)}.")
    if len(set(batch)) < len(batch) or any(action.id is not None or action.done for action in batch):
        raise InvalidValueError("An action runs once, on one robot, and this one is used already. Make a new one.")
    for action in batch:
        action._bind(engine)
    commands.add_records(engine.state, rows, [action._record for action in batch], preempt)
    for action in batch:
        action._engine, action._record.notify = engine, notify
    return batch


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a simulation.

    Attributes:
        kind: What happened.
        tick: The tick at which its result was first there to see.
        names: The objects of a ``spawned`` or ``removed`` batch, the two in a collision, the robot of an
            ``action_ended``, or the robot and the obstacle of a ``hard_stop``. The slotcar, door or lift of a
            ``path_finished``, ``door_changed`` or ``lift_changed``. The conveyor and the item of an
            ``item_arrived``. The robots in a ``deadlock``. Empty for ``restored``.
        action: The action of an ``action_ended``.
    """

    kind: EventKind
    tick: int
    names: tuple[str, ...]
    action: Action | None = None
