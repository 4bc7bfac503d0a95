"""One fleet step of the dynamic bodies: find the islands, share out those that are awake, and gather the results."""

from operator import attrgetter
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..._state.state import State
from ..._state.table import Flags, Ints
from ..._state.timers import Timers
from ..mjx import Solve, load_mjx
from ..scene import Scene
from .balance import share_out
from .batch import CONTACT, Batch, Records
from .crew import Crew
from .envelopes import Envelopes
from .islands import Islands, find_islands
from .setup import Setup
from .shares import chained, joined, share_of, take_results, whole_scene
from .sleep import Sleep, field_of, records_of
from .surroundings import Before, Surroundings

__all__ = ["Before", "Dynamics"]

_AS_TUPLE = attrgetter(*CONTACT.names or ())


class _Lull(NamedTuple):
    """A step in which all slept. The next has the same outcome if it has the same `givens`."""

    givens: tuple[object, ...]
    islands: Islands
    contacts: Records


def _givens(
    state: State, setup: Setup, batch: Batch, surroundings: Surroundings, islands: Islands
) -> tuple[object, ...]:
    arrays = *batch, *surroundings.around(islands.searched), field_of(records_of(state, batch), "rested")
    return setup, *(array.tobytes() for array in arrays)


def _apart(islands: Islands, awake: Flags) -> dict[int, Ints]:
    """The bodies of each island that is awake."""
    return {label: np.flatnonzero(islands.label == label) for label in np.unique(islands.label[awake]).tolist()}


class Dynamics:
    """It is no part of the state, and outlives a restore."""

    def __init__(self) -> None:
        self._crew = Crew()
        self._envelopes: Envelopes | None = None
        self._homes: Ints = np.zeros(0, dtype=np.int64)
        """By row, the worker that had it last."""
        self._contacts: Records | None = None
        """Those of the last step, which the state has as records."""
        self._lull: _Lull | None = None

    def close(self) -> None:
        """End the workers and shut the window. The workers start again when they are needed."""
        self._crew.close()

    def show_window(self) -> None:
        """From now on the main process does all the work, since a window shows only its own bodies."""
        self._crew.show_window()

    def reset(self) -> None:
        """After a restore."""
        self._crew.forget()
        self._envelopes, self._homes, self._contacts = None, self._homes[:0], None
        self._lull = None

    def step(self, scene: Scene, batch: Batch, before: Before, timers: Timers) -> Records:
        """Advance `batch`, the dynamic bodies by rising row, and return the contacts. If it raises, nothing changed."""
        state, physics, began = scene.state, scene.state.physics, perf_counter()
        settings, everyone = state.settings, np.arange(len(batch.bodies))
        before.skip(state, scene.jumped or [])
        scene.jumped = None
        if physics.engine == "mjx":
            # A restore can have changed the engine under PyBullet's window.
            self._crew.close()
        self._crew.limit(physics.profile.island_threads)
        if not len(everyone):
            return np.zeros(0, CONTACT)
        if self._envelopes is None or self._envelopes.version != state.roster_version:
            self._envelopes = Envelopes(state)
        setup = Setup(settings.timestep, physics.profile, physics.method, settings.collision_margin, physics.ground)
        surroundings = Surroundings(state, self._envelopes, before, batch.bodies["row"])
        lull, self._lull = self._lull, None
        if lull and not self._crew.window and lull.givens == _givens(state, setup, batch, surroundings, lull.islands):
            self._lull, batch.bodies["bounds"] = lull, lull.islands.boxes
            timers.add("physics/islands", perf_counter() - began)
            return lull.contacts.copy()
        start = joined((batch, everyone))
        extents = self._envelopes.of(start)
        islands = find_islands(setup, start, extents, surroundings)
        sleep = Sleep(state, setup, start, extents, islands)
        start.bodies["bounds"] = islands.searched
        solve: Solve = self._crew.solve
        if physics.engine == "mjx":
            members, solve = _apart(islands, sleep.awake), load_mjx()
        else:
            members = self._share_out(state, start, islands, sleep.awake, self._envelopes)
        if self._crew.window:
            shares = {0: whole_scene(start, sleep.awake, surroundings)}
        else:
            shares = {number: share_of(start, picked, islands) for number, picked in members.items()}
        found = [self._kept_contacts(state, start.bodies["row"][~sleep.awake])]
        timers.add("physics/islands", perf_counter() - began)

        results = solve(setup, shares, state.models, timers)
        end = joined((start, everyone))
        end.bodies["velocity"], end.bodies["bounds"], end.joints["speed"] = 0.0, islands.boxes, 0.0
        for picked, (result, contacts) in zip(members.values(), results, strict=True):
            take_results(end, picked, result)
            found.append(contacts)
        contacts = chained(found)
        self._contacts = contacts.take(np.lexsort((contacts["second"], contacts["first"])))
        if sleep.awake.any():
            sleep.count(end)
        elif not (start.bodies["velocity"].any() or start.joints["speed"].any()):
            self._lull = _Lull(_givens(state, setup, batch, surroundings, islands), islands, self._contacts)
        take_results(batch, everyone, end)
        return self._contacts.copy()

    def _share_out(
        self, state: State, batch: Batch, islands: Islands, awake: Flags, envelopes: Envelopes
    ) -> dict[int, Ints]:
        """The bodies of each worker that has some."""
        picked, workers = np.flatnonzero(awake), state.physics.profile.island_threads
        if self._crew.window:
            return {0: picked}
        if not len(picked):
            return {}
        if len(self._homes) < state.count:
            self._homes = np.concatenate([self._homes, np.full(state.count - len(self._homes), -1)])
        rows, joints = batch.bodies["row"][picked], batch.bodies["joint_count"][picked]
        if workers == 1:
            self._homes[rows] = 0
            return {0: picked}
        cost = envelopes.links(rows) + 2 * joints
        chosen = self._homes[rows] = share_out(islands.label[picked], cost, self._homes[rows], workers)
        return {number: picked[chosen == number] for number in np.unique(chosen).tolist()}

    def _kept_contacts(self, state: State, sleepers: Ints) -> Records:
        if not len(sleepers):
            return np.zeros(0, CONTACT)
        if (last := self._contacts) is None:
            last = np.array(list(map(_AS_TUPLE, state.physics.contacts)), dtype=CONTACT)
        # The last is for the ground.
        asleep = np.zeros(state.count + 1, dtype=np.bool_)
        asleep[sleepers] = True
        return last.compress(asleep[last["first"]] | asleep[last["second"]])
