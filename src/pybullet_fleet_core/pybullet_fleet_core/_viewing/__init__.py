"""Pictures of a simulation: in Rerun, and from above."""
