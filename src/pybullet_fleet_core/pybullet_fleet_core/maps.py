"""Occupancy maps of a simulation's levels, for Nav2."""

from ._mapping.occupancy import OccupancyMap

__all__ = ["OccupancyMap"]
