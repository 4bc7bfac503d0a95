"""Makes one contact for each pair of objects from an engine's points."""

from typing import Any, NamedTuple

import numpy as np

from ..._state.table import Ints
from ...geometry import Floats, quat_to_matrix
from .batch import CONTACT, Records

_RESTS, _CLIMBS = 0.5, 0.3
"""The least upward part of a normal on which an object rests, and of one at an edge that a robot drives over."""
_OPPOSED = -0.5
"""The cosine beyond which two normals would cancel, as those of two walls of one building that squeeze a box."""
_FAINT = 1e-9
"""The weight of a point that bears no force."""


class Points(NamedTuple):
    rows: Ints
    """Two for each, with -1 for the ground. The normal points toward the first."""
    position: Floats
    normal: Floats
    distance: Floats
    force: Floats
    time: Floats
    """The fraction of the step at which it was found."""


class PairContacts:
    """For one step. `bodies` are the dynamic ones at its end, by rising row, and `start` their positions before it."""

    def __init__(self, bodies: Records, start: Floats, bottoms: Floats) -> None:
        self._bodies, self._start, self._bottoms = bodies, start, bottoms

    def reduce(self, points: Points) -> Records:
        """From at least one point. The forces are sums over all of a pair's."""
        rows, position, normal, distance, force, times = points
        ranks = np.where(np.isin(rows, self._bodies["row"]), rows, np.inf)
        swap = ranks[:, 1] < ranks[:, 0]
        (first, second), sign = np.where(swap[:, None], rows[:, ::-1], rows).T, np.where(swap, -1.0, 1.0)
        normal, support = normal * sign[:, None], second < 0
        if len(some := np.flatnonzero(~support)):
            upper = np.where(normal[some, 2] > 0, first[some], second[some])
            support[some] = self._supports(upper, position[some], np.abs(normal[some, 2]), times[some])
        keys = (first << 32 | second + 1) << 1 | support
        keys, heads, group = np.unique(keys, return_index=True, return_inverse=True)

        def total(values: Floats) -> Floats:
            return np.column_stack([np.bincount(group, column) for column in values.T])

        weight, strongest, nearest = force + _FAINT, np.zeros(len(keys)), np.full(len(keys), np.inf)
        np.maximum.at(strongest, group, weight)
        np.minimum.at(nearest, group, distance)
        leads = np.flatnonzero(weight == strongest[group])
        heads[group[leads]] = leads
        alike = np.einsum("ij,ij->i", normal, normal[heads][group]) > _OPPOSED
        weight *= alike
        direction = total(normal * weight[:, None])
        contacts = np.zeros(len(keys), CONTACT)
        contacts["first"], contacts["second"], contacts["support"] = first[heads], second[heads], support[heads]
        contacts["position"] = total(position * weight[:, None]) / total(weight[:, None])
        contacts["normal"], contacts["distance"] = direction / np.linalg.norm(direction, axis=1)[:, None], nearest
        contacts["force"] = np.linalg.norm(total(normal * (force * alike)[:, None]), axis=1)
        # Of a robot at the wall of a building on whose floor it stands, the wall counts.
        return contacts.compress(np.diff(keys >> 1, prepend=-1) != 0)

    def _supports(self, upper: Ints, position: Floats, upward: Floats, times: Floats) -> Any:
        """Whether the `upper` row of each point only stands on the other."""
        bodies = self._bodies
        index = np.searchsorted(bodies["row"], upper).clip(max=len(bodies) - 1)
        start, end = self._start[index], bodies["pose"][index, :3]
        # In the robot's own frame, so that a slope is floor too.
        up = quat_to_matrix(bodies["pose"][:, 3:])[index, :, 2]
        height = ((position - start - (end - start) * times[:, None]) * up).sum(axis=1) - self._bottoms[index]
        low = (upward > _CLIMBS) & (height <= np.maximum(bodies["step_height"][index], 0.005))
        return (bodies["row"][index] == upper) & np.where(bodies["drive"][index] != 0, low, upward > _RESTS)
