"""Scenarios: reading and checking them, building their simulation, and running their orders."""
