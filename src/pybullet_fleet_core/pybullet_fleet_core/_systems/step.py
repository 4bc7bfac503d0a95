"""The built-in stages of a step, in their order."""

import numpy as np

from .._backends.constants import ARRIVED, GAVE_UP, HALTED, HARD_STOP
from .._backends.dynamics.stepper import Dynamics
from .._backends.interface import SimBackend
from .._state.state import State
from .._state.table import NO_DRIVE, SLOTCAR, Ints
from .._state.timers import Timers
from .._state.traffic import Mode
from ..errors import FleetError
from . import actions, contacts, handling, moves, site, waits  # noqa: F401 (importing them adds their runners)
from .physics import stage as physics
from .removal import remove
from .site import slotcars
from .traffic import stage as traffic


def step(state: State, backend: SimBackend, timers: Timers, dynamics: Dynamics) -> FleetError | None:
    """Advance the world by one tick. No user code runs in here. Returns the error of the physics engine, if any."""
    if not state.physics.bodies:
        touching, error = _follow_rules(state, backend, timers, None), None
        if state.physics.engine:
            touching = physics.collisions(state, touching, touching[:0])
    else:
        stage = physics.Stage(backend.scene, dynamics)
        timers.lap("physics")
        touching = _follow_rules(state, backend, timers, stage)
        touching, error = physics.collisions(state, touching, stage.finish(timers)), stage.error
        timers.lap("physics")
    contacts.report(state, touching)
    timers.lap("contacts")
    timers.steps += 1
    return error


def _follow_rules(state: State, backend: SimBackend, timers: Timers, stage: physics.Stage | None) -> Ints:
    """Move all that is kinematic, and the guides of what is not. Returns the pairs that touched."""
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
    if stage is not None:
        stage.before_motion()
    signalled, touching = backend.advance(timers)
    # The tick turns first, so that events carry the time at which their outcome is there to see.
    state.tick += 1
    lagging = () if stage is None else stage.after_motion(backend.signals)
    if signalled or stage is not None:
        _take_signals(state, backend)
        timers.lap("actions")
    if state.tick in state.handling.timers:
        handling.belts.wake_due(state)
        timers.lap("actions")
    if state.posing or state.tick in state.alarms:
        actions.wake_due(backend.scene, lagging)
        timers.lap("actions")
    if heights is not None:
        site.settle(backend.scene, heights)
        timers.lap("site")
    return touching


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
