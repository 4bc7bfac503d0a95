"""State: all that changes in a simulation, as arrays and plain records."""
