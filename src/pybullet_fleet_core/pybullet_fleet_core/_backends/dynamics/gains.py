"""How motors follow their guides, in every engine."""

GAIN, TURN_GAIN = 8.0, 10.0
"""Speed for each unit of error, in 1/s."""
VEER, MOST_VEER = 5.0, 0.3
"""By how many radians a wheeled robot heads back for each metre that it is beside its line, and at most."""
STEERAGE = 0.1
"""Below this speed it veers less, so that it comes to rest with the guide's heading."""
PERIOD = 0.025
"""The most seconds between two corrections of a motor's speed."""
JOINT_GAIN = 15.0
"""Speed for each unit of a joint's error, in 1/s."""
DEFAULT_EFFORT = 1000.0
STRAINING = 0.01
"""A robot that is this many metres off its guide may be asking more of its motors than they have."""
FIRMNESS = 0.7
"""The share of a velocity's error that one substep removes, if the force allows."""
