"""Recordings: writing a run to MCAP, and reading, playing and verifying one."""
