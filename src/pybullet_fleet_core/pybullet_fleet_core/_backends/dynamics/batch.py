"""One fleet step's work for a physics engine, as flat arrays that can lie in shared memory.

Poses are x, y, z and a quaternion, of the model's frame in the world. Velocities are those of that frame's origin, and
then the angular ones, in the world's axes.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Records: TypeAlias = NDArray[Any]

SCENERY, KINEMATIC, DYNAMIC = 0, 1, 2
"""Scenery is concave and stands. A kinematic body goes from `pose` to `goal` at a steady rate, whatever it meets."""
PASSIVE, KEEP_SPEED, TRACK = 0, 1, 2
"""How a dynamic body is steered: not at all; at its guide's velocity; or at that, and onto its guide's pose."""

BODY = np.dtype(
    [
        ("row", "<i8"),
        ("generation", "<i4"),
        ("model", "<i4"),
        ("kind", "i1"),
        ("solid", "?"),
        # These two are read, and for a dynamic body overwritten with how it ends the step.
        ("pose", "<f8", 7),
        ("velocity", "<f8", 6),
        # For a dynamic body, the lowest and the highest corner of a box: on the way in, around all that it can reach
        # in the step, and on the way out, around it at the end.
        ("bounds", "<f8", 6),
        ("goal", "<f8", 7),
        # Of all its links together, which keep their proportions.
        ("mass", "<f8"),
        # In place of the model's own, unless it is NaN.
        ("friction", "<f8"),
        ("step_height", "<f8"),
        # The velocity of a conveyor's belt.
        ("surface", "<f8", 3),
        # A robot's drive, steering and limits as in the table; and its guide at the start and at the end of the step:
        # x, y, yaw, and the rates of those. The motors of one that is not `powered` only brake.
        ("drive", "i1"),
        ("steering", "i1"),
        ("powered", "?"),
        ("limits", "<f8", 4),
        ("guide", "<f8", (2, 6)),
        # The row of the dynamic robot that holds it, or -1; that one's link, or -1 for its frame; its pose in that.
        ("holder", "<i8"),
        ("grip", "<i4"),
        ("grasp", "<f8", 7),
        ("first_joint", "<i4"),
        ("joint_count", "<i4"),
    ],
    align=True,
)

JOINT = np.dtype([("position", "<f8"), ("speed", "<f8"), ("start", "<f8"), ("goal", "<f8")])
"""For each movable joint. A kinematic body's goes from `start` to `goal`. A dynamic body's motor follows that, unless
it is a wheel's; its `position` and `speed` are read and overwritten."""

CONTACT = np.dtype(
    [
        ("first", "<i8"),
        ("second", "<i8"),
        ("position", "<f8", 3),
        ("normal", "<f8", 3),
        ("force", "<f8"),
        ("distance", "<f8"),
        ("support", "?"),
    ],
    align=True,
)
"""One for each pair of rows, with a dynamic body among them, that met during the step. `second` is -1 for the ground.
The normal points toward `first`, and the force along it, in newtons, is the mean over the step. It is `support`, and no
collision, if one only stands on the other."""


class Batch(NamedTuple):
    bodies: Records
    joints: Records


def new_bodies(count: int) -> Records:
    bodies = np.zeros(count, BODY)
    bodies["friction"], bodies["holder"], bodies["grip"], bodies["solid"] = np.nan, -1, -1, True
    return bodies
