"""Convex parts in motion, and the moment at which two of them first touch."""

from dataclasses import dataclass, replace

import numpy as np

from ..._state.table import Flags, Ints
from ...geometry import Floats, quat_from_rotvec, quat_to_matrix
from ..constants import BOX, HULL, REACHED, TOLERANCE
from .arrays import dot, norm, rotate
from .convex import Closing, Convex, box_gap, distance_between, separation

MAX_ADVANCES = 256
"""Only a turn that grazes for its whole length needs this many. It then counts as touching."""


@dataclass
class Pieces(Convex):
    """Shapes as they are at time 0, and their motion up to time 1."""

    shift: Floats
    """Of the body, which also turns by `turn` about the vertical through `pivot`."""
    pivot: Floats
    turn: Floats
    slide: Floats
    """What joints add, as does `spin`, in the world's axes at time 0."""
    spin: Floats
    swing: Floats
    """The farthest that the turn moves the surface; `flex` is the same for the joints."""
    flex: Floats
    box: Floats
    """Around all that it sweeps."""
    mask: Ints
    owner: Ints
    flat: Flags
    query: Ints
    """The number of the test that it is part of."""

    def at(self, time: Floats) -> Convex:
        centre, rotation, share = self.centre, self.rotation, time[:, None]
        if (time * self.flex).any():
            centre = centre + self.slide * share
            rotation = quat_to_matrix(quat_from_rotvec(self.spin * share)) @ rotation
        if (time * self.turn).any():
            yaw = quat_to_matrix(quat_from_rotvec(np.outer(self.turn * time, (0.0, 0.0, 1.0))))
            centre, rotation = self.pivot + rotate(yaw, centre - self.pivot), yaw @ rotation
        return Convex(self.kind, self.half, centre + self.shift * share, rotation, self.stretch, self.hull)

    @property
    def sliding_box(self) -> Flags:
        plain: Flags = (self.swing + self.flex + dot(self.stretch, self.stretch) == 0) & (self.kind == BOX) & ~self.flat
        return plain


def touch_times(a: Pieces, b: Pieces, vertices: tuple[Floats, Floats], margin: float, *, when: bool) -> Floats:
    """The first time at which each pair is within `margin`, or infinity. Without `when`, any finite time may do.

    This is conservative advancement: skip as much time as the two need at the least to close the slab between them.
    """
    touch, times = margin + TOLERANCE, np.zeros(len(a.kind))
    # Most pairs of boxes are settled at once, for a fraction of the cost of one iteration.
    gap = np.where(a.sliding_box & b.sliding_box, box_gap(a, b, a.shift - b.shift), touch)
    times[gap > touch] = np.inf
    live = np.flatnonzero((gap <= touch) & (when | (gap > 0)))
    guess = (b.centre - a.centre)[live]
    for _ in range(MAX_ADVANCES):
        if not len(live):
            break
        one, other, time = a.take(live), b.take(live), times[live]
        rest = 1 - time
        closing = Closing(
            (one.shift - other.shift) * rest[:, None], (one.swing + other.swing) * rest, (one.flex + other.flex) * rest
        )
        width, normal = separation(one.at(time), other.at(time), vertices, one.flat | other.flat, touch, closing, guess)
        closed = closing.along(normal)
        clear = (width > touch) & (width - closed > touch)
        going = (width > touch) & ~clear
        times[live[clear]] = np.inf
        live, guess = live[going], normal[going]
        times[live] = np.minimum(1.0, time[going] + (rest * (width - margin - TOLERANCE / 2))[going] / closed[going])
    return times


def deepening_times(a: Pieces, b: Pieces, vertices: tuple[Floats, Floats]) -> Floats:
    """For pairs that touch at time 0, of which `b` stands: 0 where `a` moves further in, and else when it next would.

    Shapes that overlap have no distance to compare, so `a` is shrunk about its centre until they do not.
    """
    times, undecided, flat = np.full(len(a.kind), np.inf), np.ones(len(a.kind), dtype=bool), a.flat | b.flat
    soon = REACHED / np.maximum(norm(a.shift) + a.swing + a.flex, REACHED)
    for scale in (1.0, 0.9, 0.5, 0.0):
        # A hull has no size but its vertices, so its axes are scaled instead.
        axes = a.rotation * np.where(a.kind == HULL, scale, 1.0)[:, None, None]
        shrunk = replace(a, half=a.half * scale, rotation=axes)
        now = distance_between(shrunk, b, vertices, flat)[0]
        if (apart := undecided & (now > TOLERANCE)).any():
            nearing = distance_between(shrunk.at(soon), b, vertices, flat)[0] < now - 1e-6
            later = touch_times(shrunk.take(apart), b.take(apart), vertices, 0.0, when=True)
            times[apart] = np.where(nearing[apart], 0.0, later)
            undecided &= ~apart
        if not undecided.any():
            break
    return times
