"""Which boxes are near each other. A box is its lowest corner and then its highest."""

import numpy as np

from ..._state.ragged import spread
from ..._state.table import Flags, Ints
from ...geometry import Floats

_FEW = 2048
"""Up to so many pairs, testing them all is quicker than sorting."""


def widened(boxes: Floats, by: Floats) -> Floats:
    return boxes + np.multiply.outer(by, (-1.0, -1.0, -1.0, 1.0, 1.0, 1.0))


def gaps(first: Floats, second: Floats) -> Floats:
    """The widest gap along any axis, which is at most the distance. It is negative for boxes that overlap."""
    apart = np.maximum(first[..., :3] - second[..., 3:], second[..., :3] - first[..., 3:])
    widest: Floats = np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])
    return widest


def shadowed(boxes: Floats, axis: int, low: Floats, high: Floats) -> Flags:
    """Whether each of many stretches of an axis overlaps that of any of `boxes`."""
    order = np.argsort(boxes[:, axis])
    ends = np.concatenate([[-np.inf], np.maximum.accumulate(boxes[order, axis + 3])])
    hit: Flags = ends[np.searchsorted(boxes[order, axis], high, side="right")] >= low
    return hit


def _beginning_within(outer: Floats, inner: Floats, axis: int, *, ties: bool) -> tuple[Ints, Ints]:
    order = np.argsort(inner[:, axis], kind="stable")
    starts = inner[order, axis]
    first = np.searchsorted(starts, outer[:, axis], side="left" if ties else "right")
    found, owner = spread(first, np.searchsorted(starts, outer[:, axis + 3], side="right") - first)
    return owner, order[found]


def overlaps(first: Floats, second: Floats) -> tuple[Ints, Ints]:
    """The index into each, for all pairs that overlap."""
    if len(first) * len(second) <= _FEW:
        a, b = np.nonzero(gaps(first[:, None], second[None]) <= 0)
        return a, b
    axis = int(first[:, :3].std(axis=0).argmax())
    one, other = _beginning_within(first, second, axis, ties=True), _beginning_within(second, first, axis, ties=False)
    a, b = np.concatenate([one[0], other[1]]), np.concatenate([one[1], other[0]])
    meet = gaps(first[a], second[b]) <= 0
    return a[meet], b[meet]
