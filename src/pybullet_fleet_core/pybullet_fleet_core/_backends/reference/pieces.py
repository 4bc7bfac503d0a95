"""Convex parts in motion, and the moment at which two of them first touch."""

from dataclasses import dataclass

import numpy as np

from ..._state.table import Flags, Ints
from ...geometry import Floats, quat_from_rotvec, quat_to_matrix
from ..constants import BOX, TOLERANCE
from .arrays import dot, rotate
from .convex import Closing, Convex, box_gap, separation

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
