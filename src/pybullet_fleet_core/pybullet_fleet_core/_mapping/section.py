"""The geometry of one level, sorted into floor and obstacles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._models.kinematics import link_poses
from .._models.tessellation import normals_of, triangles_of
from .._state.state import State
from .._state.table import DISABLED, NO_DRIVE, STATIC, Flags, Ints
from ..geometry import Floats, quat_multiply, quat_rotate_vector, quat_to_matrix
from .raster import above, between

SUNK = 0.2
"""How far a floor may be below its level's elevation."""
_SIDES = 64
"""A circle of 10 m radius is then within 12 mm."""
_INWARD = 1e-6
"""Faces move this far into their solid, so that one on the border between two cells is in the right one."""
_UP = (0.0, 0.0, 1.0)


class Section(NamedTuple):
    """Polygons in the world, as `raster` takes them."""

    obstacles: Floats
    """What is within the heights."""
    covers: Floats
    """All that those same shapes have from the lower height up, which tells what is inside them."""
    floors: Floats
    endless_floor: bool


def _shapes(state: State, rows: Ints, joints: Floats, only: int | None = None) -> Iterator[Floats]:
    """Each shape of objects of one model, or of `only` one link, in the world.

    That is triangles (objects, n, 3, 3), or for a plane its origin and its normal's tip (objects, 1, 2, 3).
    """
    table, model = state.table, state.model_of(rows[0])
    positions, orientations = link_poses(model, joints)
    for index, link in enumerate(model.links):
        turns = quat_to_matrix(quat_multiply(table.orientation[rows], orientations[:, index]))
        places = table.position[rows] + quat_rotate_vector(table.orientation[rows], positions[:, index])
        for shape in link.shapes:
            if shape.mask and only in (None, index):
                own = np.array([[(0.0, 0.0, 0.0), _UP]]) if shape.kind == "plane" else triangles_of(shape, _SIDES)
                local = shape.pose.position + quat_rotate_vector(shape.pose.orientation, own)
                yield places[:, None, None] + local @ turns.swapaxes(1, 2)[:, None]


def _mapped(state: State, *, movable: bool) -> Flags:
    table, count, site = state.table, state.count, state.site
    mode = table.collision_mode[:count]
    chosen: Flags = mode == STATIC
    if movable:
        chosen |= (mode != DISABLED) & (table.drive[:count] == NO_DRIVE) & (table.carrier[:count] < 0)
    chosen[[*(door.row for door in site.doors.values()), *site.lifts]] = False
    return chosen


def _all_shapes(state: State, elevation: float, *, movable: bool) -> Iterator[Floats]:
    rows = np.flatnonzero(_mapped(state, movable=movable))
    for key in np.unique(state.table.model[rows]).tolist():
        same = rows[state.table.model[rows] == key]
        joints = state.joints.data[state.joints.indices(same), 0]
        yield from _shapes(state, same, joints.reshape(len(same), state.joints.count[same[0]]))
    # A robot meets a cabin only while that stands at its level, with the doors open.
    for row, lift in state.site.lifts.items():
        if floor := next((each for each in lift.plan.floors if abs(each.elevation - elevation) <= SUNK), None):
            joints = state.joints.of(row)[None, :, 0].copy()
            joints[0, lift.plan.joint] = floor.elevation
            yield from _shapes(
                state, np.array([row]), joints, state.model_of(row).movable_joints[lift.plan.joint].child
            )


def _treads(triangles: Floats, flat: Flags) -> Floats:
    """Those that face up. A `flat` shape may be a sheet that faces down, but an obstacle's underside is no floor."""
    normals = normals_of(triangles)
    upward = np.where(flat, np.abs(normals[:, 2]), normals[:, 2])
    treads: Floats = triangles[upward > 0.7 * np.linalg.norm(normals, axis=1)]
    return treads


def section_of(state: State, elevation: float, low: float, high: float, *, movable: bool) -> Section:
    """`low` and `high` are in the world."""
    standing, lying, endless = [np.zeros((0, 3, 3))], [np.zeros((0, 3, 3))], False
    for each in _all_shapes(state, elevation, movable=movable):
        if each.shape[2] == 2:
            origins, tips = each[:, 0, 0, 2], each[:, 0, 1, 2]
            endless |= bool(((tips - origins > 0.999) & (origins >= elevation - SUNK) & (origins <= low)).any())
        elif each.size:
            bottoms, tops = each[..., 2].min(axis=(1, 2)), each[..., 2].max(axis=(1, 2))
            standing.append(each[(tops > low) & (bottoms < high)].reshape(-1, 3, 3))
            near = (tops >= elevation - SUNK) & (bottoms <= low)
            lying.append(_treads(each[near].reshape(-1, 3, 3), np.repeat(tops[near] <= low, each.shape[1])))

    solids, ground = np.concatenate(standing), np.concatenate(lying)
    normals = normals_of(solids)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    faces = (solids - _INWARD * (normals / np.maximum(lengths, 1e-300))[:, None])[lengths[:, 0] > 0]
    return Section(between(faces, low, high), above(solids, low), between(ground, elevation - SUNK, low), endless)
