"""The core of the fleet simulator. It runs without ROS.

The public interface is the names below, and the modules `site`, `geometry` and `errors`.
"""

from ._facade.actions import Action, Event
from ._facade.driving import ChargeAction, GoToAction, MoveAction, WaitAction
from ._facade.group import Group
from ._facade.handles import Agent, SimObject
from ._facade.simulation import Simulation
from ._models import resolve_environment, resolve_urdf
from ._models.description import Shape
from ._state.actions import ActionStatus
from ._state.timers import Profile
from .errors import ErrorCode, FleetError, FleetWarning
from .geometry import Pose

__all__ = [
    "Action",
    "ActionStatus",
    "Agent",
    "ChargeAction",
    "ErrorCode",
    "Event",
    "FleetError",
    "FleetWarning",
    "GoToAction",
    "Group",
    "MoveAction",
    "Pose",
    "Profile",
    "Shape",
    "SimObject",
    "Simulation",
    "WaitAction",
    "resolve_environment",
    "resolve_urdf",
]
