"""What robots carry: racks that they lift, and items that are handed onto their decks."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from .._backends.parts import pose_model
from .._facade.conveyors import Conveyor
from .._facade.simulation import Simulation
from .._models.description import Model, Vector
from .._models.inverse_kinematics import joints_above
from .._state.handling import Drop, Pick
from .._state.state import State
from .._systems.handling import belts, holding
from .._systems.handling.bulk import bulk_at
from .._systems.handling.grippers import Deck, Lifter, gripper_of
from . import stock
from .crew import Worker
from .plan import Plan, Stream

_SUNK = 0.045
"""Models of real robots reach up to 4 cm below their origin, and are meant to stand with that on the floor."""
_HOVER = 0.02
_LOAD_MARGIN = 0.025


class Extent(NamedTuple):
    radius: float
    """Of the circle about its origin that it turns in."""
    rise: float
    """The height of its origin when it stands on a floor."""
    top: float


_extents: WeakKeyDictionary[Model, Extent] = WeakKeyDictionary()


def extent(model: Model) -> Extent:
    if model not in _extents:
        boxes = pose_model(model, False, np.zeros((1, len(model.movable_joints)))).bounds()
        radius = np.hypot(*np.maximum(-boxes[:, :2], boxes[:, 3:5]).T).max(initial=0.0)
        depth, top = -boxes[:, 2].min(initial=0.0), boxes[:, 5].max(initial=0.0)
        _extents[model] = Extent(float(radius), float(depth) if depth > _SUNK else 0.0, float(top))
    return _extents[model]


def width_of(load: Model) -> float:
    """The clearance that robots need to carry it."""
    return 2 * extent(load).radius + _LOAD_MARGIN


def lifts(robot: Model, rack: Model) -> bool:
    """Whether a robot has a plate that fits under a rack, and reaches up to it."""
    plate = gripper_of(robot, None)
    if not isinstance(plate, Lifter):
        return False
    gap = bulk_at(rack, stock.UPRIGHT).underside - extent(robot).rise - plate.top
    return 0 <= gap < (plate.raised - plate.lowered) * plate.rise


def _deck_of(robot: Model) -> str | None:
    """The link that takes a delivery, where that is not what the robot picks with by itself."""
    if isinstance(gripper_of(robot, None), Deck):
        return None
    return next((link.name for index, link in enumerate(robot.links) if not joints_above(robot, index)), None)


class Loads:
    def __init__(self, state: State, plan: Plan, pools: dict[str, stock.Pool]) -> None:
        self._state, self._plan, self.pools = state, plan, pools

    def holds(self, worker: Worker) -> bool:
        row = self._state.rows.get(worker.load)
        return row is not None and self._state.table.carrier.item(row) == worker.row

    def _above(self, robot: int, item: int) -> Vector:
        """Where an item is handed to a robot and taken from it. Beside it there may be a wall, or another robot."""
        state = self._state
        (x, y, z), foot = state.table.position[robot].tolist(), bulk_at(state.model_of(item), stock.UPRIGHT).foot
        gap = _HOVER + state.settings.collision_margin
        return x - foot[0], y - foot[1], z + extent(state.model_of(robot)).top + gap - foot[2]

    def _reach(self, robot: int) -> float:
        return extent(self._state.model_of(robot)).top + holding.DECK_REACH

    def pick(self, sim: Simulation, worker: Worker, stream: Stream) -> Pick:
        """Choose the robot's load, and bring it there if it is an item."""
        state = self._state
        if stream.moves_racks:
            worker.load = self._plan.racks[worker.place]
            return Pick(worker.load, None, None, source=state.rows.get(worker.load, -1))
        worker.load = stock.next_spare(sim, self.pools, stream.item)
        row = state.rows[self.pools[stream.item].spare.pop()]
        stock.teleport(sim, row, self._above(worker.row, row))
        return Pick(worker.load, _deck_of(state.model_of(worker.row)), self._reach(worker.row), source=row)

    def drop(self, worker: Worker) -> Drop:
        row = self._state.rows[worker.load]
        if worker.place >= 0:
            return Drop(worker.load, None, None, None, item=row)
        return Drop(worker.load, list(self._above(worker.row, row)), None, self._reach(worker.row), item=row)

    def put_away(self, sim: Simulation, worker: Worker) -> None:
        """An item goes back to the spare ones, and a rack to its cell, unless another robot has taken it."""
        row = self._state.rows.get(worker.load)
        if row is None or holding.holder_of(self._state, row) not in (-1, worker.row):
            return
        if not stock.give_back(sim, self.pools, worker.load) and worker.place >= 0:
            stock.teleport(sim, row, self._plan.points[worker.place])

    def send_tote(self, sim: Simulation, conveyor: str) -> bool:
        """False while there is no room. A station without a conveyor always has some."""
        row = self._state.rows.get(conveyor, -1)
        if row not in self._state.handling.belts:
            return True
        if sent := Conveyor(sim._engine, row).put(stock.next_spare(sim, self.pools, stock.TOTE)):
            self.pools[stock.TOTE].spare.pop()
        return sent

    def clear_conveyors(self, sim: Simulation) -> None:
        """Take away the totes that have reached the end."""
        state = self._state
        for name in self._plan.outlets:
            belt = state.handling.belts.get(state.rows.get(name, -1))
            if belt is not None and (row := belts.ready(state, belt)) >= 0:
                stock.give_back(sim, self.pools, state.names[row])
