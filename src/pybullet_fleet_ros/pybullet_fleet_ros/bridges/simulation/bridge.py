"""Offers the standard's services where its package is installed."""

from importlib.util import find_spec

from ...context import Context
from ..base import Bridge


class SimulationInterfacesBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if not context.parameters.simulation_interfaces:
            return
        if find_spec("simulation_interfaces") is None:
            context.node.get_logger().info("The package simulation_interfaces is not installed: its services are off.")
            return
        from .control import Control
        from .entities import Entities
        from .spawning import Spawning
        from .stepping import Stepping

        self._parts = Control(context), Stepping(context), Entities(context), Spawning(context)
