"""Lidar beams as rays in space, each tested against every part that its plane passes through.

The kernel cuts the parts by that plane instead, so the two share no method.
"""

import numpy as np

from ..._state.table import Ints
from ...geometry import Floats, quat_rotate_vector, quat_to_matrix
from ..beams import Beams
from ..constants import BOX, CAPSULE, CYLINDER, HULL
from ..hull_faces import HullFaces
from ..parts import CENTRE, FIRST, HALF, KIND, ROTATION, Parts
from ..scene import Scene

_SEAM = 1e-9
_PAIRS = 200_000
"""Of a ray and a triangle, at a time."""
_Chord = tuple[Floats, Floats]
"""Where each ray enters a shape and leaves it. For a miss that is infinity and minus infinity."""


def cast_beams(scene: Scene, hulls: HullFaces, beams: Beams) -> Floats:
    table, statics = scene.state.table, scene.statics
    rows = np.flatnonzero(scene.kit >= 0)
    index, which = scene.part_rows(rows)
    owners, kits = rows[which], Parts(scene.parts.shape[index], scene.parts.frame[index], scene.parts.vertices)
    movers = kits.moved(table.position[owners], table.orientation[owners])
    mover_boxes, static_boxes = movers.bounds(), scene.tree[len(scene.tree) // 2 :][: len(statics.shape)]
    angles = np.arange(beams.count) * beams.step
    fan = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(beams.count)])

    depths = np.full((len(beams.owner), beams.count), np.inf)
    frames = zip(depths, beams.origin, quat_to_matrix(beams.orientation), beams.owner, strict=True)
    for depth, origin, axes, owner in frames:
        rays = fan @ axes.T
        near = _crossed(static_boxes - np.tile(origin, 2), axes[:, 2], beams.reach)
        near = near[scene.static_owner[near] != owner]
        meshed = statics.shape[near, KIND] == HULL
        corners = _corners(statics, near[meshed], np.arange(3)) - origin
        found = [_triangles(corners, rays, two_sided=True)]
        found += [_primitive(statics, part, origin, rays) for part in near[~meshed]]
        near = _crossed(mover_boxes - np.tile(origin, 2), axes[:, 2], beams.reach)
        for part in near[owners[near] != owner]:
            if movers.shape[part, KIND] == HULL:
                first, count = hulls.face_range[index[part]]
                corners = _corners(movers, np.full(count, part), hulls.faces[first : first + count]) - origin
                found.append(_triangles(corners, rays, two_sided=False))
            else:
                found.append(_primitive(movers, part, origin, rays))
        for each in found:
            np.minimum(depth, each, out=depth, where=(each > 0) & (each <= beams.reach))
    return depths


def _crossed(boxes: Floats, normal: Floats, reach: float) -> Ints:
    """The boxes that a plane through the origin passes through, and that are within reach of the origin."""
    low, high = boxes[:, :3], boxes[:, 3:]
    gap = np.linalg.norm(np.maximum(np.maximum(low, -high), 0), axis=1)
    return np.flatnonzero((np.abs((low + high) @ normal) <= (high - low) @ np.abs(normal) + _SEAM) & (gap <= reach))


def _corners(parts: Parts, rows: Ints, vertices: Ints) -> Floats:
    """Shape (rows, 3, 3), in the world: three of each part's own vertices."""
    frame = parts.frame[rows, None]
    local = parts.vertices[parts.shape[rows, FIRST, None] + vertices]
    return frame[..., CENTRE] + quat_rotate_vector(frame[..., ROTATION], local)


def _triangles(corners: Floats, rays: Floats, *, two_sided: bool) -> Floats:
    """The nearest hit of each ray from the origin, by the method of Möller and Trumbore."""
    nearest, size = np.full(len(rays), np.inf), max(1, _PAIRS // len(rays))
    for start in range(0, len(corners), size):
        a, b, c = corners[start : start + size].transpose(1, 0, 2)
        normal = np.cross(b - a, c - a)
        facing = rays @ normal.T
        with np.errstate(all="ignore"):
            depth = (a * normal).sum(axis=1) / facing
            u, v = rays @ np.cross(c - a, a).T / facing, rays @ np.cross(a, b - a).T / facing
            hit = (u >= -_SEAM) & (v >= -_SEAM) & (u + v <= 1 + _SEAM) & (depth > 0)
        hit &= (np.abs(facing) if two_sided else -facing) > 1e-12 * np.linalg.norm(normal, axis=1)
        nearest = np.minimum(nearest, np.where(hit, depth, np.inf).min(axis=1))
    return nearest


def _primitive(parts: Parts, part: int, origin: Floats, rays: Floats) -> Floats:
    """Where each ray's line enters it, which is behind the origin if that is inside."""
    kind, frame = parts.shape[part, KIND], parts.frame[part]
    axes, half = quat_to_matrix(frame[ROTATION]), frame[HALF]
    start, rays = (origin - frame[CENTRE]) @ axes, rays @ axes
    if kind == BOX:
        return _entry(*(_ball(start[[axis]], rays[:, [axis]], half[axis] + _SEAM) for axis in range(3)))
    if kind not in (CYLINDER, CAPSULE):
        return _ball(start / half, rays / half, 1.0)[0]
    end = np.array([0, 0, half[2] - half[0] * (kind == CAPSULE)])
    body = _entry(_ball(start[:2], rays[:, :2], half[0]), _ball(start[2:], rays[:, 2:], end[2]))
    caps = [_ball(start + side * end, rays, half[0])[0] for side in (-1, 1) if kind == CAPSULE]
    entry: Floats = np.min([body, *caps], axis=0)
    return entry


def _ball(start: Floats, rays: Floats, radius: float) -> _Chord:
    """In three dimensions that is a sphere, in two an endless cylinder, and in one a slab."""
    squared = (rays * rays).sum(axis=1)
    along = squared < 1e-24
    squared[along] = 1.0
    middle = np.where(along, 0.0, -(rays @ start) / squared)
    rest = (radius**2 - ((start + rays * middle[:, None]) ** 2).sum(axis=1)) / squared
    half = np.where(rest < 0, -np.inf, np.where(along, np.inf, np.sqrt(np.abs(rest))))
    return middle - half, middle + half


def _entry(*chords: _Chord) -> Floats:
    """Into what the shapes have in common."""
    enters, leaves = np.max([each[0] for each in chords], axis=0), np.min([each[1] for each in chords], axis=0)
    return np.where(enters <= leaves, enters, np.inf)
