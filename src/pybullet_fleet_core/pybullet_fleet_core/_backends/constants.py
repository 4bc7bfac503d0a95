"""The numbers that all backends agree on, in metres, radians and seconds. `kernel/world.hpp` repeats them."""

BOX, SPHERE, CYLINDER, CAPSULE, ELLIPSOID, HULL = range(6)

# What a drive signals about a step, as bits.
ARRIVED, GAVE_UP, HARD_STOP, HELD, HALTED = 1, 2, 4, 8, 16

TOLERANCE = 1e-4
"""Shapes within the margin plus half of this always touch, and those beyond the margin plus this never do."""
REACHED = 1e-3
"""A robot at rest this close to a waypoint is there."""
ALIGNED = 1e-9
"""A heading this close to the wanted one is right."""
CREEP = 1e-3
"""Below this speed a robot that is held up counts as standing."""
STANDOFF = 0.05
"""What the protective stop leaves between two objects, besides the room that they need to turn."""
ANGULAR_STANDOFF = 0.02
LOOKAHEAD = 8.0
"""How many of its own radii a lane extends beyond the braking distance. With fewer, robots that meet 20 degrees off
head-on would both be in the other's way before either noticed."""
LEAST_LOOKAHEAD = 1.5
"""The same in metres, for a small robot that meets a large one."""
LANE_OVERRUN = 0.01
"""How far a lane reaches into what ends it, so that the two surely overlap."""
TIE = 1e-3
"""Distances that differ by less than this are equal to the rule that says who yields."""
SLOTCAR_REACHED = 0.02
"""`REACHED` under a path request. Open-RMF sends turns on the spot as legs that are almost, but not quite, empty."""
STATIONARY = 0.01
"""To Open-RMF, a robot whose speed and yaw rate are below this stands."""
CHARGER_REACH, CHARGER_HEIGHT = 0.3, 0.5
"""How far a robot at a charger may be from it, seen from above and vertically."""


def joint_speed(limit: float) -> float:
    """A joint whose file gives no velocity limit moves at 1 rad/s or 1 m/s."""
    return limit if 0 < limit < float("inf") else 1.0
