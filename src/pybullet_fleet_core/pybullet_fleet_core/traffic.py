"""Lane graphs, and the traffic on them. Reach a simulation's as `Simulation.traffic`."""

from ._facade.lane_graph import LaneGraph
from ._facade.planner import RouteRequest
from ._facade.traffic import Traffic
from ._models.lanes import Lane, Node
from ._systems.traffic.deadlocks import Deadlock, Wait

__all__ = ["Deadlock", "Lane", "LaneGraph", "Node", "RouteRequest", "Traffic", "Wait"]
