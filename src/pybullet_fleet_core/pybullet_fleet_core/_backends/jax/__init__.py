"""The JAX backend: the drives and collision detection as compiled programs, on JAX's default device.

The protective stop, joints, cargo, batteries and stop zones are the reference's own code, on the host.
"""

import jax
import numpy as np

from ..._state.state import State, pair_rows
from ..._state.table import IDLE, SLOTCAR, Ints
from ...geometry import Floats
from ..constants import HELD
from ..interface import SimBackend
from ..reference import joints, stop
from ..reference import motion as reference
from ..reference.battery import update_batteries
from ..reference.bodies import Bodies
from ..reference.cargo import Cargo, Laden
from ..reference.roles import drained
from ..reference.zones import intruders
from ..scene import numpy_kits
from . import programs
from .collider import Geometry, Kits, Traits
from .mirror import Mirror, bucket, padded, pieces_of
from .motion import Drive, Motion, Plan, Situation, Status

_LEAST_ROWS, _LEAST_PARTS, _LEAST_ROOM = 64, 1024, 1024
_NO_CARGO = np.zeros((0, 13))


class JaxBackend(SimBackend):
    name = "jax"

    def __init__(self, state: State, threads: int) -> None:
        super().__init__(state, threads)
        self._mirror = Mirror()
        self._touching: Ints = np.zeros(0, dtype=np.int64)
        self._bends: list[joints.Bend] = []
        self._sweep: programs.Sweep | None = None
        """None after a step in which all stood still and nothing has to be looked at."""
        self._room = _LEAST_ROOM
        """The length of the neighbour list."""
        self._layout = b""
        self._pieces = self._touching, self._touching

    pose_kits = staticmethod(numpy_kits)

    def propose_joints(self) -> None:
        self._bends = joints.propose(self.scene)

    def commit_joints(self) -> None:
        joints.commit(self.scene, self._bends, self.signals & HELD != 0)

    def step_physics(self) -> int:
        scene, table = self.scene, self.state.table
        self.signals[:], self._sweep = 0, None
        table.blocker[:] = -1
        stirring = (
            table.control != IDLE,
            scene.awake,
            scene.flexing,
            table.velocity,
            table.yaw_rate,
            table.blocked_ticks,
        )
        if self.state.count and any(column.any() for column in stirring):
            # Only for this thread and this block, so the user's own JAX code keeps its precision.
            with jax.enable_x64(True):
                self._move()
        if len(scene.powered):
            update_batteries(scene)
        return int(np.count_nonzero(self.signals))

    def _move(self) -> None:
        state, scene, mirror, count = self.state, self.scene, self._mirror, self.state.count
        size = bucket(count, _LEAST_ROWS)
        now, drive = (
            Motion(*mirror.columns(scene, Motion._fields, size)),
            Drive(*mirror.columns(scene, Drive._fields, size)),
        )
        (control,), situation = mirror.columns(scene, ("control",), size), self._situation(size)
        plan, status = programs.plan_step(now, control, drive, situation, state.tick, state.settings.timestep)
        mirror.fetch(scene, {"control": status.control, "blocker": status.blocker})
        cargo = Cargo(scene)
        if state.settings.collision_response == "stop":
            plan, status = self._protect(cargo, plan, status)
        else:
            plan = programs.bend_to_arc(plan, drive.drive)
        after, signals, passed = programs.apply_step(now, drive, situation, plan, status)
        mirror.fetch(scene, after._asdict())
        self.signals[:] = np.asarray(signals)[:count]
        rows = np.flatnonzero(np.asarray(passed))
        state.waypoints.start[rows] += 1
        state.waypoints.count[rows] -= 1
        carried = mirror.put("carried", self._carry(cargo) if len(cargo.rows) else _NO_CARGO, size)
        self._sweep = programs.Sweep(now.position, now.orientation, plan.shift, plan.turn, signals, carried)

    def _situation(self, size: int) -> Situation:
        state, put, count = self.state, self._mirror.put, self.state.count
        left, powered = state.waypoints.count[:count], self.scene.powered
        waypoint, empty, intruder = np.zeros((0, 3)), np.zeros(count, dtype=np.bool_), np.zeros(0, dtype=np.int64)
        if left.any():
            waypoint = state.waypoints.data.take(state.waypoints.start[:count], axis=0, mode="clip")
        if (state.table.role == SLOTCAR).any():
            intruder = intruders(state, np.arange(count))
        empty[powered] = drained(state.table, powered)
        return Situation(
            put("waypoint", waypoint, size),
            put("waypoints_left", left, size),
            put("drained", empty, size),
            put("flexing", self.scene.flexing, size),
            put("intruder", intruder, size, -1),
        )

    def _protect(self, cargo: Cargo, plan: Plan, status: Status) -> tuple[Plan, Status]:
        count, size, rows = self.state.count, len(status.busy), np.flatnonzero(np.asarray(status.busy))
        columns = [np.array(column) for column in plan]
        own = reference.Plan(rows, *(column[rows] for column in columns))
        self.signals[:] = np.asarray(status.signals)[:count]
        stop.protect(Laden(self.scene, cargo.rows), own, self.signals)
        for name, column in zip(Plan._fields, columns, strict=True):
            column[rows] = getattr(own, name)
        blocker = padded(self.state.table.blocker[:count], size, -1)
        return Plan(*columns), status._replace(blocker=blocker, signals=padded(self.signals, size))

    def _carry(self, cargo: Cargo) -> Floats:
        """Move the cargo with its carriers. Returns `Sweep.carried`."""
        bodies, carried = Bodies.standing(self.state, cargo.rows), np.zeros((self.state.count, 13))
        cargo.follow(bodies, self.signals & HELD != 0)
        moved = bodies.take(bodies.moving)
        carried[moved.row] = np.column_stack([moved.shift, moved.turn, moved.pivot, moved.slide, moved.spin])
        return carried

    def _geometry(self, size: int) -> Geometry:
        scene, put = self.scene, self._mirror.put
        if (layout := scene.kit.tobytes() + scene.kit_range.tobytes()) != self._layout:
            self._layout, self._pieces = layout, pieces_of(scene, np.arange(self.state.count))
        (owner, part), parts = self._pieces, bucket(len(scene.parts.shape), _LEAST_PARTS)
        pieces = bucket(len(owner), size)
        kits = Kits(
            put("kit", scene.kit, size, -1),
            put("bounds", scene.kit_bounds, parts),
            put("shape", scene.parts.shape, parts),
            put("frame", scene.parts.frame, parts),
            put("owner", owner, pieces, -1),
            put("part", part, pieces),
        )
        traits = Traits(*self._mirror.columns(scene, Traits._fields, size))
        return Geometry(traits, kits, self._mirror.statics(scene), self.state.settings.collision_margin)

    def detect_collisions(self) -> Ints:
        if self._sweep is None:
            return self._touching
        scene, size = self.scene, len(self._sweep.turn)
        with jax.enable_x64(True):
            geometry, awake = self._geometry(size), self._mirror.put("awake", scene.awake, size)
            self._room = max(self._room, 2 * len(geometry.kits.owner))
            while True:
                keys, moving, needed = map(np.asarray, programs.collide(geometry, self._sweep, awake, room=self._room))
                if needed <= self._room:
                    break
                self._room = bucket(2 * int(needed), _LEAST_ROOM)
        moving = moving[: len(scene.awake)]
        looked_at, (low, high) = scene.awake | moving, pair_rows(self._touching)
        kept = self._touching[~(looked_at[low] | looked_at[high])]
        # What moved stays awake for one more step, since a contact on its way may not last to where it now stands.
        scene.awake[:] = moving
        self._touching = np.union1d(kept, keys[keys >= 0])
        return self._touching
