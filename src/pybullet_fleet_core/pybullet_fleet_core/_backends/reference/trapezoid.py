"""The speed profile of a drive, for driving and for turning."""

import numpy as np

from ...geometry import Floats


def braking_distance(speed: Floats, accel: Floats) -> Floats:
    return speed * speed / (2 * accel)


def braking_for(speed: Floats, left: Floats, nominal: Floats, hardest: Floats) -> Floats:
    """The `nominal` acceleration, or as much more, up to `hardest`, as a stop within `left` needs."""
    needed: Floats = speed * speed / np.maximum(2 * left, 1e-200)
    return np.minimum(np.maximum(needed, nominal), hardest)


def progress(speed: Floats, top: Floats, left: Floats, accel: Floats, dt: float) -> tuple[Floats, Floats]:
    """End speed and distance of the fastest step, up to `top`, after which a stop within `left` is still possible."""
    change, slack = accel * dt, np.maximum(left - speed * dt / 2, 0)
    stoppable = np.sqrt(change * change / 4 + 2 * accel * slack) - change / 2
    after = np.maximum(np.minimum(np.minimum(stoppable, top), speed + change), speed - change)
    going = after > change * 1e-9
    # One that comes to rest during the step can choose where, between these two.
    last = np.minimum(np.maximum(left, braking_distance(speed, accel)), speed * dt / 2)
    return np.where(going, after, 0.0), np.where(going, (speed + after) / 2 * dt, last)
