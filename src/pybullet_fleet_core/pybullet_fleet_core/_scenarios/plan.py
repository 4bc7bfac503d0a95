"""What a run needs of its scenario once that is checked. It never changes during the run.

Snapshots store these records by field name, so none may be renamed. A place is an index into `Plan.places`.
"""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from .._models.description import Vector
from .._state.packing import pack, unpack
from .._state.parts import Part
from .._state.table import Ints
from .._state.typed import decode, encode_bulk
from ..geometry import Floats

QUEUE = 3
"""How many robots wait for one place of a delivery, unless the file says."""

_plans: "WeakValueDictionary[str, Plan]" = WeakValueDictionary()


@dataclass(frozen=True)
class Stream:
    """A source of orders. One of `per_hour`, `backlog` and `times` is set."""

    kind: str
    per_hour: float
    backlog: int
    times: list[float]
    start: float
    end: float
    origins: list[int]
    destinations: list[int]
    fleets: list[int]
    item: str
    """The model that a delivery carries, or the pattern of the names of what is pushed."""
    load_time: float
    unload_time: float
    room: int = 1
    """How many robots may be bound for one place of a delivery."""

    @property
    def moves_racks(self) -> bool:
        return self.kind == "goods_to_person"

    @property
    def pushes(self) -> bool:
        return self.kind == "push"


@dataclass(frozen=True)
class Fleet:
    name: str
    has_tree: bool
    parking: list[int]
    chargers: list[int]


@dataclass(frozen=True)
class Station:
    room: int
    """How many robots may be bound for it, the one that it serves included."""
    conveyor: str


@dataclass(frozen=True)
class Change:
    """The beginning or the end of a fault."""

    tick: int
    kind: str
    target: str
    value: float


@dataclass(frozen=True)
class Plan:
    name: str
    seed: int
    steps: int
    places: list[str]
    points: list[Vector]
    """Where each of `places` is."""
    fleets: list[Fleet]
    streams: list[Stream]
    racks: dict[int, str]
    """By the place where each is stored."""
    stations: dict[int, Station]
    outlets: list[str]
    """The conveyors at whose ends the stations' totes are taken away."""
    rule: str
    interval: int
    """Steps between rounds of dispatch."""
    charge_below: float
    charge_until: float
    changes: list[Change]
    """In order of time."""

    @cached_property
    def positions(self) -> Floats:
        """`points`, with shape (n, 3)."""
        positions = np.array(self.points, dtype=np.float64).reshape(-1, 3)
        positions.flags.writeable = False
        return positions

    @cached_property
    def chargers(self) -> list[Ints]:
        """Those of each fleet."""
        return [np.array(fleet.chargers, dtype=np.int64) for fleet in self.fleets]

    @cached_property
    def parking(self) -> list[Ints]:
        return [np.array(fleet.parking, dtype=np.int64) for fleet in self.fleets]

    @cached_property
    def packed(self) -> Part:
        part = Part.of(pack(encode_bulk(Plan, self)))
        _plans[part.digest] = self
        return part

    @staticmethod
    def unpacked(part: Part) -> "Plan":
        """Forks and restores share the one that is here already."""
        plan: Plan = _plans.get(part.digest) or decode(Plan, unpack(part.data))
        return _plans.setdefault(plan.packed.digest, plan)
