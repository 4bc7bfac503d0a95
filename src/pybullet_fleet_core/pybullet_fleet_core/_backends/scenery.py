"""The parts of all static objects, in the world frame and under one tree."""

from collections.abc import Hashable
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from .._state.model_store import digest_of
from .._state.state import State
from .._state.table import STATIC, Ints
from ..geometry import Floats
from .parts import Parts


@dataclass(frozen=True)
class Scenery:
    """It never changes, so all scenes with the same static objects share it."""

    parts: Parts
    owner: Ints
    tree: Floats


# A building's triangles take far longer to sort than a snapshot does to restore.
IN_USE: WeakValueDictionary[Hashable, Scenery] = WeakValueDictionary()


def scenery_key(state: State) -> Hashable:
    """All that the scenery follows from."""
    table, rows = state.table, np.flatnonzero(state.table.collision_mode == STATIC)
    keys = table.model[rows]
    models = tuple(digest_of(state.models[key]) for key in sorted(set(keys.tolist())))
    joints = state.joints.data[state.joints.indices(rows), 0]
    return models, *(array.tobytes() for array in (rows, keys, table.position[rows], table.orientation[rows], joints))
