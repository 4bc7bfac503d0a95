# All robots, in the order of FleetPoses. Sent whenever the list changes.

Robot[] robots
