"""The built-in stages of a step, in their order."""

from .._backends.interface import SimBackend
from .._state.state import State
from .._state.timers import Timers
from . import actions, contacts


def step(state: State, backend: SimBackend, timers: Timers) -> None:
    """Advance the world by one tick. No user code runs in here."""
    if state.starting:
        actions.start_pending(state)
        timers.lap("actions")
    signalled, touching = backend.advance(timers)
    # The tick turns first, so that events carry the time at which their outcome is there to see.
    state.tick += 1
    if signalled:
        actions.take_signals(state, backend)
        timers.lap("actions")
    contacts.report(state, touching)
    timers.lap("contacts")
    timers.steps += 1
