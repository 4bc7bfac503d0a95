"""What is the same in all worlds that are made from one simulation."""

from typing import NamedTuple

import jax
import numpy as np

from .._backends.jax.collider import Geometry, Kits, Traits
from .._backends.jax.mirror import padded, pieces_of, statics_of
from .._backends.jax.vectors import Array, T, each
from .._backends.scene import Scene, numpy_kits
from .._state.state import State
from .._state.table import DIFFERENTIAL, Ints
from ..errors import InvalidValueError, UnsupportedError
from ..geometry import quat_from_rotvec, quat_multiply


class Layout(NamedTuple):
    """Its bodies are the robots, and after them the objects that are neither static nor robots, which stand."""

    geometry: Geometry
    tilt: Array
    """For each robot, its orientation at a yaw of zero."""
    limits: Array
    axes: Array
    """Which of the four parts of a velocity command each robot can follow."""
    standing_position: Array
    standing_orientation: Array
    timestep: Array


def in_precision(record: T) -> T:
    """With its arrays in JAX's precision of the moment. JAX would keep its own first conversion for the other, too."""
    return each(lambda array: np.asarray(array, jax.dtypes.canonicalize_dtype(np.asarray(array).dtype)), record)


def _require_supported(state: State, robots: Ints) -> None:
    table = state.table
    if not len(robots):
        raise InvalidValueError("A World is made from a simulation with at least one robot.")
    if state.settings.collision_response != "report":
        raise UnsupportedError(
            "A World has no protective stop. Make it from a simulation with collision_response='report'."
        )
    for rows, reason in (
        (
            list(state.physics.bodies),
            "is dynamic, and a learning.World is kinematic. Use physics.World, with physics='mjx'",
        ),
        (np.flatnonzero(table.carrier >= 0), "is being carried, and a World has no cargo"),
        ([row for row in robots if state.model_of(row).is_anchored], "is fixed to the world, so it cannot drive"),
        (robots[table.stalled[robots]], "is stalled, and a World has no faults"),
    ):
        if len(rows):
            raise UnsupportedError(f"{state.names[rows[0]]!r} {reason}.")


def lay_out(state: State, robots: Ints) -> Layout:
    """Copies, on the host, with all joints where they are now."""
    _require_supported(state, robots)
    table, scene = state.table, Scene(state, numpy_kits)
    scene.refresh()
    others = np.setdiff1d(np.flatnonzero(scene.kit >= 0), robots)
    rows = np.concatenate([robots, others])
    # XLA cannot look anything up in an empty table, even where the result is not used.
    bounds, shape, frame = (
        padded(array, max(len(array), 1)) for array in (scene.kit_bounds, scene.parts.shape, scene.parts.frame)
    )
    owner, part = (padded(array, max(len(array), 1), -1) for array in pieces_of(scene, rows))
    statics = statics_of(scene, 1)
    geometry = Geometry(
        Traits(*(getattr(table, name)[rows] for name in Traits._fields)),
        Kits(scene.kit[rows], bounds, shape, frame, owner, part),
        # The rows of the scenery mean nothing among these bodies, so it gets one beyond them.
        statics._replace(owner=np.full_like(statics.owner, len(rows))),
        state.settings.collision_margin,
    )
    axes = np.ones((len(robots), 4), dtype=np.bool_)
    axes[:, 1], axes[:, 2] = table.drive[robots] != DIFFERENTIAL, ~table.grounded[robots]
    tilt = quat_multiply(quat_from_rotvec(np.outer(table.yaw[robots], (0, 0, -1))), table.orientation[robots])
    standing = table.position[others], table.orientation[others]
    return Layout(geometry, tilt, table.limits[robots], axes, *standing, state.settings.timestep)
