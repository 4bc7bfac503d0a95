"""Reducing a path to the corners at which a robot has to stop."""

import numpy as np

from ..geometry import Floats

STRAIGHT = 2e-3
"""How far, in metres, a waypoint may be from a leg and still be driven through. It forgives rounding to millimetres."""


def _is_straight(points: Floats) -> bool:
    """Whether driving from the first point straight to the last visits all the others, in order."""
    chord, offsets = points[-1] - points[0], points[1:-1] - points[0]
    length = float(np.linalg.norm(chord))
    direction = chord / (length or 1.0)
    # The running maximum catches a path that stays on the line but doubles back.
    along = np.maximum.accumulate(np.clip((offsets * direction).sum(axis=1), 0.0, length))
    return bool(np.linalg.norm(offsets - np.outer(along, direction), axis=1).max() <= STRAIGHT)


def corners(start: Floats, path: Floats) -> Floats:
    """The waypoints of `path`, shape (n, 3), less those that lie on the straight way from `start` or a corner."""
    points = np.vstack([start, path])
    kept = []
    first = 0
    while first < len(path):
        # Doubling and then halving finds the leg's end in a few tests, for dense paths and for short ones.
        good, bad = first + 1, len(points)
        while good + 1 < bad:
            end = min(2 * good - first, (good + bad) // 2 if bad < len(points) else len(path))
            good, bad = (end, bad) if _is_straight(points[first : end + 1]) else (good, end)
        kept.append(good)
        first = good
    return points[kept]
