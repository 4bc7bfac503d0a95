"""What a run of a scenario achieved. Times are in simulated seconds unless a name says otherwise, lengths in metres."""

import math
from dataclasses import dataclass, field, fields

from .._facade.checks import PathLike
from .files import saved

__all__ = ["Incident", "Latency", "LevelMap", "Orders", "Results", "RobotResult", "Sample", "Times"]

OTHER_CAUSES = "Other causes."
"""Stands for all failures beyond those that are told apart."""


@dataclass(frozen=True)
class Orders:
    """How many orders were created, and where each of them is now."""

    created: int = 0
    done: int = 0
    waiting: int = 0
    in_progress: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Latency:
    """From an order's creation to its completion, over the orders that are done."""

    mean_s: float
    median_s: float
    p95_s: float
    max_s: float
    edges_s: tuple[float, ...]
    """The rising borders of the histogram's bins: one more than `counts`."""
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Times:
    """Seconds spent in each state. A robot is in exactly one at a time."""

    driving: float = 0.0
    waiting: float = 0.0
    """For another robot, a door, a lift, a conveyor or a charger."""
    working: float = 0.0
    """Picking, dropping, or being served at a station."""
    charging: float = 0.0
    idle: float = 0.0
    down: float = 0.0
    """Stalled, or with an empty battery."""


STATES = tuple(state.name for state in fields(Times))


@dataclass(frozen=True)
class RobotResult:
    """One robot's share of the run."""

    name: str
    fleet: str
    tasks_done: int
    distance_m: float
    time_s: Times


@dataclass(frozen=True)
class Sample:
    """The run at one time: orders done so far, orders waiting, and the number of robots in each state."""

    time_s: float
    orders_done: int
    orders_waiting: int
    driving: float
    waiting: float
    working: float
    charging: float
    idle: float
    down: float = 0.0


@dataclass(frozen=True)
class Incident:
    """A collision, a deadlock or a standstill: when it began, who was in it, and where."""

    time_s: float
    names: tuple[str, ...]
    position: tuple[float, float, float]
    description: str = ""
    """For a deadlock, who waits for whom. For a standstill, what the first of `names` does, such as `is stalled`."""


@dataclass(frozen=True)
class LevelMap:
    """One floor from above, and where robots waited on it."""

    name: str
    lanes: tuple[tuple[float, float, float, float], ...] = ()
    """x and y of the start, then of the end."""
    places: tuple[tuple[str, str, float, float], ...] = ()
    """Name, kind (such as `station`, `charger` or `rack`), x and y."""
    waits: tuple[tuple[float, float, float], ...] = ()
    """x, y, and the seconds that all robots together waited there."""


@dataclass(frozen=True, kw_only=True)
class Results:
    """The outcome of a run, up to the tick at which it was asked for."""

    scenario: str
    seed: int
    duration_s: float
    """The time simulated so far."""
    complete: bool
    """False when the scenario's duration is not over, as after an interrupt."""
    timestep: float
    backend: str
    collision_response: str
    orders: Orders
    latency: Latency | None
    """None when no order is done."""
    collisions: int
    deadlocks: int
    state_hash: str
    step_ms: float | None = None
    """The whole loop's wall time per step. It and `real_time_factor` are None when nothing timed the run."""
    real_time_factor: float | None = None
    failures: tuple[tuple[str, int], ...] = ()
    """Why orders failed: each cause, and how many orders it ended."""
    missing: tuple[str, ...] = ()
    """The models that the world includes, and that were not found."""
    first_collisions: tuple[Incident, ...] = field(default=(), repr=False)
    first_deadlocks: tuple[Incident, ...] = field(default=(), repr=False)
    standstills: tuple[Incident, ...] = field(default=(), repr=False)
    """The robots that are down, have waited for two minutes or whose tree has failed: an entry for each queue."""
    per_robot: tuple[RobotResult, ...] = field(default=(), repr=False)
    series: tuple[Sample, ...] = field(default=(), repr=False)
    """At most a few hundred samples, in order of time, however long the run."""
    levels: tuple[LevelMap, ...] = field(default=(), repr=False)

    @property
    def robots(self) -> int:
        return len(self.per_robot)

    @property
    def robots_standing(self) -> int:
        """In all `standstills`."""
        return sum(len(each.names) for each in self.standstills)

    @property
    def tasks_done(self) -> int:
        return self.orders.done

    @property
    def distance_m(self) -> float:
        """Of all robots together."""
        return math.fsum(robot.distance_m for robot in self.per_robot)

    @property
    def time_s(self) -> Times:
        """Of all robots together."""
        return Times(*(math.fsum(getattr(robot.time_s, state) for robot in self.per_robot) for state in STATES))

    @property
    def orders_per_hour(self) -> float:
        return self.orders.done * 3600 / self.duration_s if self.duration_s else 0.0

    @property
    def orders_per_robot_hour(self) -> float:
        return self.orders_per_hour / self.robots if self.robots else 0.0

    def to_json(self, path: PathLike | None = None) -> str:
        """All but the maps' lanes and places. With `path` it is also written there, whole or not at all."""
        from .data import as_json

        return saved(as_json(self), path)

    def to_csv(self, path: PathLike | None = None, *, per_robot: bool = False) -> str:
        """A header and one row for the run, or with `per_robot` a row for each robot. `path` is as for `to_json`."""
        from .data import robots_csv, summary_csv

        return saved(robots_csv(self) if per_robot else summary_csv(self), path)

    def to_html(self, path: PathLike | None = None) -> str:
        """A page with plots and a map of where robots wait, which needs no other file. `path` is as for `to_json`."""
        from .page import as_html

        return saved(as_html(self), path)
