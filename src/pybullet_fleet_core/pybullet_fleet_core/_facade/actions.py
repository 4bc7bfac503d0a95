"""Actions and events, as users see them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from .._state.records import ActionStatus, EventKind, Move
from .._state.table import Ints
from .._systems import actions
from ..errors import ErrorCode, InvalidValueError
from ..geometry import Pose
from . import checks, commands
from .engine import Engine


class MoveAction:
    """Drive through the positions of `path` in straight legs, stopping only at corners and at the end.

    Args:
        path: One pose or more, in the world frame. Only the last one's heading matters.
        use_final_heading: Whether to turn on the spot to that heading after arriving.
        reverse: For a differential robot, True to drive backwards and False to drive forwards. By default it drives
            forwards, unless it was spawned with ``auto_reverse``.
        max_speed: A speed limit in m/s, where that is below the robot's own.
        blocked_timeout: Seconds of standing blocked after which the action fails. By default the simulation's.
    """

    __slots__ = ("__weakref__", "_engine", "_move")

    def __init__(
        self,
        path: Iterable[Pose],
        use_final_heading: bool = True,
        *,
        reverse: bool | None = None,
        max_speed: float | None = None,
        blocked_timeout: float | None = None,
    ) -> None:
        poses = checks.pose_list("path", path)
        if not poses:
            raise InvalidValueError("path must hold at least one pose.")
        self._engine: Engine | None = None
        self._move = Move(
            [pose.position for pose in poses],
            poses[-1].yaw if checks.flag("use_final_heading", use_final_heading) else None,
            None if reverse is None else checks.flag("reverse", reverse),
            None if max_speed is None else checks.number("max_speed", max_speed),
            None if blocked_timeout is None else checks.number("blocked_timeout", blocked_timeout),
            handle=self,
        )

    @property
    def id(self) -> int | None:
        """A number that names the action in its simulation and in snapshots of it. None until it is added."""
        return self._move.id if self._move.id >= 0 else None

    @property
    def status(self) -> ActionStatus:
        """PENDING until the step in which it starts, then RUNNING, then its outcome."""
        return self._move.status

    @property
    def done(self) -> bool:
        """Whether the action has ended."""
        return self._move.status not in (ActionStatus.PENDING, ActionStatus.RUNNING)

    @property
    def error_code(self) -> ErrorCode:
        """Why it failed or was canceled; NONE otherwise."""
        return self._move.code

    @property
    def error_msg(self) -> str:
        """The reason in words; empty if there is none."""
        return self._move.message

    @property
    def distance_remaining(self) -> float:
        """Metres from where the robot is through the rest of the path. Zero unless the action is in a queue."""
        return 0.0 if self._engine is None or self.done else actions.distance_left(self._engine.state, self._move)

    def cancel(self) -> None:
        """End the action now, and let the robot brake within its limits. Does nothing once it has ended."""
        if self.done:
            return
        outcome = ActionStatus.CANCELED, ErrorCode.CANCELED, "The action was canceled."
        if self._engine is None:
            self._move.status, self._move.code, self._move.message = outcome
            return
        with self._engine.command() as state:
            actions.end(state, self._move, *outcome)

    def __repr__(self) -> str:
        return f"<MoveAction {self.id} to {self._move.path[-1]}: {self.status.name}>"


def action_of(engine: Engine, move: Move) -> MoveAction:
    """The one object that stands for `move`. An action from a snapshot gets it on first use."""
    if move.handle is None:
        move.handle = MoveAction.__new__(MoveAction)
        move.handle._engine, move.handle._move = engine, move
    action: MoveAction = move.handle
    return action


def add_actions(engine: Engine, rows: Ints, given: Iterable[MoveAction], preempt: bool) -> list[MoveAction]:
    """Queue one action on each of `rows`."""
    batch = checks.listed("actions", given, len(rows))
    for action in batch:
        if not isinstance(action, MoveAction):
            raise InvalidValueError(f"An action must be a MoveAction, got {checks.brief(action)}.")
    with engine.command() as state:
        commands.add_moves(state, rows, [action._move for action in batch], preempt)
        for action in batch:
            action._engine = engine
    return batch


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a simulation.

    Attributes:
        kind: What happened.
        tick: The tick at which its result was first there to see.
        names: The objects of a ``spawned`` or ``removed`` batch, the two in a collision, the robot of an
            ``action_ended``, or the robot and the obstacle of a ``hard_stop``. The slotcar, door or lift of a
            ``path_finished``, ``door_changed`` or ``lift_changed``. Empty for ``restored``.
        action: The action of an ``action_ended``.
    """

    kind: EventKind
    tick: int
    names: tuple[str, ...]
    action: MoveAction | None = None
