"""The physics stage: from the guides to a batch for the engine, and from its results to the state."""

import numpy as np

from ..._backends.dynamics.batch import DYNAMIC, JOINT, KEEP_SPEED, PASSIVE, TRACK, Batch, Records, new_bodies
from ..._backends.dynamics.stepper import Before, Dynamics
from ..._backends.scene import Scene
from ..._state.physics import ContactRecord, Guide
from ..._state.state import State, pair_keys, pair_rows
from ..._state.table import DISABLED, FOLLOW_PATH, FOLLOW_TWIST, Ints
from ..._state.timers import Timers
from ...errors import FleetError
from ...geometry import Pose, quat_to_yaw
from ..handling.bulk import pose_of
from . import leash, swap
from .bodies import holder_of, is_free, is_mobile, make_dynamic, make_kinematic
from .swap import Truth

_REGRIPPED = 1e-6


def _motion(guide: Guide) -> list[float]:
    return [guide.x, guide.y, guide.yaw, *guide.velocity[:2], guide.yaw_rate]


class Stage:
    """Made at the start of a step, which puts the guides into the table. `finish` takes them out again.

    Attributes:
        error: Why the engine could not take the step. Its bodies have then stood still.
    """

    def __init__(self, scene: Scene, dynamics: Dynamics) -> None:
        self._scene, self._dynamics, state = scene, dynamics, scene.state
        self._before = Before.of(state)
        self.truths = swap.swap_in(scene)
        guides = {row: guide for row in self.truths if (guide := state.physics.bodies[row].guide)}
        self._guides = {row: (_motion(guide), state.joints.of(row)[:, 0].tolist()) for row, guide in guides.items()}
        self.error: FleetError | None = None

    def finish(self, timers: Timers) -> Ints:
        """Returns the rows that the engine has moved."""
        state, bodies = self._scene.state, self._scene.state.physics.bodies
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
                leash.hold(self._scene, row, guide, starts[row])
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
        if truth is not None and (now.pose == truth.pose or is_mobile(state, row) or state.table.carrier[row] >= 0):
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
        bodies["pose"] = np.hstack([table.position[rows], table.orientation[rows]])
        bodies["velocity"][:, :3], bodies["goal"] = table.velocity[rows], bodies["pose"]
        for entry, (row, start) in zip(bodies, starts.items(), strict=True):
            body, own = state.physics.bodies[row], joints[entry["first_joint"] :][: len(start.joints)]
            entry["velocity"][3:], entry["friction"] = body.spin, state.physics.frictions.get(row, np.nan)
            entry["powered"] = not state.is_drained(row)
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
        return TRACK if control == FOLLOW_PATH or braking else KEEP_SPEED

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
