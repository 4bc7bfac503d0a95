"""Batches of tests of one body against another, or against the static scenery."""

from dataclasses import dataclass

import numpy as np

from ..._state.ragged import spread
from ..._state.table import FLAT, NO_DRIVE, Flags, Ints
from ...geometry import Floats
from ..constants import SPHERE, TOLERANCE
from ..scene import REACH, ROOM, Scene
from .arrays import dot, norm, within
from .bodies import Bodies, bounds_of, cut, ground_levels, rest_boxes, still_pieces, swept_boxes
from .broad_phase import statics_near
from .convex import Convex, distance_between
from .pieces import Pieces, deepening_times, touch_times


@dataclass
class _Hits:
    """The pieces that the bodies touch, and when."""

    pieces: Pieces
    vertices: Floats
    times: Floats


def least_of_each(groups: Ints, *keys: Floats | Ints) -> Ints:
    """The index of the item of each group that sorts first by `keys`."""
    order = np.lexsort((*reversed(keys), groups))
    first: Ints = order[np.unique(groups[order], return_index=True)[1]]
    return first


def _cut_pairs(scene: Scene, a: Bodies, b: Bodies) -> tuple[Pieces, Pieces]:
    """The pieces of both sides, less those that are floor to the other side. No part of a robot is."""
    pieces, top = cut(scene, a.join(b))
    robot = scene.state.table.drive[pieces.owner] != NO_DRIVE
    if not robot.all():
        pieces = pieces.take(robot | (top > ground_levels(scene, b.join(a))[pieces.query]))
    ours, theirs = pieces.split(int(pieces.query.searchsorted(len(a.row))))
    theirs.query = theirs.query - len(a.row)
    return ours, theirs


def _hits(scene: Scene, a: Bodies, b: Bodies | None, *, when: bool, swings: Flags | None = None) -> _Hits:
    """For the bodies that are flagged in `swings`, what is touched at time 0 counts only if it is entered further."""
    margin = scene.state.settings.collision_margin
    if b is None:
        query, part = statics_near(scene, swept_boxes(scene, a), ground_levels(scene, a))
        boxes = scene.tree[len(scene.tree) // 2 + part]
        ours, theirs = cut(scene, a)[0], still_pieces(scene.statics, part, scene.static_owner[part], query, boxes)
    else:
        ours, theirs = _cut_pairs(scene, a, b)
    vertices = (scene.statics if b is None else scene.parts).vertices

    counts = np.bincount(ours.query, minlength=len(a.row))
    our, their = spread((np.cumsum(counts) - counts)[theirs.query], counts[theirs.query])
    near = within(ours.box[our], theirs.box[their], margin + TOLERANCE) & (ours.mask[our] & theirs.mask[their] != 0)
    our, their = our[near], their[near]
    times = np.full(len(theirs.query), np.inf)
    if len(our):
        found = touch_times(ours.take(our), theirs.take(their), (scene.parts.vertices, vertices), margin, when=when)
        if swings is not None and (stuck := (found == 0) & swings[ours.query[our]]).any():
            pairs = ours.take(our[stuck]), theirs.take(their[stuck])
            found[stuck] = deepening_times(*pairs, (scene.parts.vertices, vertices))
        np.minimum.at(times, their, found)
    return _Hits(theirs.take(times < np.inf), vertices, times[times < np.inf])


def touch(scene: Scene, a: Bodies, b: Bodies) -> Flags:
    """Whether each body of `a` touches its body of `b` at any time."""
    touched = np.zeros(len(a.row), dtype=bool)
    if len(a.row):
        touched[_hits(scene, a, b, when=False).pieces.query] = True
    return touched


def touched_statics(scene: Scene, bodies: Bodies) -> tuple[Ints, Ints]:
    """The rows of bodies and of the static objects that they touch, as pairs that may repeat."""
    pieces = _hits(scene, bodies, None, when=False).pieces
    return bodies.row[pieces.query], pieces.owner


def first_touch(scene: Scene, a: Bodies, b: Bodies) -> Floats:
    """When each body of `a` first touches its body of `b`, or infinity."""
    first = np.full(len(a.row), np.inf)
    if len(a.row):
        hits = _hits(scene, a, b, when=True)
        np.minimum.at(first, hits.pieces.query, hits.times)
    return first


def first_obstacle(scene: Scene, a: Bodies, b: Bodies | None) -> tuple[Floats, Ints]:
    """When each body would run into its body of `b`, which stands, or else into static scenery; and into which row.

    What it touches already counts only if it moves toward that.
    """
    times, owners = np.full(len(a.row), np.inf), np.full(len(a.row), -1)
    if len(a.row):
        # A compact robot's turn adds little to a contact, and without it a differential drive could not leave.
        bounds, off = bounds_of(scene, a.row), norm((a.position - a.pivot)[:, :2])
        swings = a.bending | a.dragged | ((a.turn != 0) & (bounds[:, ROOM] + 2 * off > (bounds[:, REACH] + off) / 2))
        hits = _hits(scene, a, b, when=True, swings=swings)
        if len(touching := np.flatnonzero((hits.times == 0) & ~swings[hits.pieces.query])):
            _excuse_what_is_left_behind(scene, a, hits, touching)
        first = least_of_each(hits.pieces.query, hits.times, hits.pieces.owner)
        query = hits.pieces.query[first]
        times[query], owners[query] = hits.times[first], hits.pieces.owner[first]
    return times, owners


def _excuse_what_is_left_behind(scene: Scene, a: Bodies, hits: _Hits, touching: Ints) -> None:
    """A piece that is touched already blocks only motion that takes the body's centre toward it.

    The nearest of them also excuses all that lies behind its tangent plane: the other triangles of that wall, which
    the body overlaps too as it slides along or slants away.
    """
    centres = rest_boxes(bounds_of(scene, a.row), a.position, a.rotation)[0]
    pieces, count = hits.pieces.take(touching), len(touching)
    zeros, axes = np.zeros((count, 3)), np.tile(np.eye(3), (count, 1, 1))
    points = Convex(np.full(count, SPHERE), zeros, centres[pieces.query], axes, zeros, pieces.hull)
    flat = pieces.flat | (scene.state.table.collision_mode[a.row[pieces.query]] == FLAT)
    distance, normal = distance_between(points, pieces, (hits.vertices, hits.vertices), flat)
    shift = a.shift[pieces.query]
    outside, approached = distance > TOLERANCE, dot(normal, shift) > 1e-6 * norm(shift)
    hits.times[touching[~outside | ~approached]] = np.inf

    nearest = least_of_each(pieces.query, np.where(outside, distance, np.inf))
    nearest = nearest[(outside & ~approached)[nearest]]
    plane_distance, plane_normal = np.full(len(a.row), np.inf), np.zeros((len(a.row), 3))
    plane_distance[pieces.query[nearest]], plane_normal[pieces.query[nearest]] = distance[nearest], normal[nearest]
    every, across = hits.pieces, plane_normal[hits.pieces.query]
    start = dot(every.support(hits.vertices, -across) - centres[every.query], across) - every.rounding
    hits.times[start >= plane_distance[every.query] - TOLERANCE] = np.inf
