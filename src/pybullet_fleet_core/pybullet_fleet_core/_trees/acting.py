"""The leaves that run an action. Each adds it to its robot's queue when it starts, and cancels it if interrupted."""

from collections.abc import Iterable, Sequence
from typing import Any

from py_trees.common import Status

from .._facade import checks
from .._facade.actions import Action, add_actions
from .._facade.driving import ChargeAction, GoToAction, MoveAction, WaitAction
from .._facade.handles import Agent
from .._state.actions import ActionStatus, Outcome
from .._state.table import FARTHEST
from .._systems.actions import RUNNERS
from ..errors import ErrorCode
from ..geometry import Pose
from . import places
from .base import Stock
from .values import Key, freeze

SERVICE = "trees"


class Acting(Stock):
    """Besides its arguments, its state holds the `action` that is open, or the `outcome` that it has yet to report."""

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        """Without a robot, it is made only to check the arguments."""
        raise NotImplementedError

    def _validate(self, *_: Any, **arguments: Any) -> object:
        return self._action(None, **arguments)

    def _check_action(self, robot: Agent) -> None:
        """For an action that depends on nothing but its robot: raise what adding it would."""
        keys: list[str] = []
        freeze(self._given, keys)
        if not keys:
            action = self._action(robot, **self._given)
            RUNNERS[type(action._record)].check(robot._engine.state, robot._row, action._record)

    def _update(self) -> Status:
        if "outcome" in self.state:
            succeeded, code, message = self.state.pop("outcome")
            return Status.SUCCESS if succeeded else self._fail(ErrorCode(code), message)
        if "action" not in self.state:
            robot = self.tree.robot
            action = self._action(robot, **self._arguments())
            add_actions(robot._engine, robot._rows, [action], False, SERVICE)
            self.state["action"] = action.id
            # The action has its arguments now, whatever becomes of them on the blackboard.
            self._need.values.clear()
        self.sleep()
        return Status.RUNNING

    def terminate(self, new_status: Status) -> None:
        self._cancel()

    def _hear(self, outcome: Outcome) -> bool:
        if self.state.get("action") != outcome.id:
            return False
        del self.state["action"]
        self.state["outcome"] = outcome.status is ActionStatus.SUCCEEDED, int(outcome.code), outcome.message
        return True

    def _cancel(self) -> None:
        self.state.pop("outcome", None)
        if "action" in self.state:
            self._attached.cancel(self.state.pop("action"))


class Move(Acting, kind="move"):
    """A `MoveAction`.

    Args:
        path: Poses, or points (x, y) at the robot's height or (x, y, z).
        yaw: A heading to end with. By default that of the last pose, and none after a point.
    """

    def __init__(
        self,
        path: Iterable[Pose | Sequence[float | Key] | Key] | Key,
        *,
        yaw: float | Key | None = None,
        reverse: bool | Key | None = None,
        max_speed: float | Key | None = None,
        blocked_timeout: float | Key | None = None,
        name: str | None = None,
    ) -> None:
        path = path if isinstance(path, Key) else checks.listed("path", path)
        super().__init__(
            name, path=path, yaw=yaw, reverse=reverse, max_speed=max_speed, blocked_timeout=blocked_timeout
        )

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        path, yaw = checks.listed("path", arguments.pop("path")), arguments.pop("yaw")
        poses = [each if isinstance(each, Pose) else Pose(places.point("A waypoint", each, robot)) for each in path]
        if poses and yaw is not None:
            poses[-1] = Pose.from_xyz(*poses[-1].position, yaw=checks.number("yaw", yaw, -FARTHEST))
        return MoveAction(poses, yaw is not None or (bool(path) and isinstance(path[-1], Pose)), **arguments)


class GoTo(Acting, kind="go_to"):
    """A `GoToAction`."""

    def __init__(
        self,
        place: str | Key,
        *,
        yaw: float | Key | None = None,
        max_speed: float | Key | None = None,
        blocked_timeout: float | Key | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name, place=place, yaw=yaw, max_speed=max_speed, blocked_timeout=blocked_timeout)

    def _check(self, robot: Agent) -> None:
        if isinstance(place := self._given["place"], str):
            places.locate(place, robot)

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return GoToAction(**arguments)


class Wait(Acting, kind="wait"):
    """A `WaitAction`: the robot stands, and makes way for no one. To let time pass beside an action, use `Timer`."""

    def __init__(self, seconds: float | Key, *, name: str | None = None) -> None:
        super().__init__(name, seconds=seconds)

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return WaitAction(**arguments)


class Charge(Acting, kind="charge"):
    """A `ChargeAction`."""

    def __init__(self, level: float | Key = 1.0, *, name: str | None = None) -> None:
        super().__init__(name, level=level)

    _check = Acting._check_action

    def _action(self, robot: Agent | None, **arguments: Any) -> Action:
        return ChargeAction(**arguments)
