"""Collision reports, and the events at which a contact begins and ends."""

import numpy as np

from .._kernel import absent_keys
from .._state.records import EventKind
from .._state.state import State, pair_rows
from .._state.table import Flags, Ints


def named(state: State, keys: Ints) -> list[tuple[str, str]]:
    """The pairs of names behind `keys`, each in alphabetical order."""
    low, high = pair_rows(keys)
    pairs = zip(map(state.names.__getitem__, low.tolist()), map(state.names.__getitem__, high.tolist()), strict=True)
    return [(a, b) if a < b else (b, a) for a, b in pairs]


def _announce(state: State, kind: EventKind, keys: Ints) -> None:
    if kind in state.events.watched:
        for pair in named(state, keys):
            state.emit(kind, pair)


def report(state: State, touching: Ints) -> None:
    """Take in the pairs that touched during the step that has just ended, and report if a report is due."""
    interval = state.settings.collision_interval
    if interval > 1:
        state.gathered = np.union1d(state.gathered, touching)
        if state.tick % interval:
            return
        touching, state.gathered = state.gathered, state.gathered[:0]
    _replace(state, touching)


def _replace(state: State, touching: Ints) -> None:
    if touching is state.contacts:
        return
    began = absent_keys(touching, state.contacts)
    state.collision_count += len(began)
    if "collision_ended" in state.events.watched:
        _announce(state, "collision_ended", absent_keys(state.contacts, touching))
    _announce(state, "collision_began", began)
    state.contacts = touching


def forget(state: State, rows: Ints) -> None:
    """End the contacts of objects that are about to be removed, while they still have names."""

    def involved(keys: Ints) -> Flags:
        low, high = pair_rows(keys)
        return np.isin(low, rows) | np.isin(high, rows)

    # What they touched since the last report is reported now, or it never would be.
    unreported = involved(state.gathered)
    _replace(state, np.union1d(state.contacts, state.gathered[unreported]))
    _replace(state, state.contacts[~involved(state.contacts)])
    state.gathered = state.gathered[~unreported]
