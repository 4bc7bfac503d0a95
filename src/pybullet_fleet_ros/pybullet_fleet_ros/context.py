"""What the bridges share."""

from rclpy.node import Node

from pybullet_fleet_core import Simulation

from .clock import PlaybackClock, SimClock
from .endpoints import Endpoints
from .frames import Frames
from .inventory import Inventory
from .moves import OpenMoves
from .pacer import Pacer
from .parameters import Parameters
from .physics import Failures
from .playback import Playback
from .roster import Fleet, Roster
from .running_recorder import RunningRecorder
from .running_scenario import RunningScenario


class Context:
    """The node, the simulation, and the little that ROS needs to keep about it."""

    def __init__(self, node: Node, sim: Simulation, parameters: Parameters, playback: Playback | None = None) -> None:
        self.node, self.sim, self.parameters = node, sim, parameters
        self.playback = playback
        self.recorder = RunningRecorder(node, sim, parameters)
        self.clock = SimClock(sim) if playback is None else PlaybackClock(playback)
        self.roster = Roster(sim)
        self.inventory = Inventory(sim)
        self.endpoints = Endpoints(self.roster, parameters)
        self.frames = Frames(sim, self.endpoints, parameters)
        self.moves = OpenMoves(sim)
        self.scenario = RunningScenario(sim, from_start=bool(parameters.scenario or parameters.resume))
        self.physics_failures = Failures()
        self.pacer = Pacer()
        self.pacer.paused = parameters.start_paused

    @property
    def version(self) -> tuple[int, Fleet, int]:
        """Differs after each step, spawn, removal and restore."""
        return self.clock.nanoseconds, self.roster.fleet, self.roster.changes
