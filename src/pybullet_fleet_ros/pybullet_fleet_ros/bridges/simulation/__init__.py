"""The standard ``simulation_interfaces``. Only `bridge` can be imported where that package is absent."""

from .bridge import SimulationInterfacesBridge

__all__ = ["SimulationInterfacesBridge"]
