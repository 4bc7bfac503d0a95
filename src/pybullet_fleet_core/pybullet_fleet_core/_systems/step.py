"""The built-in stages of a step, in their order."""

import numpy as np

from .._backends.constants import ARRIVED, GAVE_UP, HALTED, HARD_STOP
from .._backends.interface import SimBackend
from .._state.state import State
from .._state.table import NO_DRIVE, SLOTCAR
from .._state.timers import Timers
from .._state.traffic import Mode
from . import actions, contacts, handling, moves, site, waits  # noqa: F401 (importing them adds their runners)
from .removal import remove
from .site import slotcars
from .traffic import stage as traffic


def step(state: State, backend: SimBackend, timers: Timers) -> None:
    """Advance the world by one tick. No user code runs in here."""
    if state.starting:
        actions.start_pending(backend.scene)
        timers.lap("actions")
    if state.traffic.riders or state.traffic.doors or state.traffic.lifts:
        traffic.update(backend.scene)
        timers.lap("traffic")
    if state.site.holding and (spent := site.return_items(backend.scene)):
        remove(backend.scene, np.array(spent))
    heights = None
    if state.site.busy:
        backend.refresh(timers)
        heights = site.prepare(backend.scene)
        timers.lap("site")
    signalled, touching = backend.advance(timers)
    # The tick turns first, so that events carry the time at which their outcome is there to see.
    state.tick += 1
    if signalled:
        _take_signals(state, backend)
        timers.lap("actions")
    if state.tick in state.handling.timers:
        handling.belts.wake_due(state)
        timers.lap("actions")
    if state.posing or state.tick in state.alarms:
        actions.wake_due(backend.scene)
        timers.lap("actions")
    if heights is not None:
        site.settle(backend.scene, heights)
        timers.lap("site")
    contacts.report(state, touching)
    timers.lap("contacts")
    timers.steps += 1


def _take_signals(state: State, backend: SimBackend) -> None:
    """Turn what the drives signalled in the last step into outcomes and events."""
    rows = np.flatnonzero(backend.signals)
    for row, signal in zip(rows.tolist(), backend.signals[rows].tolist(), strict=True):
        if signal & HARD_STOP:
            state.emit("hard_stop", (state.names[row], state.names[state.table.blocker[row]]))
        if state.table.role[row] == SLOTCAR:
            if signal & (ARRIVED | GAVE_UP | HALTED):
                slotcars.take_signal(state, row, signal)
        elif state.table.drive[row] == NO_DRIVE:
            handling.take_signal(backend.scene, row, signal)
        elif (rider := state.traffic.riders.get(row)) and rider.mode == Mode.GOING:
            traffic.take_signal(state, row, signal)
        else:
            actions.take_signal(backend.scene, row, signal)
