"""The actions that drive a robot, or keep it standing."""

from collections.abc import Iterable

from .._state.actions import Charge, GoTo, Move, Wait
from .._state.table import FARTHEST
from ..errors import InvalidValueError
from ..geometry import Pose
from . import checks
from .actions import Action


def _limits(max_speed: float | None, blocked_timeout: float | None) -> tuple[float | None, float | None]:
    return (
        None if max_speed is None else checks.number("max_speed", max_speed),
        None if blocked_timeout is None else checks.number("blocked_timeout", blocked_timeout),
    )


class MoveAction(Action, record=Move):
    """Drive through the positions of `path` in straight legs, stopping only at corners and at the end.

    Args:
        path: One pose or more, in the world frame. Only the last one's heading matters.
        use_final_heading: Whether to turn on the spot to that heading after arriving.
        reverse: For a differential robot, True to drive backwards and False to drive forwards. By default it drives
            forwards, unless it was spawned with ``auto_reverse``.
        max_speed: A speed limit in m/s, where that is below the robot's own.
        blocked_timeout: Seconds of standing blocked after which the action fails. By default the simulation's.
    """

    __slots__ = ()

    def __init__(
        self,
        path: Iterable[Pose],
        use_final_heading: bool = True,
        *,
        reverse: bool | None = None,
        max_speed: float | None = None,
        blocked_timeout: float | None = None,
    ) -> None:
        poses = checks.pose_list("path", path)
        if not poses:
            raise InvalidValueError("path must hold at least one pose.")
        move = Move(
            [pose.position for pose in poses],
            poses[-1].yaw if checks.flag("use_final_heading", use_final_heading) else None,
            None if reverse is None else checks.flag("reverse", reverse),
            *_limits(max_speed, blocked_timeout),
        )
        super().__init__(move)


class GoToAction(Action, record=GoTo):
    """Drive along the lanes of `Simulation.traffic` to a named place, through doors and lifts, among other robots.

    Args:
        yaw: A heading to turn to after arriving.
        max_speed: As for `MoveAction`.
        blocked_timeout: As for `MoveAction`. Waiting for a reservation, a door or a lift does not count, but a
            deadlock does.
    """

    __slots__ = ()

    def __init__(
        self,
        place: str,
        *,
        yaw: float | None = None,
        max_speed: float | None = None,
        blocked_timeout: float | None = None,
    ) -> None:
        heading = None if yaw is None else checks.number("yaw", yaw, -FARTHEST)
        super().__init__(GoTo(checks.label("place", place), heading, *_limits(max_speed, blocked_timeout)))


class WaitAction(Action, record=Wait):
    """Stand for `seconds` of simulation time, rounded up to whole steps. The robot makes way for no one meanwhile."""

    __slots__ = ()

    def __init__(self, seconds: float) -> None:
        super().__init__(Wait(checks.number("seconds", seconds, 0)))


class ChargeAction(Action, record=Charge):
    """Stand until the battery is at `level`, from 0 to 1. Away from a charger it fails with OUT_OF_REACH."""

    __slots__ = ()

    def __init__(self, level: float = 1.0) -> None:
        super().__init__(Charge(checks.number("level", level, 0, 1)))
