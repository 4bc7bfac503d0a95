"""The life of an action: queued, started, and ended exactly once. What happens in between is up to its runner."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from .._backends.scene import Scene
from .._state.actions import ActionRecord, ActionStatus, Outcome
from .._state.state import State
from .._state.table import IDLE, Ints
from ..errors import ErrorCode
from .traffic import reservations

A = TypeVar("A", bound=ActionRecord)


class Runner(Generic[A]):
    """What one kind of action does. It keeps nothing itself, and is called only when something has happened."""

    def check(self, state: State, row: int, action: A) -> None:
        """Raise a `FleetError` if this robot could never do it. It changes nothing."""

    def start(self, scene: Scene, action: A) -> None:
        """The action is now running, and its robot brakes unless this drives it. This may end it."""

    def start_all(self, scene: Scene, batch: Sequence[A]) -> None:
        for action in batch:
            self.start(scene, action)

    def wake(self, scene: Scene, action: A) -> None:
        """Its alarm is due, or the joints that it awaits are at their targets. Neither is set any more."""

    def signal(self, scene: Scene, action: A, bits: int) -> None:
        """The backend has signalled something about its robot."""

    def displaced(self, scene: Scene, action: A) -> None:
        """Its robot has been teleported or lifted, or has had its charge or its joints set from outside."""

    def halt(self, state: State, action: A) -> None:
        """It was running and is ending, for whatever reason."""

    def distance_left(self, state: State, action: A) -> float:
        return 0.0


RUNNERS: dict[type[ActionRecord], Runner[Any]] = {}


def runs(kind: type[A]) -> Callable[[type[Runner[A]]], type[Runner[A]]]:
    """Make a class the runner of a kind of action."""

    def register(runner: type[Runner[A]]) -> type[Runner[A]]:
        RUNNERS[kind] = runner()
        return runner

    return register


def running(state: State, row: int) -> ActionRecord | None:
    queue = state.queues.get(row)
    return queue[0] if queue and queue[0].status is ActionStatus.RUNNING else None


def enqueue(state: State, row: int, action: ActionRecord) -> None:
    action.id, action.row = state.next_action_id, row
    state.next_action_id += 1
    queue = state.queues.setdefault(row, [])
    queue.append(action)
    if len(queue) == 1:
        state.starting.add(row)


def close(state: State, action: ActionRecord, name: str, status: ActionStatus, code: ErrorCode, message: str) -> None:
    """Record and announce the outcome of an action that no queue holds any more."""
    action.status, action.code, action.message = status, code, message
    state.emit("action_ended", (name,), action)


def end(
    state: State, action: ActionRecord, status: ActionStatus, code: ErrorCode = ErrorCode.NONE, message: str = ""
) -> None:
    """End an open action."""
    row, queue = action.row, state.queues[action.row]
    if action.status is ActionStatus.RUNNING:
        _disarm(state, action)
        RUNNERS[type(action)].halt(state, action)
    queue.remove(action)
    if not queue:
        del state.queues[row]
        state.starting.discard(row)
        # Now that it is idle, they can move it aside.
        reservations.stir_waiters(state.traffic, row)
    elif queue[0].status is ActionStatus.PENDING:
        state.starting.add(row)
    if action.notify in state.services:
        state.outcomes.setdefault(action.notify, []).append(Outcome(action.id, state.names[row], status, code, message))
    close(state, action, state.names[row], status, code, message)


def succeed(state: State, action: ActionRecord) -> None:
    end(state, action, ActionStatus.SUCCEEDED)


def fail(state: State, action: ActionRecord, code: ErrorCode, message: str) -> None:
    end(state, action, ActionStatus.FAILED, code, message)


def end_all(state: State, row: int, status: ActionStatus, code: ErrorCode, message: str) -> None:
    """End every open action of a robot."""
    for action in list(state.queues.get(row, ())):
        end(state, action, status, code, message)


def forget(state: State, rows: Ints) -> None:
    """Fail the actions of, and on, objects that are about to be removed."""
    for row in rows.tolist():
        end_all(state, row, ActionStatus.FAILED, ErrorCode.REMOVED, f"{state.names[row]!r} was removed.")
    gone = set(rows.tolist())
    for action in [action for row in sorted(state.queues) for action in state.queues[row]]:
        if missing := gone.intersection(action.objects):
            fail(state, action, ErrorCode.REMOVED, f"{state.names[min(missing)]!r} was removed.")


def _disarm(state: State, action: ActionRecord) -> None:
    if (rows := state.alarms.get(action.due)) is not None:
        rows.discard(action.row)
        if not rows:
            del state.alarms[action.due]
    state.posing.discard(action.row)
    action.due, action.awaits_joints = -1, False


def set_alarm(state: State, action: ActionRecord, ticks: int) -> None:
    """Wake a running action after `ticks` more steps, at least one. This replaces what it was waiting for."""
    _disarm(state, action)
    action.due = state.tick + max(ticks, 1)
    state.alarms.setdefault(action.due, set()).add(action.row)


def await_joints(state: State, action: ActionRecord) -> None:
    """Wake a running action after the step that leaves its robot's joints at their targets."""
    _disarm(state, action)
    action.awaits_joints = True
    state.posing.add(action.row)


def start_pending(scene: Scene) -> None:
    """Start the first action of each robot that has none running. One that ends at once makes way for the next."""
    state = scene.state
    while state.starting:
        batches: dict[type[ActionRecord], list[ActionRecord]] = {}
        for row in sorted(state.starting):
            action = state.queues[row][0]
            action.status, state.table.control[row] = ActionStatus.RUNNING, IDLE
            if row in state.traffic.riders:
                reservations.cut_short(state, row)
            batches.setdefault(type(action), []).append(action)
        state.starting.clear()
        for kind, batch in batches.items():
            RUNNERS[kind].start_all(scene, [action for action in batch if action.status is ActionStatus.RUNNING])


def wake_due(scene: Scene, lagging: Iterable[int] = ()) -> None:
    """After a step: wake the actions whose alarm is due, or whose joints have arrived and are not `lagging`."""
    state = scene.state
    rows = sorted(state.alarms.get(state.tick, set()) | state.posing.difference(scene.bending, lagging))
    for action in [state.queues[row][0] for row in rows]:
        if action.status is ActionStatus.RUNNING:
            _disarm(state, action)
            RUNNERS[type(action)].wake(scene, action)


def take_signal(scene: Scene, row: int, bits: int) -> None:
    if action := running(scene.state, row):
        RUNNERS[type(action)].signal(scene, action, bits)


def displaced(scene: Scene, rows: Ints) -> None:
    """Tell the running actions of `rows` that something has changed their robots from outside."""
    for row in sorted(scene.state.queues.keys() & rows.tolist()) if scene.state.queues else ():
        if action := running(scene.state, row):
            RUNNERS[type(action)].displaced(scene, action)


def give_up(state: State, action: ActionRecord) -> None:
    """Fail the action of a robot that has been held up for too long, and name the cause."""
    table, row = state.table, action.row
    blocker, waited = table.blocker[row], table.blocked_ticks[row] * state.settings.timestep
    if blocker == row and not table.stalled[row] and not state.is_drained(row):
        message = f"{state.names[row]!r} could not move for {waited:g} s: it slips, or its motors are too weak."
        fail(state, action, ErrorCode.BLOCKED, message)
        return
    if blocker == row and not table.stalled[row]:
        fail(state, action, ErrorCode.BATTERY_EMPTY, f"The battery of {state.names[row]!r} is empty.")
        return
    cause = kind_of_stall(state, row) if blocker == row else f"blocked by {state.names[blocker]!r}"
    fail(state, action, ErrorCode.BLOCKED, f"{state.names[row]!r} was {cause} for {waited:g} s.")


def kind_of_stall(state: State, row: int) -> str:
    body = state.physics.bodies.get(row)
    return "tipped over" if body and body.guide and body.guide.tipped else "stalled"
