"""The collision geometry of a state, laid out for the backends. It is derived, so no snapshot holds it."""

from collections.abc import Callable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._models.description import Model
from .._state.ragged import spread
from .._state.state import State
from .._state.table import FLAT, NO_DRIVE, STATIC, Flags, Ints
from ..geometry import Floats, quat_to_yaw
from .parts import Parts, compile_model, pose_model
from .scenery import IN_USE, Scenery, scenery_key
from .tree import build_tree

# The columns of `Scene.kit_bounds`, after the centre and the half extents of the kit's box.
REACH, ROOM, FLEX = 6, 7, 8

Poser = Callable[[Model, Floats], tuple[Parts, Floats]]
"""See `SimBackend.pose_kits`."""

_at_rest: WeakKeyDictionary[Model, dict[Poser, tuple[Parts, Floats]]] = WeakKeyDictionary()


def by_model(state: State, rows: Ints) -> Iterator[tuple[int, Ints]]:
    """The key of each model that some of `rows` have, and those rows."""
    if len(rows):
        rows = rows[np.argsort(state.table.model[rows], kind="stable")]
        keys, starts = np.unique(state.table.model[rows], return_index=True)
        yield from zip(keys.tolist(), np.split(rows, starts[1:]), strict=True)


def joint_positions(state: State, rows: Ints) -> Floats:
    """Shape (rows, joints), for rows of one model."""
    return state.joints.data[:, 0].take(state.joints.indices(rows)).reshape(len(rows), -1)


def numpy_kits(model: Model, joint_positions: Floats) -> tuple[Parts, Floats]:
    parts = pose_model(model, False, joint_positions)
    return parts, kit_bounds(parts, len(joint_positions))


def _resting_kit(model: Model, pose_kits: Poser) -> tuple[Parts, Floats]:
    kits = _at_rest.setdefault(model, {})
    if pose_kits not in kits:
        kits[pose_kits] = pose_kits(model, np.zeros((1, len(model.movable_joints))))
    return kits[pose_kits]


def heights_of(model: Model) -> tuple[float, float]:
    """How far the lowest and the highest point of a model at rest are above its origin."""
    if not len(compile_model(model, False)[0].shape):
        return 0.0, 0.0
    _, _, centre, _, _, half = _resting_kit(model, numpy_kits)[1][0, :6].tolist()
    return centre - half, centre + half


def kit_bounds(parts: Parts, kits: int) -> Floats:
    boxes = parts.bounds().reshape(kits, -1, 6)
    return box_bounds(boxes[..., :3].min(axis=1), boxes[..., 3:].max(axis=1))


def box_bounds(low: Floats, high: Floats) -> Floats:
    """Rows of `Scene.kit_bounds` for kits between these corners, with their joints at rest."""
    reach = np.linalg.norm(np.maximum(-low, high)[:, :2], axis=1)
    inner = np.maximum(np.minimum(-low, high)[:, :2].min(axis=1), 0.0)
    return np.column_stack([(low + high) / 2, (high - low) / 2, reach, reach - inner, np.zeros(len(low))])


def _occupants(state: State, rows: slice) -> Ints:
    """A number for each row that changes with the object in it, and with that one's collision mode."""
    table = state.table
    numbers: Ints = table.generation[rows].astype(np.int64) << 3 | (table.model[rows] >= 0) << 2
    return numbers | table.collision_mode[rows]


def _grown(array: NDArray[Any], rows: int, value: int) -> NDArray[Any]:
    return np.concatenate([array, np.full(rows - len(array), value, dtype=array.dtype)])


class Scene:
    """Static parts in the world frame under one tree, and the parts of all other objects in kits.

    A kit is the parts of one object in its own frame. The instances of a model share one kit until the joints of
    any of them leave zero; then each has its own.
    """

    def __init__(self, state: State, pose_kits: Poser) -> None:
        self.state, self._pose_kits = state, pose_kits
        self.kit: Ints = np.zeros(0, dtype=np.int64)
        """For each row its kit, or -1 for one that is static, disabled, vacant or without shapes."""
        self.kit_range: Ints = np.zeros((0, 2), dtype=np.int64)
        """The first part of each kit, and the count."""
        self.kit_bounds: Floats = np.zeros((0, 9))
        """Its box; the radius of its turning circle; how far that circle sticks out of its nearest side; and the
        farthest that joints move any point of it in this step."""
        self.parts = Parts.join([])
        self.statics = Parts.join([])
        self.static_owner: Ints = np.zeros(0, dtype=np.int64)
        self.tree: Floats = build_tree(np.zeros((0, 6)))[1]
        self.awake: Flags = np.zeros(0, dtype=np.bool_)
        """Rows whose contacts have to be found anew. Between two rows that sleep, last step's result holds."""
        self.bending: set[int] = set()
        """Rows that have a joint which is not at its target, or `joint_ticks` left."""
        self.flexing: Flags = np.zeros(0, dtype=np.bool_)
        """Within a step, those of them that have something to do in it."""
        self.drag: Floats = np.zeros((0, 6))
        """For the cargo of a row that is flexing: how the link that holds it is about to shift its origin, and to turn
        it about that as a rotvec, in the world's axes."""
        self.powered: Ints = np.zeros(0, dtype=np.int64)
        """Rows that have a battery."""
        self.chargers: Floats = np.zeros((0, 3))
        self.jumped: list[int] | None = None
        """Within a step that has dynamic bodies, the rows that were teleported in it."""
        self._scenery = IN_USE.get(scenery_key(state))
        """Held from now on, since the scene that this one replaces may be the last to have it."""
        self._own_kits: set[int] = set()
        self._shared_kits: dict[Model, int] = {}
        self._outdated = True
        """Whether all kits have to be laid out again."""
        # By row, as of the last refresh.
        self._occupants: Ints = np.zeros(0, dtype=np.int64)
        self._jointed = self._driven = np.zeros(0, dtype=np.bool_)
        self._roster_version = self._static_version = -1

    @property
    def stale(self) -> bool:
        return self._roster_version != self.state.roster_version or self._static_version != self.state.static_version

    def refresh(self) -> None:
        """Take in what has come, gone or changed its collision mode. All else keeps its contacts."""
        state, count = self.state, self.state.count
        if len(self.kit) < count:
            self.kit, self._occupants = _grown(self.kit, count, -1), _grown(self._occupants, count, -1)
            self.flexing, self.drag = np.zeros(count, dtype=np.bool_), np.zeros((count, 6))
        occupants = _occupants(state, slice(count))
        changed = np.flatnonzero(occupants != self._occupants)
        known = changed[changed < len(self._jointed)]
        self.wake(changed)
        # What a robot or a lift carried is no longer one load once that has gone.
        if self._static_version != state.static_version or (self._jointed[known] | self._driven[known]).any():
            self.awake[:] = True
        if self._static_version != state.static_version:
            self._build_statics()
        jointed = state.joints.count[:count] > 0
        if self._outdated or self._jointed[known].any() or jointed[changed].any() or not self._share_kits(changed):
            self._build_kits()
        self._occupants, self._jointed, self._driven = occupants, jointed, state.table.drive[:count] != NO_DRIVE
        self.powered, self.chargers = np.flatnonzero(state.table.battery[:, 0] != 0), state.site.charger_points()
        self._roster_version, self._static_version = state.roster_version, state.static_version

    def wake(self, rows: Ints | int) -> None:
        """Have the contacts of `rows` found anew."""
        if len(self.awake) < self.state.count:
            self.awake = _grown(self.awake, self.state.count, True)
        self.awake[rows] = True

    def teleport(self, rows: Ints, positions: Floats, orientations: Floats) -> None:
        """Write new poses into the state, and take note of them."""
        table = self.state.table
        table.position[rows], table.orientation[rows] = positions, orientations
        table.yaw[rows] = quat_to_yaw(orientations)
        if self.jumped is not None:
            self.jumped += rows.tolist()
        if (table.collision_mode[rows] == STATIC).any():
            self.state.static_version += 1
        self.wake(rows)

    def _build_statics(self) -> None:
        key = scenery_key(self.state)
        scenery = self._scenery = IN_USE.get(key) or IN_USE.setdefault(key, self._lay_out_scenery())
        self.statics, self.static_owner, self.tree = scenery.parts, scenery.owner, scenery.tree

    def _lay_out_scenery(self) -> Scenery:
        state, table = self.state, self.state.table
        tables, owners = [], [np.zeros(0, dtype=np.int64)]
        for key, rows in by_model(state, np.flatnonzero(table.collision_mode == STATIC)):
            parts = pose_model(state.models[key], True, joint_positions(state, rows))
            owners.append(np.repeat(rows, len(parts.shape) // len(rows)))
            tables.append(parts.moved(table.position[owners[-1]], table.orientation[owners[-1]]))
        joined = Parts.join(tables)
        order, tree = build_tree(joined.bounds())
        parts = Parts(joined.shape[order], joined.frame[order], joined.vertices)
        return Scenery(parts, np.concatenate(owners)[order], tree)

    def _share_kits(self, rows: Ints) -> bool:
        """Give rows without joints the kits that their models have already. False if one has none."""
        self.kit[rows] = -1
        for key, group in by_model(self.state, rows[self.state.table.collision_mode[rows] >= FLAT]):
            if (kit := self._shared_kits.get(self.state.models[key])) is None:
                return False
            self.kit[group] = kit
        return True

    def _build_kits(self) -> None:
        state = self.state
        self._outdated, self._shared_kits = False, {}
        joint, owner = spread(state.joints.start, state.joints.count)
        joints = state.joints.data[joint]
        timed = state.table.joint_ticks[owner] > 0
        self.bending = set(owner[(joints[:, 0] != joints[:, 1]) | timed].tolist())
        self._own_kits = set(np.unique(state.table.model[owner[joints.any(axis=1) | timed]]).tolist())
        self.kit = np.full(state.count, -1, dtype=np.int64)
        tables, bounds = [], [np.zeros((0, 9))]
        counts: list[int] = []
        for key, rows in by_model(state, np.flatnonzero(state.table.collision_mode >= FLAT)):
            model = state.models[key]
            if not (size := len(compile_model(model, False)[0].shape)):
                continue
            if key in self._own_kits:
                parts, kits = self._pose_kits(model, joint_positions(state, rows))
            else:
                parts, kits = _resting_kit(model, self._pose_kits)
                self._shared_kits[model] = len(counts)
            self.kit[rows] = len(counts) + np.arange(len(kits))
            tables.append(parts)
            bounds.append(kits)
            counts += [size] * len(kits)
        self.parts, self.kit_bounds = Parts.join(tables), np.concatenate(bounds)
        sizes = np.array(counts, dtype=np.int64)
        self.kit_range = np.column_stack([np.cumsum(sizes) - sizes, sizes])

    def part_rows(self, rows: Ints) -> tuple[Ints, Ints]:
        """Where in `parts` the kits of `rows` are, and for each part the index into `rows`."""
        return spread(*self.kit_range[self.kit[rows]].T)

    def set_kits(self, rows: Ints, parts: Parts, bounds: Floats) -> None:
        """Replace the kits of `rows`, which have their own and are of one model."""
        self.parts.frame[self.part_rows(rows)[0]] = parts.frame
        self.kit_bounds[self.kit[rows]] = bounds
        self.awake[rows] = True

    def _knows(self, row: int) -> bool:
        return row < len(self._occupants) and bool(
            self._occupants[row] == _occupants(self.state, slice(row, row + 1))[0]
        )

    def joints_changed(self, row: int, moved: bool) -> None:
        """Take note of new targets for a row's joints, and with `moved` of new positions."""
        state, rows = self.state, np.array([row])
        if state.table.collision_mode[row] == STATIC:
            state.static_version += 1
            # It may get a kit again before the next refresh.
            self._outdated = True
        elif int(state.table.model[row]) not in self._own_kits or (self.stale and not self._knows(row)):
            self._outdated, self._roster_version = True, -1
            self.wake(row)
        else:
            self.bending.add(row)
            if moved and self.kit[row] >= 0:
                self.set_kits(rows, *self._pose_kits(state.model_of(row), joint_positions(state, rows)))
