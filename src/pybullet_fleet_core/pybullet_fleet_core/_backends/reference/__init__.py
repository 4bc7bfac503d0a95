"""The NumPy backend: the readable reference that the kernel is checked against. Its modules mirror the kernel's."""

import numpy as np

from ..._state.state import State, pair_keys, pair_rows
from ..._state.table import FIXTURE, IDLE, Ints
from ..constants import HELD
from ..interface import SimBackend
from ..scene import FLEX, numpy_kits
from . import joints, motion, stop
from .arrays import norm
from .battery import update_batteries
from .bodies import Bodies, swept_boxes
from .broad_phase import overlapping
from .cargo import Cargo, Laden
from .collider import touch, touched_statics
from .roles import drained, exempt


class NumpyBackend(SimBackend):
    name = "numpy"

    def __init__(self, state: State, threads: int) -> None:
        super().__init__(state, threads)
        self._touching: Ints = np.zeros(0, dtype=np.int64)
        self._bodies = Bodies.standing(state, self._touching)
        self._bends: list[joints.Bend] = []

    pose_kits = staticmethod(numpy_kits)

    def propose_joints(self) -> None:
        self._bends = joints.propose(self.scene)

    def commit_joints(self) -> None:
        joints.commit(self.scene, self._bends, self.signals & HELD != 0)

    def step_physics(self) -> int:
        state, scene, table = self.state, self.scene, self.state.table
        solid = np.flatnonzero(scene.kit >= 0)
        bodies = Bodies.standing(state, solid)
        self.signals[:] = 0
        table.blocker[:] = -1
        busy = (table.control != IDLE) | (norm(table.velocity) > 0) | (table.yaw_rate != 0) | (table.blocked_ticks > 0)
        busy[flexing := np.flatnonzero(scene.flexing)] = True
        limp = flexing[drained(table, flexing)]
        self.signals[limp], table.blocker[limp] = HELD, limp

        cargo = Cargo(scene)
        plan = motion.plan_step(state, np.flatnonzero(busy))
        if state.settings.collision_response == "stop":
            stop.protect(Laden(scene, cargo.rows), plan, self.signals)
        else:
            motion.bend_to_arc(state, plan)
        held = self.signals & HELD != 0
        bodies.bending = (scene.kit_bounds[scene.kit[solid], FLEX] > 0) & ~held[solid]
        bodies.follow(plan)
        motion.apply_step(state, plan, self.signals)
        if len(cargo.rows):
            cargo.follow(bodies, held)
        if len(scene.powered):
            update_batteries(scene)
        self._bodies = bodies
        return int(np.count_nonzero(self.signals))

    def detect_collisions(self) -> Ints:
        scene, table, bodies = self.scene, self.state.table, self._bodies
        moving = bodies.moving
        scene.awake[bodies.row[moving]] = True
        low, high = pair_rows(self._touching)
        found = [self._touching[~(scene.awake[low] | scene.awake[high])]]
        awake = scene.awake[bodies.row]
        if awake.any():
            first, second = overlapping(scene, swept_boxes(scene, bodies), awake)
            apart = ~exempt(table, bodies.row[first], bodies.row[second])
            first, second = first[apart], second[apart]
            hit = touch(scene, bodies.take(first), bodies.take(second))
            found.append(pair_keys(bodies.row[first[hit]], bodies.row[second[hit]]))
            if len(scene.static_owner):
                loose = bodies.take(awake & (table.role[bodies.row] != FIXTURE))
                found.append(pair_keys(*touched_statics(scene, loose)))
        # What moved stays awake for one more step, since a contact on its way may not last to where it now stands.
        scene.awake[:] = False
        scene.awake[bodies.row[moving]] = True
        self._touching = np.unique(np.concatenate(found))
        return self._touching
