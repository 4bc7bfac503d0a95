"""What the bridges share."""

from rclpy.node import Node

from pybullet_fleet_core import Simulation

from .clock import SimClock
from .endpoints import Endpoints
from .inventory import Inventory
from .moves import OpenMoves
from .pacer import Pacer
from .parameters import Parameters
from .roster import Fleet, Roster
from .running_scenario import RunningScenario


class Context:
    """The node, the simulation, and the little that ROS needs to keep about it."""

    def __init__(self, node: Node, sim: Simulation, parameters: Parameters) -> None:
        self.node, self.sim, self.parameters = node, sim, parameters
        self.clock = SimClock(sim)
        self.roster = Roster(sim)
        self.inventory = Inventory(sim)
        self.endpoints = Endpoints(self.roster, parameters)
        self.moves = OpenMoves(sim)
        self.scenario = RunningScenario(sim, from_start=bool(parameters.scenario))
        self.pacer = Pacer()
        self.pacer.paused = parameters.start_paused

    @property
    def version(self) -> tuple[int, Fleet, int]:
        """Differs after each step, spawn, removal and restore."""
        return self.clock.nanoseconds, self.roster.fleet, self.roster.changes
