"""The facade: `Simulation`, the handles, and the one command layer beneath them."""
