"""What a body can do, so that its guide attempts no more."""

import math

from ..._backends.dynamics.traction import traction_of
from ..._state.state import State
from ..._state.table import FOLLOW_TWIST

_UPRIGHT = math.cos(math.radians(60))
_RESERVE = 0.7
"""The share of the motors' force that a path is planned with. The rest corrects errors."""
_GRIP = 0.5 * 9.81
"""The acceleration that a friction of 1 allows, with half the weight on the driven wheels."""
_LEAST = 0.1
"""With no grip or torque at all the guide still has to set off, or nothing would time out."""
_GYRATION = 1.5
"""A robot's radius of gyration, as a multiple of half its track."""


def is_tipped(pose: list[float]) -> bool:
    return 1 - 2 * (pose[3] ** 2 + pose[4] ** 2) < _UPRIGHT


def limits_of(state: State, row: int, load: float) -> list[float]:
    """Its limits, with the accelerations lowered to what it can do with `load` kilograms of cargo."""
    table = state.table
    (top, accel, top_rate, angular_accel), mass = table.limits[row].tolist(), table.mass.item(row)
    traction = traction_of(state.model_of(row), table.drive.item(row))
    most = traction.force(mass) / (mass + load)
    if table.control.item(row) != FOLLOW_TWIST:
        most = min(most * _RESERVE, state.physics.frictions.get(row, math.inf) * _GRIP)
    most = max(most, _LEAST)
    if traction.wheels:
        half_track = max(abs(wheel.offset) for wheel in traction.wheels)
        angular_accel = min(angular_accel, most / (_GYRATION**2 * half_track))
    return [top, min(accel, most), top_rate, angular_accel]
