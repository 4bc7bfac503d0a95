"""The robots of a run: what each is doing, and which place it has a claim on."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from .._state.columns import ints_of
from .._state.state import State
from .._state.table import FOLLOW_TWIST, SLOTCAR, Flags
from ..geometry import Floats
from .orders import OrderRecord
from .plan import Plan

_STOREY = 10.0
"""Metres of driving that a metre of height counts for, since it takes a lift."""


class Step(Enum):
    """Snapshots store the numbers."""

    REST = 0
    PARK = 1
    TO_CHARGER = 2
    CHARGE = 3
    FETCH = 4
    LOAD = 5
    PICK = 6
    CARRY = 7
    UNLOAD = 8
    HAND_OVER = 9
    """Waiting for room on a station's conveyor."""
    DROP = 10
    RETURN = 11
    SET_DOWN = 12
    OFF = 13
    """It runs a tree, or has been removed."""
    PUSH = 14
    """Getting behind a loose object, or pushing it."""
    BACK_OFF = 15


@dataclass(slots=True)
class Worker:
    """Snapshots store it by field name, so none may be renamed."""

    index: int
    name: str
    row: int
    generation: int
    fleet: int
    step: Step = Step.REST
    action: int = -1
    """The id of its open action for `step`. Without one, it takes `step` up when it can."""
    place: int = -1
    """The storage cell, charger or parking place that it has a claim on."""
    order: OrderRecord | None = None
    load: str = ""
    resume: int = 0
    """The tick before which it is given nothing, after a setback."""
    setbacks: int = 0
    """While it pushes, every move counts as one."""
    done: int = 0
    failure: str = ""
    """Why its last action failed, until one succeeds."""


def distances(starts: Floats, ends: Floats) -> Floats:
    """From each start to each end. Routes are not searched: this is along the axes, as most aisles are."""
    x, y, z = (np.abs(starts[:, None, axis] - ends[None, :, axis]) for axis in range(3))
    total: Floats = x + y + _STOREY * z
    return total


class Crew:
    """The workers, and indexes that follow from them. Change a step, a claim or a pause only through here."""

    def __init__(self, state: State, plan: Plan, workers: list[Worker]) -> None:
        self._state, self.workers = state, workers
        self.by_name = {worker.name: worker for worker in workers}
        self.rows, self._generations, self.fleets, self.places, self._resume = (
            ints_of(workers, name) for name in ("row", "generation", "fleet", "place", "resume")
        )
        self.steps = ints_of([worker.step for worker in workers], "_value_")
        self.points = plan.positions
        self.holders = np.full(len(plan.places), -1, dtype=np.int64)
        """By place, the worker that has a claim on it."""
        self.holders[self.places[self.places >= 0]] = np.flatnonzero(self.places >= 0)
        self._can_charge = np.array([bool(fleet.chargers) for fleet in plan.fleets], dtype=np.bool_)[self.fleets]
        self._charge_below = plan.charge_below
        unhurried = Step.REST, Step.OFF
        self.paused = {each.index for each in workers if each.action < 0 and each.step not in unhurried}

    def set_step(self, worker: Worker, step: Step) -> None:
        worker.step, self.steps[worker.index] = step, step.value
        if step in (Step.REST, Step.OFF):
            self.paused.discard(worker.index)
        else:
            self.paused.add(worker.index)

    def claim(self, worker: Worker, place: int) -> None:
        """Give up one place for another, or with -1 for none. Whoever rests there loses it, and has to park anew."""
        if worker.place >= 0:
            self.holders[worker.place] = -1
        if place >= 0:
            if (holder := self.holders.item(place)) >= 0:
                self.claim(self.workers[holder], -1)
            self.holders[place] = worker.index
        worker.place = self.places[worker.index] = place

    def hold_back(self, worker: Worker, seconds: float) -> None:
        worker.resume = self._resume[worker.index] = self._state.tick + self._state.ticks(seconds)

    def exists(self, worker: Worker) -> bool:
        return bool(self._state.table.generation.item(worker.row) == worker.generation)

    def present(self) -> Flags:
        flags: Flags = self._state.table.generation[self.rows] == self._generations
        return flags

    def down(self) -> Flags:
        """For every worker, whether it is stalled or its battery is empty."""
        table, rows = self._state.table, self.rows
        flags: Flags = table.stalled[rows] | (table.charge[rows] <= 0) & (table.battery[rows, 0] > 0)
        return flags

    def low(self) -> Flags:
        """For every worker, whether it must charge before its next order. Without chargers it works until empty."""
        table, rows = self._state.table, self.rows
        flags: Flags = (table.charge[rows] < self._charge_below) & (table.battery[rows, 1] > 0) & self._can_charge
        return flags

    def held_back(self) -> Flags:
        return self._resume > self._state.tick

    def is_able(self, worker: Worker) -> bool:
        """Whether it works, and follows no velocity command or path request."""
        state, table, row = self._state, self._state.table, worker.row
        if worker.resume > state.tick or table.stalled.item(row) or table.control.item(row) == FOLLOW_TWIST:
            return False
        if table.role.item(row) == SLOTCAR and state.site.orders[row].unfinished:
            return False
        return not state.is_drained(row)

    def free(self) -> Flags:
        """For every worker, whether it is able, carries nothing, and does no more than rest or park."""
        state, table, rows = self._state, self._state.table, self.rows
        flags: Flags = self.steps <= Step.PARK.value
        if flags.any():
            # The spare last entry takes the -1 of all that nothing carries.
            loaded, queued = np.zeros((2, state.count + 1), dtype=np.bool_)
            loaded[table.carrier[: state.count]] = True
            queued[np.fromiter(state.queues, np.int64, len(state.queues))] = True
            flags &= ~loaded[rows]
            doubtful = self.held_back() | self.down()
            doubtful |= (table.control[rows] == FOLLOW_TWIST) | (table.role[rows] == SLOTCAR)
            for index in np.flatnonzero(flags & (doubtful | queued[rows])).tolist():
                worker = self.workers[index]
                queue = state.queues.get(worker.row)
                flags[index] = self.is_able(worker) and (not queue or queue[-1].id == worker.action)
        return flags
