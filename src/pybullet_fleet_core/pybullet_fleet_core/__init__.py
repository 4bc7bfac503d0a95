"""The core of the fleet simulator. It runs without ROS.

The public interface is the names below, and the modules `site`, `geometry` and `errors`.
"""

from ._facade.actions import Event, MoveAction
from ._facade.group import Group
from ._facade.handles import Agent, SimObject
from ._facade.simulation import Simulation
from ._models import resolve_environment, resolve_urdf
from ._models.description import Shape
from ._state.records import ActionStatus
from ._state.timers import Profile
from .errors import ErrorCode, FleetError, FleetWarning
from .geometry import Pose

__all__ = [
    "ActionStatus",
    "Agent",
    "ErrorCode",
    "Event",
    "FleetError",
    "FleetWarning",
    "Group",
    "MoveAction",
    "Pose",
    "Profile",
    "Shape",
    "SimObject",
    "Simulation",
    "resolve_environment",
    "resolve_urdf",
]
