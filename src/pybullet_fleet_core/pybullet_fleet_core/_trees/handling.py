"""The leaves for the actions that move joints, and that pick and drop items."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from .._facade.actions import Action
from .._facade.conveyors import Conveyor
from .._facade.handles import Agent, SimObject
from .._facade.handling import DropAction, JointAction, PickAction, ReachAction, TrajectoryAction
from ..geometry import Pose
from . import places
from .acting import Acting
from .values import Key

Target: TypeAlias = Pose | Sequence[float | Key] | Key


def _named(value: object) -> object:
    """A handle belongs to one simulation, while a name holds in its forks too."""
    return value.name if isinstance(value, SimObject | Conveyor) else value


def _target(name: str, value: object, robot: Agent | None) -> Any:
    return value if isinstance(value, Pose) else places.point(name, value, robot)


class Pick(Acting, kind="pick"):
    """A `PickAction`. The item or the conveyor is looked up by its name when the leaf starts."""

    def __init__(
        self,
        item: SimObject | Conveyor | str | Key,
        *,
        link: str | Key | None = None,
        reach: float | Key | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name, item=_named(item), link=link, reach=reach)

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return PickAction(**arguments)


class Drop(Acting, kind="drop"):
    """A `DropAction`."""

    def __init__(
        self,
        item: SimObject | str | Key | None = None,
        at: Target | Conveyor | str | None = None,
        *,
        reach: float | Key | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name, item=_named(item), at=_named(at), reach=reach)

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        at = arguments.pop("at")
        return DropAction(at=at if isinstance(at, str | None) else _target("at", at, robot), **arguments)


class Joints(Acting, kind="joints"):
    """A `JointAction`."""

    def __init__(self, positions: Mapping[str, float | Key] | Key, *, name: str | None = None) -> None:
        super().__init__(name, positions=positions)

    _check = Acting._check_action

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return JointAction(**arguments)


class Trajectory(Acting, kind="trajectory"):
    """A `TrajectoryAction`."""

    def __init__(
        self,
        names: Sequence[str | Key] | Key,
        times: Sequence[float | Key] | Key,
        positions: Sequence[Sequence[float | Key] | Key] | Key,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(name, names=names, times=times, positions=positions)

    _check = Acting._check_action

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return TrajectoryAction(**arguments)


class Reach(Acting, kind="reach"):
    """A `ReachAction`."""

    def __init__(self, target: Target, link: str | Key | None = None, *, name: str | None = None) -> None:
        super().__init__(name, target=target, link=link)

    _check = Acting._check_action

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return ReachAction(_target("target", arguments["target"], robot), arguments["link"])
