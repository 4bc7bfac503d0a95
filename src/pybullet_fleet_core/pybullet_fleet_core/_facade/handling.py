"""The actions that move a robot's joints, and that pick and drop items."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._state.handling import Drop, MoveJoints, Pick, Reach, Trajectory
from ..errors import InvalidValueError, UnknownNameError
from ..geometry import Pose
from . import checks
from .actions import Action
from .conveyors import Conveyor
from .engine import Engine
from .handles import SimObject


def _target(name: str, value: Pose | ArrayLike) -> list[float]:
    if isinstance(value, Pose):
        (pose,) = checks.pose_list(name, [value])
        return [*pose.position, *pose.orientation]
    position: list[float] = checks.array(name, value, (3,)).tolist()
    return position


def _link(link: str | None) -> str | None:
    return None if link is None else checks.label("link", link)


def _reach(reach: float | None) -> float | None:
    return None if reach is None else checks.number("reach", reach)


def _subject(name: str, value: object) -> SimObject | str:
    if isinstance(value, str):
        return checks.label(name, value)
    if not isinstance(value, SimObject):
        raise InvalidValueError(f"{name} must be an object or its name, got {checks.brief(value)}.")
    return value


def _name(subject: SimObject | str) -> str:
    return subject if isinstance(subject, str) else subject.name


def _row(engine: Engine, subject: SimObject | str) -> int:
    """-1 for the handle of an object that is gone, which fails the action. A name that is not known may be a typo."""
    if isinstance(subject, str):
        if subject not in engine.state.rows:
            raise UnknownNameError.among("object", subject, engine.state.rows)
        return engine.state.rows[subject]
    if subject._engine is not engine:
        raise InvalidValueError(f"{subject.name!r} belongs to another simulation.")
    return subject._slot if subject.exists else -1


class PickAction(Action, record=Pick):
    """Take an item as cargo, once the robot is at rest. The robot does not drive to it.

    A lifter raises what it is under, an arm grasps the item from above, and any other robot loads it onto its deck.

    Args:
        item: An object or its name. For a conveyor it is the item at the end, once there is one.
        link: What takes hold, if not the link ``tool`` or the one that the joint ``lift`` raises.
        reach: How far the item may be from the robot, seen from above. By default 0.15 m for a lifter, 1 m for a deck,
            and whatever its joints allow for an arm.
    """

    __slots__ = ("_item",)
    _record: Pick

    def __init__(
        self, item: SimObject | Conveyor | str, *, link: str | None = None, reach: float | None = None
    ) -> None:
        self._item = _subject("item", item.body if isinstance(item, Conveyor) else item)
        super().__init__(Pick(_name(self._item), _link(link), _reach(reach)))

    @classmethod
    def _of(cls, record: Any) -> Self:
        action = super()._of(record)
        action._item = record.name
        return action

    @property
    def _subjects(self) -> tuple[object, ...]:
        return (self._item,)

    def _bind(self, engine: Engine) -> None:
        self._record.source = _row(engine, self._item)


class DropAction(Action, record=Drop):
    """Put cargo down, once the robot is at rest. The robot does not drive anywhere for it.

    Args:
        item: An object or its name. By default what is in the hand or on the plate, or else on top of the deck.
        at: A pose or a position for the item's origin; or a conveyor or its name, whose entry is awaited. By default an
            arm lets go where it is, and a deck is unloaded onto the floor ahead. A lifter always sets down where it
            stands, and only checks that the item then has the given position or pose.
        reach: As for `PickAction`.
    """

    __slots__ = ("_conveyor", "_item")
    _record: Drop

    def __init__(
        self,
        item: SimObject | str | None = None,
        at: Pose | ArrayLike | Conveyor | str | None = None,
        *,
        reach: float | None = None,
    ) -> None:
        self._item = None if item is None else _subject("item", item)
        self._conveyor = at.body if isinstance(at, Conveyor) else _subject("at", at) if isinstance(at, str) else None
        target = None if at is None or isinstance(at, Conveyor | str) else _target("at", at)
        name, conveyor = (None if each is None else _name(each) for each in (self._item, self._conveyor))
        super().__init__(Drop(name, target, conveyor, _reach(reach)))

    @classmethod
    def _of(cls, record: Any) -> Self:
        action = super()._of(record)
        action._item, action._conveyor = record.name, record.conveyor
        return action

    @property
    def _subjects(self) -> tuple[object, ...]:
        return self._item, self._conveyor

    def _bind(self, engine: Engine) -> None:
        state, record = engine.state, self._record
        conveyors = [state.names[row] for row in state.handling.belts] if self._conveyor is not None else []
        if isinstance(self._conveyor, str) and self._conveyor not in conveyors:
            raise UnknownNameError.among("conveyor", self._conveyor, conveyors)
        record.item, belt = (-1 if each is None else _row(engine, each) for each in (self._item, self._conveyor))
        record.belt = belt if belt in state.handling.belts else -1


class JointAction(Action, record=MoveJoints):
    """Move the named joints to `positions`, in radians or metres, so that they arrive together. The others stand."""

    __slots__ = ()

    def __init__(self, positions: Mapping[str, float]) -> None:
        if not (values := checks.joint_values(positions)):
            raise InvalidValueError("positions must hold at least one joint.")
        super().__init__(MoveJoints(values))


class TrajectoryAction(Action, record=Trajectory):
    """Move the named joints through timed points, in straight lines from where they are. The others stand.

    Args:
        times: Seconds from the start of the action, each later than the one before.
        positions: For each time, a position for each of `names`.
    """

    __slots__ = ()

    def __init__(self, names: Iterable[str], times: ArrayLike, positions: ArrayLike) -> None:
        joints = [checks.label("A joint's name", name) for name in checks.listed("names", names)]
        if not joints or len(set(joints)) < len(joints):
            raise InvalidValueError(f"names must hold one joint or more, each once, got {checks.brief(joints)}.")
        seconds = checks.array("times", times)
        if seconds.ndim != 1 or not len(seconds) or seconds[0] < 0 or (np.diff(seconds) <= 0).any():
            raise InvalidValueError(f"times must be a list that rises from zero or later, got {checks.brief(times)}.")
        points = checks.array("positions", positions, (len(seconds), len(joints)))
        super().__init__(Trajectory(joints, seconds.tolist(), points.tolist()))


class ReachAction(Action, record=Reach):
    """Bring a link to a pose in the world by inverse kinematics, once the robot is at rest, or fail with OUT_OF_REACH.

    Args:
        target: A pose, or a position alone, at which any orientation will do.
        link: By default the link ``tool``.
    """

    __slots__ = ()

    def __init__(self, target: Pose | ArrayLike, link: str | None = None) -> None:
        super().__init__(Reach(_target("target", target), _link(link)))
