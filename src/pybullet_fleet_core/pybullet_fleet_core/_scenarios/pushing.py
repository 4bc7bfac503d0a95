"""Orders to push a loose object to a place. Each move follows from where robot and object are, so nothing is kept."""

import cmath
from fnmatch import fnmatchcase

import numpy as np

from .._facade.simulation import Simulation
from .._state.actions import Move
from .._state.state import State
from .._state.table import NO_DRIVE
from ..errors import UnreachableGoalError
from ..geometry import Pose
from .crew import Crew, Step, Worker
from .loads import extent
from .orders import OrderRecord
from .plan import Plan

THERE = 0.4
"""Within this many metres of its place, an object has been pushed there."""
_MOST_MOVES = 25
"""For one order. An object that is too heavy would otherwise keep its robot for ever."""
_ASTRAY, _MOST_FOR_A_STRAY = 1.5, 8
"""An object that is so many metres beyond all places may well be against a wall, where no robot gets behind it."""
_GAP, _STROKE = 0.1, 3.0
_IN_LINE = 0.2
"""How far to the side of its middle, in metres, an object may be met."""
_PATIENCE = 1.0
"""Seconds. Two robots that push against each other gain nothing by waiting."""
_ROUND = 3.0
"""Metres of driving that going round an object counts for, since it takes several turns on the spot."""
_BACK, _ASIDE = 0.5, 0.9
_FLAT = 0.7
"""How far the side of a square is from its middle, as a share of its corners' distance."""


def pushable(state: State, pattern: str) -> list[int]:
    """The rows of the dynamic objects that are no robots, whose names fit, and that nothing carries."""
    table, rows = state.table, np.array(sorted(state.physics.bodies), dtype=np.int64)
    loose = rows[(table.drive[rows] == NO_DRIVE) & (table.carrier[rows] < 0)].tolist()
    return [row for row in loose if state.names[row] == pattern or fnmatchcase(state.names[row], pattern)]


class Pushing:
    """Points on the floor are complex numbers here."""

    def __init__(self, state: State, plan: Plan, crew: Crew) -> None:
        self._state, self._plan, self._crew = state, plan, crew

    def _at(self, row: int) -> complex:
        return complex(*self._state.table.position[row, :2].tolist())

    def _place(self, index: int) -> complex:
        return complex(*self._plan.points[index][:2])

    def is_done(self, worker: Worker, order: OrderRecord) -> bool:
        row = self._state.rows.get(worker.load)
        return row is not None and abs(self._at(row) - self._place(order.destination)) <= THERE

    def give_up(self, sim: Simulation, worker: Worker) -> str:
        """Why the order has failed, or "" while it is worth another move. A stray is put back on a free place."""
        state, row = self._state, self._state.rows.get(worker.load)
        if row is not None and worker.setbacks >= _MOST_FOR_A_STRAY:
            places, (x, y, z) = np.array(self._plan.points)[:, :2], state.table.position[row].tolist()
            if np.maximum(places.min(axis=0) - (x, y), (x, y) - places.max(axis=0)).max() > _ASTRAY:
                others = state.table.position[[*state.physics.bodies, *(each.row for each in self._crew.workers)], :2]
                room = np.linalg.norm(places[:, None] - others, axis=2).min(axis=1)
                if room.max() > sum(extent(state.model_of(each)).radius for each in (row, worker.row)):
                    sim[worker.load].set_pose(Pose([*places[room.argmax()].tolist(), z]))
                    return "An object had strayed from the places, and was put back on one."
        return f"{worker.load!r} was not at its place after {_MOST_MOVES} moves." * (worker.setbacks >= _MOST_MOVES)

    def next_move(self, worker: Worker, order: OrderRecord, pattern: str) -> Move:
        state, robot = self._state, worker.row
        reverse = False
        if worker.step is Step.BACK_OFF:
            ahead = cmath.rect(1.0, state.table.yaw.item(robot))
            shove = self._shove(robot) / ahead
            # Two that stand back to back would only press harder by reversing.
            reverse = shove.real <= 0
            clear = self._at(robot) + _BACK * ahead * (-1 if reverse else 1)
            # Both of two that meet head on go to their right, and so pass each other.
            path = [clear, clear + 1j * _ASIDE * ahead * (1 if shove.imag > abs(shove.real) else -1)]
        else:
            if worker.load not in state.rows:
                worker.load = self._choose(robot, order, pattern)
            path = self._way(robot, state.rows[worker.load], self._place(order.destination))
        height = state.table.position.item(robot, 2)
        return Move([(point.real, point.imag, height) for point in path], None, reverse, None, _PATIENCE)

    def _shove(self, robot: int) -> complex:
        """The force of all that it pressed on in the last step."""
        met = (each for each in self._state.physics.contacts if robot in (each.first, each.second) and not each.support)
        return sum((complex(*each.normal[:2]) * each.force * (1 if each.first == robot else -1) for each in met), 0j)

    def _choose(self, robot: int, order: OrderRecord, pattern: str) -> str:
        """The one nearest the origin, of those that no robot has and that are not there already."""
        state, plan, goal = self._state, self._plan, self._place(order.destination)
        taken = {worker.load for worker in self._crew.workers}
        rows = [
            row
            for row in pushable(state, pattern)
            if state.names[row] not in taken and abs(self._at(row) - goal) > 2 * THERE
        ]
        if not rows:
            raise UnreachableGoalError("No loose object was free to be pushed.")
        distances = np.linalg.norm(state.table.position[rows] - plan.points[order.origin], axis=1)
        middles = np.array([self._at(row) for row in rows])
        beyond = ((self._at(robot) - middles) / (goal - middles)).real > 0
        return state.names[rows[int((distances + _ROUND * beyond).argmin())]]

    def _way(self, robot: int, item: int, goal: complex) -> list[complex]:
        """Through the object if the robot is behind it, and otherwise round it to there."""
        middle = self._at(item)
        left, onward = abs(goal - middle), cmath.rect(1.0, cmath.phase(goal - middle))
        radii = sum(extent(self._state.model_of(row)).radius for row in (robot, item))
        clear = radii + _GAP
        # In the object's frame, whose x axis points at the goal.
        here = (self._at(robot) - middle) / onward
        side = 1j * clear * (1 if here.imag >= 0 else -1)
        stroke = min(left, _STROKE)
        if here.real < 0 and abs(here.imag) * stroke < _IN_LINE * (stroke - here.real):
            path = [stroke - _FLAT * radii * cmath.rect(1.0, cmath.phase(stroke - here))]
        else:
            path = [side + min(here.real, _FLAT * clear)] if here.real > 0 and abs(here.imag) < radii else []
            path += [side - _FLAT * clear] if here.real > -_FLAT * clear else []
            path.append(complex(-clear))
        return [middle + point * onward for point in path]
