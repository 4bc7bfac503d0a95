"""Open-RMF's obstacle stop: a sphere ahead of each slotcar, which the origins of other objects must stay out of."""

import numpy as np
from scipy.spatial import cKDTree

from ..._state.state import State
from ..._state.table import FLAT, SLOTCAR, Ints
from ...geometry import quat_to_matrix
from ..constants import ALIGNED
from .arrays import norm
from .roles import carries


def intruders(state: State, rows: Ints) -> Ints:
    """For each of `rows` that is a slotcar on a leg, the lowest row whose origin is in its zone. Otherwise -1."""
    table, found = state.table, np.full(len(rows), state.count)
    on_a_leg = (table.role[rows] == SLOTCAR) & (state.waypoints.count[rows] > 0)
    if len(watching := np.flatnonzero(on_a_leg & (table.collision_mode[rows] >= FLAT))):
        cars, others = rows[watching], np.flatnonzero((table.collision_mode >= FLAT) & ~table.zone_exempt)
        ahead, radius, _ = table.slotcar[cars].T
        centres = table.position[cars] + quat_to_matrix(table.orientation[cars])[:, :, 0] * ahead[:, None]
        near = cKDTree(table.position[others]).query_ball_point(centres, radius)
        car = np.repeat(np.arange(len(cars)), [len(each) for each in near])
        other = others[np.concatenate([np.array(each, dtype=np.int64) for each in near])]
        # Where distance and radius are equal, what stands just where the robot does is on the sphere, and not in it.
        inside = norm(table.position[other] - centres[car]) < radius[car] - ALIGNED
        inside &= (other != cars[car]) & ~carries(table, cars[car], other)
        np.minimum.at(found, watching[car[inside]], other[inside])
    return np.where(found < state.count, found, -1)
