"""The objects in Rerun: one mesh for each piece of a model, with a pose for each of its instances.

Rerun takes all poses of an entity at once. So objects are sorted into batches, and only a batch in which something has
changed is sent. Those of a numerous model that rest are in other batches than those that move.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import rerun as rr

from .._models.description import Model
from .._models.kinematics import link_poses
from .._models.tessellation import normals_of
from .._state.model_store import digest_of
from .._state.state import State
from .._state.table import Flags, Ints
from ..geometry import Floats, quat_multiply, quat_rotate_vector
from .census import FLOOR, HEADROOM, KINDS, VACANT, Levels
from .entities import LIFTS, Entities, Labels
from .palette import rgb
from .solids import Piece, pieces_of

OVERHEAD = "overhead"
_FOLDERS = ("building", "", "doors", "dispensers", "ingestors", "objects", "cargo", "robots", OVERHEAD)
"""For each of `KINDS`, and then for scenery above everyone's head."""
_NUMEROUS, _SHELF_ROWS = 64, 512
_SETTLING = 10.0
"""The seconds without motion after which an object rests. Most waits of robots are shorter."""
_ALL, _MOVING, _RESTING = 0, 1, 2
_RANGES = (2**12, len(_FOLDERS), 2**24, 2**20)
"""Of a batch's level, folder, model and shelf."""
_GRAIN = 1024
"""Positions are sent in whole parts of a metre, which compress better."""
_WALL, _GROUND = (205, 210, 220), (72, 75, 82)
"""Rerun's background is dark, unlike paper."""


class _Batch(NamedTuple):
    level: int
    folder: int
    model: int
    shelf: int


def _poses(positions: Floats, orientations: Floats) -> Any:
    return rr.InstancePoses3D(translations=positions, quaternions=orientations)


def _mesh(piece: Piece, kind: str, height: float) -> Any:
    """For a piece whose origin is `height` above its level."""
    colors = []
    for shape, triangles in zip(piece.shapes, piece.triangles, strict=True):
        color: Any = rgb(kind)
        if kind == "static":
            color = _GROUND if triangles[..., 2].max() + height <= FLOOR else _WALL
        if shape.color is not None and kind in ("static", "movable", "robot"):
            color = np.clip(shape.color[:3], 0, 1) * 255
            # What stands about is greyer than what is carried.
            color = color / 4 + 115 if kind == "movable" else color
        colors.append(np.tile(np.array([*color, 255]).astype(np.uint8), (3 * len(triangles), 1)))
    triangles = np.concatenate(piece.triangles)
    normals = normals_of(triangles)
    normals = np.repeat(normals / np.linalg.norm(normals, axis=1, keepdims=True), 3, axis=0)
    return rr.Mesh3D(
        vertex_positions=triangles.reshape(-1, 3), vertex_normals=normals, vertex_colors=np.concatenate(colors)
    )


class Instances:
    """Follows the objects on one set of levels."""

    def __init__(self, entities: Entities, levels: Levels) -> None:
        self._entities, self._levels, self._labels = entities, levels, Labels()
        self._numbers: dict[str, int] = {}
        """By digest, since a state's keys for its models are used again."""
        self._pieces: dict[int, list[Piece]] = {}
        self._paths: dict[int, list[str]] = {}
        """Of each batch that is shown."""
        self._batches: Ints = np.zeros(0, dtype=np.int64)
        self._poses, self._moved_at = np.zeros((0, 7)), np.zeros(0)
        self._joints, self._joint_owners = np.zeros(0), self._batches

    def send(self, state: State, kinds: Ints, undersides: Floats, time: float) -> None:
        """`undersides` has the height of each row's lowest point."""
        count = state.count
        if (new := count - len(self._batches)) > 0:
            self._batches = np.append(self._batches, np.full(new, VACANT))
            self._poses = np.vstack([self._poses, np.zeros((new, 7))])
            self._moved_at = np.append(self._moved_at, np.full(new, -np.inf))
        moved = self._moved(state)
        self._moved_at[:count][moved & (self._batches[:count] != VACANT)] = time
        batches = np.full(len(self._batches), VACANT)
        batches[:count] = self._sorted(state, kinds, undersides, time - self._moved_at[:count] < _SETTLING)
        changed = batches != self._batches
        changed[:count] |= moved
        for batch in np.union1d(batches[changed], self._batches[changed]).tolist():
            if batch != VACANT:
                self._send(state, batch, np.flatnonzero(batches == batch))
        self._batches = batches

    def _moved(self, state: State) -> Flags:
        count, table = state.count, state.table
        poses = np.hstack([table.position[:count], table.orientation[:count]])
        moved = np.zeros(count, dtype=bool)
        moved[np.flatnonzero(poses != self._poses[:count]) // 7] = True
        jointed = np.flatnonzero(state.joints.count)
        counts, joints = state.joints.count[jointed], state.joints.data[state.joints.indices(jointed), 0]
        owners = np.repeat(jointed, counts)
        moved[owners[joints != self._joints] if np.array_equal(owners, self._joint_owners) else jointed] = True
        self._poses[:count], self._joints, self._joint_owners = poses, joints, owners
        return moved

    def _sorted(self, state: State, kinds: Ints, undersides: Floats, moving: Flags) -> Ints:
        """The batch of each row."""
        numbers, numerous = np.zeros((2, max(state.models, default=0) + 2), dtype=np.int64)
        for key, model in state.models.items():
            numbers[key] = self._numbers.setdefault(digest_of(model), len(self._numbers))
            numerous[key] = state.model_users[key] >= _NUMEROUS
        keys, levels = state.table.model[: state.count], self._levels.at(undersides)
        overhead = (kinds == KINDS.index("static")) & (undersides > np.take(self._levels.elevations, levels) + HEADROOM)
        folders = np.where(overhead, _FOLDERS.index(OVERHEAD), kinds)
        shelves = np.where(moving, _MOVING, _RESTING + np.arange(state.count) // _SHELF_ROWS) * numerous[keys]
        # A lift is seen from all levels.
        levels[kinds == KINDS.index("lift")] = 0
        batches = np.ravel_multi_index((levels, folders, numbers[keys], shelves), _RANGES, mode="clip")
        return np.where(kinds == VACANT, VACANT, batches)

    def _send(self, state: State, key: int, rows: Ints) -> None:
        if not len(rows):
            for path in self._paths.pop(key):
                self._entities.clear(path)
            return
        batch, model = _Batch(*map(int, np.unravel_index(key, _RANGES))), state.model_of(rows[0])
        if batch.model not in self._pieces:
            self._pieces[batch.model] = pieces_of(model)
        pieces = self._pieces[batch.model]
        if key not in self._paths:
            self._paths[key] = [self._path(batch, model, piece) for piece in pieces]
        position, orientation = state.table.position[rows], state.table.orientation[rows]
        if model.movable_joints:
            joints = state.joints.data[state.joints.indices(rows), 0].reshape(len(rows), -1)
            shifts, turns = link_poses(model, joints)
        kind = KINDS[batch.folder] if batch.folder < len(KINDS) else "static"
        for piece, path in zip(pieces, self._paths[key], strict=True):
            at, facing = position, orientation
            if piece.link >= 0:
                at = position + quat_rotate_vector(orientation, shifts[:, piece.link])
                facing = quat_multiply(orientation, turns[:, piece.link])
            data = (np.round(at * _GRAIN) / _GRAIN).astype(np.float32), facing.astype(np.float32)
            look = partial(_mesh, piece, kind, at[0, 2] - self._levels.elevations[batch.level])
            self._entities.show(path, data, _poses, look)

    def _path(self, batch: _Batch, model: Model, piece: Piece) -> str:
        folder = _FOLDERS[batch.folder]
        parts = [f"{self._entities.level(self._levels.names[batch.level])}/{folder}" if folder else LIFTS]
        parts.append(self._labels.of(batch.model, model.name))
        if batch.shelf != _ALL:
            parts.append("moving" if batch.shelf == _MOVING else f"resting_{batch.shelf - _RESTING}")
        names = Labels()
        links = [names.of(-1, "base"), *(names.of(index, link.name) for index, link in enumerate(model.links))]
        return "/".join([*parts, links[piece.link + 1]])
