"""Frames: how all that can be seen has changed since the last frame or snapshot.

An *image* is one array of doubles: each of `_COLUMNS` for all rows, and then all joints' positions. A frame has a bit
for each of them, and the new values of those whose bit is set. Objects come and go only with a snapshot.
"""

import struct
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._state.state import State, pair_rows
from .._state.table import STATIC, Ints
from .._systems.routes import Routes
from ..geometry import Floats, quat_to_yaw

_COLUMNS = {
    "position": "position",
    "orientation": "orientation",
    "velocity": "velocity",
    "yaw_rate": "angular velocity",
    "odometer": "distance driven",
    "charge": "charge",
    "carrier": "carrier's row",
    "blocker": "blocker's row",
    "blocked_ticks": "count of blocked steps",
    "waiting": "kind of wait",
    "stalled": "stall",
    "collision_mode": "collision mode",
}
"""With what each is in words. The list is part of the format."""
_HEAD = struct.Struct("<qqIIIIiI")


class Frame(NamedTuple):
    tick: int
    collision_count: int
    size: int
    """Of the image."""
    changed: Ints
    values: Floats
    contacts: Ints
    checks: list[list[int]]
    """The time and the `check` of each tick since the last frame."""
    routes: Routes | None
    """None while the last ones hold."""


def _joints(state: State) -> Floats:
    return state.joints.packed()[:, 0] if len(state.joints.data) else np.zeros(0)


def image_of(state: State) -> Floats:
    table, rows = state.table, state.count
    return np.concatenate([*(getattr(table, name)[:rows].ravel() for name in _COLUMNS), _joints(state)])


def check(state: State) -> int:
    """A checksum of where everything is, for the ticks that have no frame."""
    rows = state.count
    poses = zlib.crc32(state.table.yaw[:rows].data, zlib.crc32(state.table.position[:rows].ravel().data))
    return zlib.crc32(_joints(state).tobytes(), poses)


def _differing(one: Floats, other: Floats) -> NDArray[np.bool_]:
    # By their bits, since -0.0 equals 0.0.
    differs: NDArray[np.bool_] = one.view(np.int64) != other.view(np.int64)
    return differs


def write_frame(state: State, image: Floats, before: Floats, checks: dict[int, int], routes: Routes | None) -> bytes:
    differs = _differing(image, before)
    values = image.take(differs.nonzero()[0])
    sizes = (-1, 0) if routes is None else (len(routes.rows), len(routes.points))
    counts = len(image), len(values), len(state.contacts), len(checks), *sizes
    arrays: list[NDArray[Any]] = [values, state.contacts, np.array(list(checks.items()), "<i8"), *(routes or ())]
    head = _HEAD.pack(state.tick, state.collision_count, *counts)
    return b"".join([head, *(array.tobytes() for array in arrays), np.packbits(differs).tobytes()])


def read_frame(data: bytes) -> Frame:
    tick, collision_count, size, values, contacts, checks, robots, points = _HEAD.unpack_from(data)
    offset = _HEAD.size

    def take(dtype: str, *shape: int) -> NDArray[Any]:
        nonlocal offset
        array = np.frombuffer(data, dtype, shape[0] * (shape[1] if shape[1:] else 1), offset)
        offset += array.nbytes
        return array.reshape(shape)

    parts = take("<f8", values), take("<i8", contacts).copy(), take("<i8", checks, 2).tolist()
    routes = None if robots < 0 else Routes(take("<i4", robots), take("<i4", robots), take("<f4", points, 3))
    changed = np.unpackbits(take("u1", -(-size // 8)), count=size).view(np.bool_).nonzero()[0]
    if offset != len(data) or len(changed) != values or not np.isfinite(parts[0]).all():
        raise ValueError("a frame's parts do not add up")
    return Frame(tick, collision_count, size, changed, *parts, routes)


def advance(image: Floats, frame: Frame) -> None:
    if frame.size != len(image):
        raise ValueError("a frame does not fit the snapshot before it")
    image[frame.changed] = frame.values


def _columns(state: State, image: Floats) -> tuple[dict[str, Floats], Floats]:
    """Views of the table's part of an image, and of the joints'."""
    views, offset = {}, 0
    for name in _COLUMNS:
        column = getattr(state.table, name)[: state.count]
        views[name] = image[offset : offset + column.size].reshape(column.shape)
        offset += column.size
    return views, image[offset:]


def show(state: State, image: Floats, frame: Frame) -> None:
    """Make the state of a playback what `image` shows."""
    table, rows = state.table, state.count
    views, joints = _columns(state, image)
    references = np.concatenate([views["carrier"], views["blocker"], *pair_rows(frame.contacts)])
    if len(references) and not -1 <= references.min() <= references.max() < rows:
        raise ValueError("a frame names an object that is not there")
    note_changes(state, views["collision_mode"], views["position"], views["orientation"])
    for name, view in views.items():
        getattr(table, name)[:rows] = view
    table.yaw[:rows] = quat_to_yaw(views["orientation"])
    state.joints.data[state.joints.indices(np.arange(rows))] = joints[:, None]
    state.tick, state.collision_count, state.contacts = frame.tick, frame.collision_count, frame.contacts


def note_changes(state: State, modes: NDArray[Any], positions: Floats, orientations: Floats) -> None:
    """Raise the versions that these new values call for."""
    table, rows = state.table, state.count
    was_static, static = table.collision_mode[:rows] == STATIC, np.flatnonzero(modes == STATIC)
    state.roster_version += bool((modes != table.collision_mode[:rows]).any())
    state.static_version += bool(
        (was_static != (modes == STATIC)).any()
        or (positions[static] != table.position[static]).any()
        or (orientations[static] != table.orientation[static]).any()
    )


def first_difference(state: State, image: Floats, frame: Frame) -> tuple[str, str] | None:
    """The name of the first object that is not as recorded, or "", and what is wrong."""
    own = image_of(state)
    if len(own) != len(image):
        return "", "the objects are not the recorded ones"
    if _differing(own, image).any():
        (views, joints), (own_views, own_joints) = _columns(state, image), _columns(state, own)
        for name, words in _COLUMNS.items():
            if len(rows := _differing(own_views[name], views[name]).nonzero()[0]):
                here, there = own_views[name][rows[0]].tolist(), views[name][rows[0]].tolist()
                return state.names[rows[0]], f"its {words} is {here}, and was recorded as {there}"
        index, ends = np.argmax(_differing(own_joints, joints)), np.cumsum(state.joints.count[: state.count])
        row = int(np.searchsorted(ends, index, side="right"))
        joint = state.model_of(row).movable_joints[index - ends[row]].name
        return state.names[row], f"its joint {joint!r} is at {own_joints[index]}, and was recorded at {joints[index]}"
    if not np.array_equal(state.contacts, frame.contacts):
        key = np.setxor1d(state.contacts, frame.contacts)[:1]
        one, other = (state.names[row[0]] for row in pair_rows(key))
        return one, f"it touches {other!r} only in the {'replay' if key[0] in state.contacts else 'recording'}"
    return None
