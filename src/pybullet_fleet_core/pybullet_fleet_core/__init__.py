"""The core of the fleet simulator. It runs without ROS.

The public interface is the names below, and the modules `site`, `traffic`, `physics`, `sensors`, `scenario`, `trees`,
`learning`, `snapshots`, `recording`, `viewer`, `maps`, `rpc`, `ros_format`, `geometry` and `errors`.
"""

from typing import Any as _Any

from ._facade import services as _services
from ._facade.actions import Action, Event
from ._facade.batteries import Battery
from ._facade.driving import ChargeAction, GoToAction, MoveAction, WaitAction
from ._facade.group import Group
from ._facade.handles import Agent, SimObject
from ._facade.handling import DropAction, JointAction, PickAction, ReachAction, TrajectoryAction
from ._facade.model_info import ModelInfo
from ._facade.simulation import Simulation
from ._models import resolve_environment, resolve_urdf
from ._models.description import Shape
from ._state.actions import ActionStatus
from ._state.timers import Profile
from .errors import ErrorCode, FleetError, FleetWarning
from .geometry import Pose


def _load_trees(*saved: _Any) -> _Any:
    from ._trees.forest import load

    return load(*saved)


def _load_scenario(*saved: _Any) -> _Any:
    from ._scenarios.service import load

    return load(*saved)


_services.LOADERS["scenario"] = _load_scenario
_services.LOADERS["trees"] = _load_trees

__all__ = [
    "Action",
    "ActionStatus",
    "Agent",
    "Battery",
    "ChargeAction",
    "DropAction",
    "ErrorCode",
    "Event",
    "FleetError",
    "FleetWarning",
    "GoToAction",
    "Group",
    "JointAction",
    "ModelInfo",
    "MoveAction",
    "PickAction",
    "Pose",
    "Profile",
    "ReachAction",
    "Shape",
    "SimObject",
    "Simulation",
    "TrajectoryAction",
    "WaitAction",
    "resolve_environment",
    "resolve_urdf",
]
