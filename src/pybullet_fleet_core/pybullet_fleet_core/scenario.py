"""Scenarios: a world, its fleets and their orders from one YAML file, and the results of running it."""

from ._reports.results import Incident, Latency, LevelMap, Orders, Results, RobotResult, Sample, Times
from ._scenarios.requests import OrderRequest, OrderStatus
from ._scenarios.rules import Dispatcher, Order
from ._scenarios.running import Run, Scenario

__all__ = [
    "Dispatcher",
    "Incident",
    "Latency",
    "LevelMap",
    "Order",
    "OrderRequest",
    "OrderStatus",
    "Orders",
    "Results",
    "RobotResult",
    "Run",
    "Sample",
    "Scenario",
    "Times",
]
