"""The physics stage: from the guides to a batch for the engine, and from its results to the state."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._backends.dynamics.batch import DYNAMIC, JOINT, KEEP_SPEED, PASSIVE, TRACK, Batch, Records, new_bodies
from ..._backends.dynamics.stepper import Before, Dynamics
from ..._backends.scene import Scene
from ..._state.physics import ContactRecord, Guide
from ..._state.state import State, pair_keys, pair_rows
from ..._state.table import DISABLED, FOLLOW_TWIST, Ints
from ..._state.timers import Timers
from ...errors import FleetError
from ...geometry import Pose, quat_to_yaw
from ..handling.bulk import pose_of
from . import abilities, arrivals, leash, swap
from .bodies import holder_of, is_free, is_mobile, make_dynamic, make_kinematic
from .swap import Truth

_REGRIPPED = 1e-6
_LET_GO = 0.05
"""Cargo that the rules set down within this many metres of where it is has not been moved, only released."""
_LEAST_MASS = 1e-3
"""Of kinematic cargo, which may have none."""


def _motion(guide: Guide) -> list[float]:
    return [guide.x, guide.y, guide.yaw, *guide.velocity[:2], guide.yaw_rate]


class Stage:
    """Made at the start of a step, which puts the guides into the table. `finish` takes them out again.

    Attributes:
        error: Why the engine could not take the step. Its bodies have then stood still.
    """

    def __init__(self, scene: Scene, dynamics: Dynamics) -> None:
        self._scene, self._dynamics, state = scene, dynamics, scene.state
        self._before, scene.jumped = Before.of(state), []
        self.truths = swap.swap_in(scene)
        guides = {row: guide for row in self.truths if (guide := state.physics.bodies[row].guide)}
        self._guides = {row: (_motion(guide), state.joints.of(row)[:, 0].tolist()) for row, guide in guides.items()}
        self._drivers = {row: guide for row, guide in guides.items() if is_mobile(state, row)}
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
        loads = dict.fromkeys(rows, 0.0)
        for item in self.truths:
            if state.physics.bodies[item].grasp and (holder := table.carrier.item(item)) in loads:
                loads[holder] += table.mass.item(item)
        self._waypoints, self._own_limits = state.waypoints.count[rows].tolist(), table.limits[rows]
        self._limits = np.array([abilities.limits_of(state, *each) for each in loads.items()]).reshape(-1, 4)
        table.limits[rows] = self._limits

    def after_motion(self, signals: NDArray[np.uint8]) -> list[int]:
        """Correct the signals. Returns the rows whose actions have to wait for their true joints."""
        state, truths, bodies = self._scene.state, self.truths, self._scene.state.physics.bodies
        state.table.limits[list(self._drivers)] = self._own_limits
        for (row, guide), waypoints in zip(self._drivers.items(), self._waypoints, strict=True):
            arrivals.check_path(self._scene, signals, row, guide, truths[row], waypoints)
        posing = [(row, each) for row in sorted(state.posing & self._guides.keys()) if (each := bodies[row].guide)]
        return [row for row, guide in posing if arrivals.lags(state, signals, row, guide, truths[row])]

    def finish(self, timers: Timers) -> Ints:
        """Returns the rows that the engine has moved."""
        state, bodies = self._scene.state, self._scene.state.physics.bodies
        state.table.stalled[self._felled] = False
        regripped = self._settle_cargo()
        rows = [row for row in sorted(bodies) if is_free(state, row)]
        for row in rows:
            swap.read_guide(state, row, bodies[row])
        starts = {row: self._start_of(row) for row in rows}
        self._put_back(starts, regripped)
        batch = self._batch(starts)
        try:
            contacts = self._dynamics.step(self._scene, batch, self._before, timers)
        except FleetError as error:
            self.error = error
        else:
            self._take(batch, contacts)
        for row in rows:
            if (guide := bodies[row].guide) is not None:
                leash.hold(state, row, guide, starts[row])
        return np.array(rows, dtype=np.int64)

    def _settle_cargo(self) -> set[int]:
        """Note how dynamic robots hold their cargo. Returns what they have taken hold of, or shifted, in this step."""
        state, bodies, regripped = self._scene.state, self._scene.state.physics.bodies, set()
        for row in np.flatnonzero(state.table.carrier >= 0).tolist():
            if row not in bodies and holder_of(state, row) in bodies:
                make_dynamic(state, row, borrowed=True)
        for row, body in list(bodies.items()):
            if holder_of(state, row) in bodies:
                held = swap.hand_of(state, row).inverse() * pose_of(state, row)
                grasp = [*held.position, *held.orientation]
                if not body.grasp or not np.allclose(grasp, body.grasp, rtol=0, atol=_REGRIPPED):
                    body.grasp = grasp
                    regripped.add(row)
            elif body.borrowed:
                make_kinematic(state, row)
            else:
                body.grasp = []
        return regripped

    def _start_of(self, row: int) -> Truth:
        """As the step found it, unless a rule has put it somewhere else. A lift raises it by force."""
        state, now, truth = self._scene.state, swap.truth_of(self._scene.state, row), self.truths.get(row)
        if truth is not None and (now.pose == truth.pose or now.carried or is_mobile(state, row)):
            return truth
        if truth is not None and truth.carried and math.dist(now.pose[:3], truth.pose[:3]) <= _LET_GO:
            return truth
        state.physics.bodies[row].spin, state.physics.bodies[row].rested = (0.0, 0.0, 0.0), 0
        return now._replace(velocity=[0.0, 0.0, 0.0])

    def _put_back(self, starts: dict[int, Truth], regripped: set[int]) -> None:
        state, table = self._scene.state, self._scene.state.table
        for row, start in starts.items():
            table.position[row], table.orientation[row], table.yaw[row] = start.pose[:3], start.pose[3:], start.yaw
            table.velocity[row], table.yaw_rate[row] = start.velocity, state.physics.bodies[row].spin[2]
            if start.joints:
                state.joints.of(row)[:, 0] = start.joints
        for row in sorted(regripped):
            body = state.physics.bodies[row]
            swap.put(state, row, swap.hand_of(state, row) * Pose(body.grasp[:3], body.grasp[3:]))
            table.velocity[row], body.spin, body.rested = table.velocity[holder_of(state, row)], (0.0, 0.0, 0.0), 0

    def _batch(self, starts: dict[int, Truth]) -> Batch:
        state, table, rows = self._scene.state, self._scene.state.table, np.array(list(starts), dtype=np.int64)
        bodies, counts = new_bodies(len(rows)), state.joints.count[rows]
        joints = np.zeros(counts.sum(), JOINT)
        bodies["row"], bodies["kind"], bodies["solid"] = rows, DYNAMIC, table.collision_mode[rows] != DISABLED
        bodies["joint_count"], bodies["first_joint"] = counts, np.cumsum(counts) - counts
        for name in ("generation", "model", "mass", "step_height", "drive", "limits"):
            bodies[name] = getattr(table, name)[rows]
        bodies["mass"][bodies["mass"] == 0] = _LEAST_MASS
        bodies["limits"][rows.searchsorted(list(self._drivers))] = self._limits
        bodies["pose"] = np.hstack([table.position[rows], table.orientation[rows]])
        bodies["velocity"][:, :3], bodies["goal"] = table.velocity[rows], bodies["pose"]
        for entry, (row, start) in zip(bodies, starts.items(), strict=True):
            body, own = state.physics.bodies[row], joints[entry["first_joint"] :][: len(start.joints)]
            entry["velocity"][3:], entry["friction"] = body.spin, state.physics.frictions.get(row, np.nan)
            entry["powered"] = body.guide is None or not body.guide.tipped
            if body.grasp:
                entry["holder"], entry["grip"], entry["grasp"] = holder_of(state, row), table.grip[row], body.grasp
            if (guide := body.guide) is not None:
                motion, positions = self._guides.get(row, (_motion(guide), guide.joints))
                entry["guide"], entry["steering"] = (motion, _motion(guide)), self._steering(row, motion, guide)
                own["position"], own["speed"] = start.joints, body.joint_speeds
                own["start"], own["goal"] = positions, guide.joints
        return Batch(bodies, joints)

    def _steering(self, row: int, start: list[float], guide: Guide) -> int:
        state, control = self._scene.state, self._scene.state.table.control.item(row)
        if not is_mobile(state, row):
            return PASSIVE
        braking = control != FOLLOW_TWIST and start != _motion(guide)
        return TRACK if braking or leash.is_on_path(state, row, guide) else KEEP_SPEED

    def _take(self, batch: Batch, contacts: Records) -> None:
        state, table, (bodies, joints) = self._scene.state, self._scene.state.table, batch
        rows = bodies["row"]
        table.position[rows], table.orientation[rows] = bodies["pose"][:, :3], bodies["pose"][:, 3:]
        table.yaw[rows] = quat_to_yaw(bodies["pose"][:, 3:])
        table.velocity[rows], table.yaw_rate[rows] = bodies["velocity"][:, :3], bodies["velocity"][:, 5]
        state.joints.data[state.joints.indices(rows), 0] = joints["position"]
        spins, speeds = bodies["velocity"][:, 3:].tolist(), joints["speed"].tolist()
        for row, (roll, pitch, yaw), first in zip(rows.tolist(), spins, bodies["first_joint"].tolist(), strict=True):
            body = state.physics.bodies[row]
            body.spin, body.joint_speeds = (roll, pitch, yaw), speeds[first : first + len(body.joint_speeds)]
        columns = (contacts[name].tolist() for name in ContactRecord.__slots__)
        state.physics.contacts = [
            ContactRecord(first, second, tuple(position), tuple(normal), *rest)
            for first, second, position, normal, *rest in zip(*columns, strict=True)
        ]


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
