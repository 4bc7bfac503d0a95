"""The QoS profiles. All are reliable, which serves best-effort subscribers too."""

from rclpy.qos import DurabilityPolicy, QoSProfile

CLOCK = QoSProfile(depth=10)
STATE = QoSProfile(depth=100)
"""The depth that tf2's broadcasters use."""
COMMANDS = QoSProfile(depth=10)
"""For a topic on which each message replaces the one before."""
SCANS = QoSProfile(depth=100)
"""Deep, so that a reliable subscriber gets each scan of many steps that are taken at once."""
EVENTS = QoSProfile(depth=1000)
OUTCOMES = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
REQUESTS = QoSProfile(depth=4000)
"""A full queue drops requests without a word, and a client may send a goal for every robot at once."""
