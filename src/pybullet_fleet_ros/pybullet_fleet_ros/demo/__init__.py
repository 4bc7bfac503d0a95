"""The program behind ``make demo``: a client that drives a fleet through the node."""
