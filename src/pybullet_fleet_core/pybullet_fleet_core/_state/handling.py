"""The state of goods handling, as plain records. Snapshots store them by field name, so none may be renamed."""

from dataclasses import dataclass, field
from itertools import pairwise

from .._models.description import Vector
from .actions import HUGE, ActionRecord, are_limits

UNPLANNED, APPROACHING, CLOSING, LEAVING = range(4)
"""The stages of a pick or a drop. The item changes hands between the last two."""


def _modest(*values: float) -> bool:
    return all(abs(value) < HUGE for value in values)


def _is_target(values: list[float]) -> bool:
    return len(values) in (3, 7) and _modest(*values)


@dataclass(slots=True, eq=False, kw_only=True)
class Handling(ActionRecord):
    """An action that may move its robot's joints, one leg after another."""

    stage: int = UNPLANNED
    goal: list[float] = field(default_factory=list)
    """Where the joints are at the end of the leg in progress. Empty between legs."""
    left: int = 0
    """The steps that were left of that leg when the robot stalled."""
    stalled_at: int = -1
    plan: list[list[float]] = field(default_factory=list)
    """Joint positions that later legs need."""
    seen: list[float] = field(default_factory=list)
    """The poses that the plan was made for."""

    def is_sound(self) -> bool:
        values = (value for joints in (self.goal, *self.plan) for value in joints)
        return self.stage >= 0 and 0 <= self.left < 2**62 and _modest(*values) and self._asks_sense()

    def _asks_sense(self) -> bool:
        raise NotImplementedError


@dataclass(slots=True, eq=False)
class MoveJoints(Handling):
    kind = "joints"

    positions: dict[str, float]

    def _asks_sense(self) -> bool:
        return bool(self.positions) and _modest(*self.positions.values())


@dataclass(slots=True, eq=False)
class Trajectory(Handling):
    """Its stage is the step, counted from its start, at which the leg in progress ends."""

    kind = "trajectory"

    names: list[str]
    times: list[float]
    positions: list[list[float]]

    def _asks_sense(self) -> bool:
        points = all(len(point) == len(self.names) and _modest(*point) for point in self.positions)
        rising = all(before < after for before, after in pairwise([*self.times, HUGE]))
        return points and rising and len(self.times) == len(self.positions) > 0 and self.times[0] >= 0


@dataclass(slots=True, eq=False)
class Reach(Handling):
    kind = "reach"

    target: list[float]
    """A position, optionally followed by a quaternion."""
    link: str | None

    def _asks_sense(self) -> bool:
        return _is_target(self.target)


@dataclass(slots=True, eq=False)
class Pick(Handling):
    kind = "pick"

    name: str
    link: str | None
    reach: float | None
    source: int = field(default=-1, kw_only=True)
    """The row of the item or conveyor of that name, or -1 if it was gone when the action was added."""
    item: int = field(default=-1, kw_only=True)
    """The row of what it has taken hold of."""

    @property
    def objects(self) -> tuple[int, ...]:
        return tuple(row for row in (self.source, self.item) if row >= 0)

    def _asks_sense(self) -> bool:
        return are_limits(self.reach) and self.stage <= LEAVING and (self.item >= 0) == (self.stage == LEAVING)


@dataclass(slots=True, eq=False)
class Drop(Handling):
    kind = "drop"

    name: str | None
    target: list[float] | None
    conveyor: str | None
    reach: float | None
    item: int = field(default=-1, kw_only=True)
    """Its row. Without a name that is settled at the start, and once it has been let go it is -1 again."""
    belt: int = field(default=-1, kw_only=True)

    @property
    def objects(self) -> tuple[int, ...]:
        return tuple(row for row in (self.item, self.belt) if row >= 0)

    def _asks_sense(self) -> bool:
        return are_limits(self.reach) and self.stage <= LEAVING and (self.target is None or _is_target(self.target))


HANDLING_ACTIONS: tuple[type[ActionRecord], ...] = (MoveJoints, Trajectory, Reach, Pick, Drop)


@dataclass(slots=True)
class Rider:
    """An item on a conveyor. One that has a carrier only keeps its place free: an arm is bringing or taking it."""

    row: int
    radius: float
    foot: Vector
    """From its origin to the middle of its underside."""
    slot: float
    """How far along the belt, seen from above, it is to stop."""
    arrived: bool = False
    """Whether it rests at the end."""


@dataclass(slots=True)
class Belt:
    start: Vector
    end: Vector
    width: float
    speed: float
    feeds: int = -1
    feeders: list[int] = field(default_factory=list)
    stopped: bool = False
    riders: list[Rider] = field(default_factory=list)
    """The foremost first."""
    waiting: list[int] = field(default_factory=list)
    """The robots and conveyors that have an item for it, in the order in which they came."""


@dataclass(slots=True)
class HandlingState:
    """All keys and values that are numbers are rows, but for the ticks of `timers`."""

    belts: dict[int, Belt] = field(default_factory=dict)
    riding: dict[int, int] = field(default_factory=dict)
    """The conveyor of each rider."""
    timers: dict[int, set[int]] = field(default_factory=dict)
    """The conveyors that are to be looked at again."""
    lines: dict[int, list[int]] = field(default_factory=dict)
    """For an item or a conveyor, the robots that want to pick it. Only the first reaches for it."""
