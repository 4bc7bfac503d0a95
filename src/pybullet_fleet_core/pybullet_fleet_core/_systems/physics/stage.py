"""The physics stage: what dynamic bodies add to a step, in its order."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._backends.dynamics.stepper import Before, Dynamics
from ..._backends.scene import Scene
from ..._state.state import State, pair_keys, pair_rows
from ..._state.table import NO_DRIVE, Ints
from ..._state.timers import Timers
from ...errors import FleetError
from ...geometry import Pose
from ..handling.bulk import pose_of
from . import abilities, arrivals, exchange, leash, swap
from .bodies import carried_rows, free_rows, is_mobile, make_dynamic, release
from .loads import Loads
from .swap import Truth

_REGRIPPED = 1e-6
_LET_GO = 0.05
"""Cargo that the rules set down within this many metres of where it is has not been moved, only released."""


class Stage:
    """Made at the start of a step, which puts the guides into the table. `finish` takes them out again.

    Attributes:
        error: Why the engine could not take the step. Its bodies have then stood still.
    """

    def __init__(self, scene: Scene, dynamics: Dynamics) -> None:
        self._scene, self._dynamics, state = scene, dynamics, scene.state
        self._before, scene.jumped = Before.of(state), []
        release(state)
        rows = free_rows(state)
        plain = (
            (state.table.drive[rows] == NO_DRIVE) & (state.joints.count[rows] == 0) & (state.table.carrier[rows] < 0)
        )
        self._loose, self.truths = swap.Loose(state, rows[plain]), swap.truths_of(state, rows[~plain])
        guides = {row: guide for row in self.truths if (guide := state.physics.bodies[row].guide)}
        self._guides = {row: (swap.motion_of(guide), guide.joints) for row, guide in guides.items()}
        self._drivers = {row: guide for row, guide in guides.items() if is_mobile(state, row)}
        swap.put_guides(scene, rows, guides, self._drivers)
        for row, guide in self._drivers.items():
            guide.tipped = abilities.is_tipped(self.truths[row].pose)
        # To the rules, a robot that has tipped over is stalled.
        self._felled = [row for row, guide in self._drivers.items() if guide.tipped and not state.table.stalled[row]]
        state.table.stalled[self._felled] = True
        self._waypoints: list[int] = []
        self._limits = self._own_limits = np.zeros((0, 4))
        self.error: FleetError | None = None

    def before_motion(self) -> None:
        """Until `after_motion`, the guides have the limits that their bodies can keep."""
        state, table, rows = self._scene.state, self._scene.state.table, list(self._drivers)
        self._loads, loads = Loads(self._scene), dict.fromkeys(rows, 0.0)
        for item in carried_rows(state):
            if (holder := table.carrier.item(item)) in loads:
                loads[holder] += table.mass.item(item)
        self._waypoints, self._own_limits = state.waypoints.count[rows].tolist(), table.limits[rows]
        self._limits = np.array([abilities.limits_of(state, *each) for each in loads.items()]).reshape(-1, 4)
        table.limits[rows] = self._limits

    def after_motion(self, signals: NDArray[np.uint8]) -> list[int]:
        """Correct the signals. Returns the rows whose actions have to wait for their true joints."""
        state, truths, bodies = self._scene.state, self.truths, self._scene.state.physics.bodies
        state.table.limits[list(self._drivers)] = self._own_limits
        self._loads.set_free()
        for (row, guide), waypoints in zip(self._drivers.items(), self._waypoints, strict=True):
            arrivals.check_path(self._scene, signals, row, guide, truths[row], waypoints)
        posing = [(row, each) for row in sorted(state.posing & self._guides.keys()) if (each := bodies[row].guide)]
        return [row for row, guide in posing if arrivals.lags(state, signals, row, guide, truths[row])]

    def finish(self, timers: Timers) -> Ints:
        """Returns the rows that the engine has moved."""
        state, bodies = self._scene.state, self._scene.state.physics.bodies
        state.table.stalled[self._felled] = False
        regripped = self._settle_cargo()
        rows = free_rows(state)
        others = self._loose.put_back(state, rows)
        standing = swap.truths_of(state, others)
        swap.read_guides(state, others, standing)
        starts = {row: self._start_of(row, now) for row, now in standing.items()}
        swap.put_truths(state, others, starts)
        for row in regripped:
            body, table = bodies[row], state.table
            swap.put(state, row, swap.hand_of(state, row) * Pose(body.grasp[:3], body.grasp[3:]))
            table.velocity[row], body.spin, body.rested = table.velocity[state.robot_carrying(row)], (0.0, 0.0, 0.0), 0
        batch = exchange.batch_of(state, rows, self._guides)
        batch.bodies["limits"][rows.searchsorted(list(self._drivers))] = self._limits
        try:
            contacts = self._dynamics.step(self._scene, batch, self._before, timers)
        except FleetError as error:
            self.error = error
        else:
            exchange.take_results(state, batch, contacts)
        for row, start in starts.items():
            if (guide := bodies[row].guide) is not None:
                leash.hold(state, row, guide, start)
        return rows

    def _settle_cargo(self) -> list[int]:
        """Note how dynamic robots hold their cargo. Returns what they have taken hold of, or shifted, in this step."""
        state, bodies, regripped = self._scene.state, self._scene.state.physics.bodies, []
        release(state)
        for row in carried_rows(state):
            if state.robot_carrying(row) in bodies:
                if row not in bodies:
                    make_dynamic(state, row, borrowed=True)
                held, body = swap.hand_of(state, row).inverse() * pose_of(state, row), bodies[row]
                grasp = [*held.position, *held.orientation]
                if not body.grasp or math.dist(grasp, body.grasp) > _REGRIPPED:
                    body.grasp = grasp
                    regripped.append(row)
        return regripped

    def _start_of(self, row: int, now: Truth) -> Truth:
        """As the step found it, unless a rule has put it somewhere else. A lift raises it by force."""
        truth, body = self.truths.get(row), self._scene.state.physics.bodies[row]
        if truth is not None and (now.pose == truth.pose or now.carried or row in self._drivers):
            return truth
        if truth is not None and truth.carried and math.dist(now.pose[:3], truth.pose[:3]) <= _LET_GO:
            return truth
        body.spin, body.rested = (0.0, 0.0, 0.0), 0
        return now._replace(velocity=[0.0, 0.0, 0.0])


def collisions(state: State, touching: Ints, moved: Ints) -> Ints:
    """The backend's pairs without those that have a row which the engine has `moved`, and the engine's instead."""
    if state.physics.method == "contact_points":
        touching = touching[:0]
    if not len(moved):
        state.physics.contacts = []
        return touching
    low, high = pair_rows(touching)
    pairs = [(each.first, each.second) for each in state.physics.contacts if not each.support and each.second >= 0]
    own = pair_keys(*np.array(pairs, dtype=np.int64).reshape(-1, 2).T)
    return np.union1d(touching[~(np.isin(low, moved) | np.isin(high, moved))], own)
