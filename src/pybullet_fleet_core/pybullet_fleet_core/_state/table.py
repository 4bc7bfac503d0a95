"""The built-in components: one contiguous array each, one row for each entity.

The kernel reads these arrays by name, and `kernel/world.hpp` repeats the constants. Snapshots store both, so neither
a name nor a number may change.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..geometry import Floats

Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

NO_DRIVE, OMNI, DIFFERENTIAL = 0, 1, 2
IDLE, FOLLOW_PATH, FOLLOW_TWIST = 0, 1, 2
DISABLED, STATIC, FLAT, SOLID = 0, 1, 2, 3
PLAIN, SLOTCAR, FIXTURE = 0, 1, 2
COLLISION_MODES = ("disabled", "static", "2d", "3d")
FOR_ROBOT, FOR_DOOR, FOR_LIFT = 1, 2, 3
WAITS = ("", "robot", "door", "lift")
NEVER = 2**62
"""A tick, or a count of ticks, that is never reached."""
FARTHEST = 1e7
"""The largest magnitude of a coordinate or a limit. Doubles resolve 2 nm there, far below the contact tolerance."""


@dataclass(frozen=True)
class Column:
    """The type and shape of one row of a component, and what a new row holds."""

    dtype: str
    shape: tuple[int, ...] = ()
    default: Any = 0

    def new(self, rows: int) -> NDArray[Any]:
        return np.full((rows, *self.shape), self.default, dtype=self.dtype)

    def grown(self, array: NDArray[Any], rows: int) -> NDArray[Any]:
        return np.concatenate([array, self.new(rows - len(array))])


class Table:
    """Rows from `State.count` on are spare, and a removed entity's row is reset to the defaults."""

    generation: NDArray[np.int32]
    """How often the row has been vacated."""
    model: NDArray[np.int32]
    """A key of `State.models`, or -1 in a vacant row."""
    position: Floats
    orientation: Floats
    yaw: Floats
    velocity: Floats
    """In the world frame."""
    yaw_rate: Floats
    odometer: Floats
    collision_mode: NDArray[np.int8]
    step_height: Floats
    drive: NDArray[np.int8]
    grounded: Flags
    auto_reverse: Flags
    limits: Floats
    """Top speed, acceleration, angular speed and angular acceleration."""
    control: NDArray[np.int8]
    """What the drive follows. An idle robot that still moves is braking."""
    twist: Floats
    """The velocity command: x, y and z in the robot's frame, and the yaw rate."""
    twist_deadline: Ints
    speed_cap: Floats
    gear: NDArray[np.int8]
    """For a differential robot on a path: 1 forwards, -1 backwards, 0 whichever needs less turning."""
    use_final_yaw: Flags
    final_yaw: Floats
    blocker: NDArray[np.int32]
    """The row of what the protective stop is braking for, or -1."""
    blocked_ticks: Ints
    patience: Ints
    """The count of blocked ticks at which a path is given up."""
    role: NDArray[np.int8]
    """SLOTCAR for a robot whose last command was a path request, and FIXTURE for a door or lift that drives itself."""
    carrier: NDArray[np.int32]
    """The row of the robot or departing lift that carries it, or -1."""
    stalled: Flags
    slotcar: Floats
    """How far ahead its stop zone is, the zone's radius, and its hardest braking."""
    zone_exempt: Flags
    """Whether stop zones and the sensors of doors overlook it."""
    short_of: Floats
    """How far before its waypoint a slotcar has to stop, because of the door or lift in the row `short_for`."""
    short_for: NDArray[np.int32]
    battery: Floats
    """Its energy in joules, or 0 for none; the share that it gains in a second of charging; the power at rest; the
    rolling resistance; mass; inertia; and the highest angular acceleration that counts."""
    charge: Floats
    last_speeds: Floats
    """Speed and yaw rate at the battery's last update."""
    mass: Floats
    """What it weighs as cargo."""
    grip: NDArray[np.int32]
    """The link of its carrier that it follows, or -1 for the carrier's own frame."""
    joint_ticks: Ints
    """The steps in which its joints are to reach their targets, together. With 0 each moves at its own limit."""
    waiting: NDArray[np.int8]
    """What the traffic rules keep it standing for: nothing, or one of `WAITS`."""
    wake_at: Floats
    """The reading of its odometer at which the traffic rules look at it again."""

    def __init__(self) -> None:
        for name, column in COLUMNS.items():
            setattr(self, name, column.new(0))


COLUMNS = {
    "generation": Column("<i4"),
    "model": Column("<i4", default=-1),
    "position": Column("<f8", (3,)),
    "orientation": Column("<f8", (4,), (0.0, 0.0, 0.0, 1.0)),
    "yaw": Column("<f8"),
    "velocity": Column("<f8", (3,)),
    "yaw_rate": Column("<f8"),
    "odometer": Column("<f8"),
    "collision_mode": Column("|i1"),
    "step_height": Column("<f8"),
    "drive": Column("|i1"),
    "grounded": Column("|b1"),
    "auto_reverse": Column("|b1"),
    "limits": Column("<f8", (4,), 1.0),
    "control": Column("|i1"),
    "twist": Column("<f8", (4,)),
    "twist_deadline": Column("<i8"),
    "speed_cap": Column("<f8"),
    "gear": Column("|i1"),
    "use_final_yaw": Column("|b1"),
    "final_yaw": Column("<f8"),
    "blocker": Column("<i4", default=-1),
    "blocked_ticks": Column("<i8"),
    "patience": Column("<i8"),
    "role": Column("|i1"),
    "carrier": Column("<i4", default=-1),
    "stalled": Column("|b1"),
    "slotcar": Column("<f8", (3,)),
    "zone_exempt": Column("|b1"),
    "short_of": Column("<f8"),
    "short_for": Column("<i4", default=-1),
    "battery": Column("<f8", (7,)),
    "charge": Column("<f8"),
    "last_speeds": Column("<f8", (2,)),
    "mass": Column("<f8"),
    "grip": Column("<i4", default=-1),
    "joint_ticks": Column("<i8"),
    "waiting": Column("|i1"),
    "wake_at": Column("<f8", default=float(NEVER)),
}
