"""What a `Simulation` and its handles share: the state, the backend, and the user's code around them."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .._backends import make_backend
from .._backends.dynamics.stepper import Dynamics
from .._backends.interrupts import uninterrupted
from .._backends.scene import Scene
from .._models.description import Model
from .._state.actions import ActionRecord, ActionStatus
from .._state.records import EventKind
from .._state.snapshot import Snapshot
from .._state.state import State
from .._state.timers import Timers
from .._systems import actions
from .._systems.step import step
from ..errors import ErrorCode, SnapshotError, UnsupportedError
from . import services

if TYPE_CHECKING:
    from .._systems.routes import Routes

Listener = Callable[[EventKind, int, tuple[str, ...], ActionRecord | None], None]


class Command(NamedTuple):
    """A public call that changes a simulation. `journal.command` makes them."""

    name: str
    function: Callable[..., Any]
    repeatable: bool
    """Whether a replay can call it again. If not, the recording holds the state that it led to."""


class Journal(Protocol):
    """What records a simulation. Where it cannot go on it takes itself off the engine, and raises."""

    def call(self, command: Command, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Carry out a command from outside with `Engine.apply`, and note it."""

    def before_step(self) -> None:
        """All commands of this tick have been given."""

    def after_step(self, *, disturbed: bool) -> None:
        """The tick has turned, and no callback has run yet. It is `disturbed` if a service or a system raised."""

    def idle(self) -> None:
        """Wall time passes without a step."""


class Player(Protocol):
    """What the steps of a playback do in place of simulating."""

    shown: int
    """The recording's time of what the state shows, in nanoseconds."""

    def __call__(self) -> bool:
        """Let one timestep pass. Returns whether there is something new to see."""


class Engine:
    """Runs steps and calls the user's code between them.

    An exception from that code is held back until the step is whole and every other callback has had its turn.
    """

    def __init__(self, state: State, backend: str, threads: int) -> None:
        self.state = state
        self.backend = make_backend(backend, state, threads)
        self.dynamics = Dynamics()
        self.timers = Timers()
        self.inbox: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self.system_code: dict[str, Callable[..., Any]] = {}
        self.simulation: Any = None
        """The `Simulation` around it, for services, and for the layers above that are given only a handle."""
        self.run_system: Callable[[str], None] = lambda name: None
        # Replaced and never edited, so that a callback can subscribe or unsubscribe while they are being called.
        self.step_callbacks: tuple[Callable[[], object], ...] = ()
        self.listeners: tuple[tuple[EventKind, Listener], ...] = ()
        self.journal: Journal | None = None
        self.player: Player | None = None
        self.routes: Routes | None = None
        """The recorded ones, in a playback."""
        self.find_model: Callable[[Callable[[], Model]], Model] = lambda load: load()
        """What a command loads a model through. A recording keeps the model, and a replay needs no file."""
        self.scanned: tuple[object, Scene] | None = None
        """The scene that lidars last needed beside the backend's, and what it was made from."""
        self.inside = False
        """Whether a command, a service or a system is running. A replay makes their calls again by itself."""
        self._holds = 0
        self._stepping = threading.Lock()
        self._in_systems = False
        self._delivering = False
        self._errors: list[BaseException] = []

    def step(self, count: int) -> None:
        if self.inside or not self._stepping.acquire(blocking=False):
            raise UnsupportedError("step() was called during a step, from a callback or from another thread.")
        try:
            self.timers.start()
            for _ in range(count):
                self._one_step()
                if self._errors:
                    break
            if not count:
                self._apply_inbox()
                if self.journal is not None:
                    self._call(self.journal.idle)
        finally:
            self._in_systems = self.inside = self._delivering = False
            self._stepping.release()
        if self._errors:
            self._raise_held_back()

    def _one_step(self) -> None:
        if self.inbox:
            self._apply_inbox()
            self.timers.lap("commands")
        if self.player is None:
            self._simulate()
        elif not self.player():
            return
        if self.step_callbacks or self.state.events.pending:
            self._deliver()
            for callback in self.step_callbacks:
                self._call(callback)
            self._deliver()
            self.timers.lap("callbacks")

    def _simulate(self) -> None:
        if self.journal is not None:
            self._call(self.journal.before_step)
            self.timers.lap("recording")
        if self.state.services:
            self._run_services()
            self.timers.lap("work")
        if self.state.systems:
            self._run_systems()
            self.timers.lap("systems")
        uninterrupted(self._built_in_stages)

    def _built_in_stages(self) -> None:
        if (error := step(self.state, self.backend, self.timers, self.dynamics)) is not None:
            self._errors.append(error)
        if self.journal is not None:
            self._call(partial(self.journal.after_step, disturbed=bool(self._errors)))
            self.timers.lap("recording")

    def _apply_inbox(self) -> None:
        # Only what is there now, so that a busy producer cannot hold up the step.
        for _ in range(len(self.inbox)):
            command, future = self.inbox.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(command())
                except BaseException as error:
                    future.set_exception(error)
                    # Ctrl-C and SystemExit are meant for the stepping thread too.
                    if not isinstance(error, Exception):
                        self._errors.append(error)
        self._deliver()

    def _run_services(self) -> None:
        self._in_systems = self.inside = True
        for service in list(self.state.services.values()):
            self._call(service.update, self.simulation)
        self._in_systems = self.inside = False

    def _run_systems(self) -> None:
        self._in_systems = self.inside = True
        for name in list(self.state.systems):
            if name in self.state.systems:
                self._call(self.run_system, name)
        self._in_systems = self.inside = False

    def _call(self, callback: Callable[..., Any], *arguments: Any) -> None:
        try:
            callback(*arguments)
        except BaseException as error:
            self._errors.append(error)

    def _deliver(self) -> None:
        self._delivering = True
        pending = self.state.events.pending
        while pending:
            event = pending.popleft()
            for kind, listener in self.listeners:
                if kind == event[0]:
                    self._call(listener, *event)
        self._delivering = False

    def _raise_held_back(self) -> None:
        (first, *others), self._errors = self._errors, []
        for other in others[:5]:
            first.add_note(f"Another callback raised {other!r}.")
        raise first

    @contextmanager
    def command(self) -> Iterator[State]:
        """Make one of several commands: no callback runs between them."""
        self._holds += 1
        try:
            yield self.state
        finally:
            self._holds -= 1
        self._settle()

    def obey(self, command: Command, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Carry out a command from outside."""
        if self.player is not None:
            self.require_live("takes no commands")
        result = (self.apply if self.journal is None else self.journal.call)(command, args, kwargs)
        self._settle()
        return result

    def apply(self, command: Command, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            self.inside = True
            return command.function(*args, **kwargs)
        finally:
            self.inside = False

    def _settle(self) -> None:
        """Deliver a command's events, unless the step or the delivery that it is part of will."""
        pending = self.state.events.pending
        if pending and not (self.inside or self._holds or self._delivering or self._stepping.locked()):
            self._deliver()
            if self._errors:
                self._raise_held_back()

    def require_live(self, refusal: str) -> None:
        if self.player is not None:
            raise UnsupportedError(
                f"A playback only shows what was recorded, and {refusal}. Recording.simulation() gives the whole state."
            )

    def set_listeners(self, listeners: tuple[tuple[EventKind, Listener], ...]) -> None:
        self.listeners = listeners
        self.state.events.watched = {kind for kind, _ in listeners}

    def require_whole_step(self, what: str) -> None:
        self.require_live(f"cannot {what}")
        if self._in_systems:
            raise SnapshotError(f"A system or controller runs inside a step and cannot {what}. Use on_step.")

    @property
    def code(self) -> services.Code:
        """All of the user's code that a snapshot needs, by name."""
        of_services = (item for service in self.state.services.values() for item in service.code.items())
        return {**dict(of_services), **self.system_code}

    def adopt(self, snapshot: Snapshot, code: services.Code) -> None:
        """Swap in a restored state. Nothing changes if that fails."""
        state, known = snapshot.state, {**self.code, **code}
        system_code = {name: services.need(known, name, system.kind) for name, system in state.systems.items()}
        services.revive(snapshot, known)
        backend = make_backend(self.backend.name, state, self.backend.threads)
        with self.command() as old:
            state.events = old.events
            self.state, self.backend = state, backend
            self.system_code = system_code
            self.dynamics.reset()
            _hand_over_actions(old, state)
            # They point back at it, which would leave all of the old state to the garbage collector.
            old.services = {}
            state.emit("restored", ())


def _hand_over_actions(old: State, new: State) -> None:
    """Let each open action that the snapshot also holds go on under the same object, and end the others."""
    heard = "action_ended" in new.events.watched
    for row, queue in old.queues.items():
        if not heard and not [action for action in queue if action.handle is not None]:
            continue
        same_robot = new.rows.get(old.names[row]) == row
        restored = {action.id: action for action in new.queues.get(row, []) if same_robot}
        for action in queue:
            if (twin := restored.get(action.id)) is None or twin.request != action.request:
                message = "A snapshot that does not hold this action was restored."
                actions.close(new, action, old.names[row], ActionStatus.CANCELED, ErrorCode.RESTORED, message)
            elif action.handle is not None:
                twin.handle, action.handle._record = action.handle, twin
