"""The state of the traffic on lane graphs. Snapshots store these records by field name, so none may be renamed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from .._models.lanes import Roadmap
from .._models.network import Network
from ..geometry import Floats
from .packing import pack, unpack
from .parts import Part
from .sequences import Indices, Readings, concatenated, indices, readings
from .table import Ints
from .typed import decode, encode_bulk

IMPASSABLE = 1e9
"""The toll of a lane that no route may take."""


class Mode(IntEnum):
    PARKED = 0
    GOING = 1
    BRAKING = 2
    """It has been cut short, and where it comes to rest is not known yet."""


class Debt(NamedTuple):
    """A robot that has made way stays there until the robot in `row` has reached `node`."""

    row: int
    node: int


@dataclass(slots=True)
class Rider:
    """A robot on a lane graph. `at`, `sent` and `end` are indices into `route`; it holds the nodes `at` to `end`."""

    graph: int
    route: Indices
    lanes: Indices = field(default_factory=indices)
    """Those between the nodes of `route`."""
    at: int = 0
    """The last node that it has reached."""
    sent: int = 0
    """The node that its drive is heading for."""
    end: int = -1
    """The last node that it holds. It is -1 until the robot has joined the graph."""
    mode: Mode = Mode.PARKED
    goal: int = -1
    top_speed: float = 0.0
    braking: float = 0.0
    """How far it goes in a step at that speed, and then to a stop."""
    line: tuple[float, ...] = ()
    """Its straight run: x and y of the start, the direction, and the odometer's reading there."""
    marks: Readings = field(default_factory=readings)
    """The readings at the nodes of that run after `at`."""

    waits_for: int = -1
    since: int = -1
    """The tick from which it has wanted its next node."""
    started: int = 0
    """The tick at which its trip began. The earlier, the higher its priority."""
    rank: int = 0
    """That, or the priority that it has inherited."""
    detour: bool = False
    """Whether its route leads aside, for the robots in `debts`."""
    debts: list[Debt] = field(default_factory=list)
    setbacks: int = 0
    """How often it has made way since it set out on a route of `shortest` lanes."""
    shortest: int = 0
    impatient: bool = False
    """Whether it takes its next node even if a robot is coming through the corridor beyond."""
    asked: bool = False
    """Whether the user's planner has been told of its present wait."""


@dataclass(slots=True)
class DeadlockRecord:
    rows: list[int]
    """Each waits for the next. The last waits for the first, or is parked and has nowhere to go."""
    tick: int


@dataclass(slots=True)
class TrafficState:
    """Whatever is keyed by a number is keyed by a row, but for `tolls` and `obstructed`."""

    riders: dict[int, Rider] = field(default_factory=dict)
    stirred: set[int] = field(default_factory=set)
    """The riders that need a look in the next step."""
    adrift: set[int] = field(default_factory=set)
    """The riders that something else moves or has moved. They hold no node, until they stand beside a free one."""
    doors: dict[str, set[int]] = field(default_factory=dict)
    """The riders that keep each door open. With none, it has yet to be closed."""
    lifts: dict[str, int] = field(default_factory=dict)
    """The rider that has called each lift. With -1, its session has yet to be ended."""
    tolls: dict[int, float] = field(default_factory=dict)
    """By lane, the seconds that routes expect to lose there."""
    obstructed: dict[int, int] = field(default_factory=dict)
    """By lane, the tick at which a robot last gave up on it, blocked by something that the rules do not know."""
    deadlocks: list[DeadlockRecord] = field(default_factory=list)
    deadlock_count: int = 0
    planned: bool = False
    """Whether the user's planner gives the routes."""
    gives_way: bool = True
    asking: set[int] = field(default_factory=set)
    """The riders that it is to be asked about."""

    network: Network = field(default_factory=lambda: _NO_LANES, init=False)
    holders: list[int] = field(default_factory=list, init=False)
    """For each node, a row or -1."""
    waiters: dict[int, set[int]] = field(default_factory=dict, init=False)
    load: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64), init=False)
    """For each lane, the number of routes that have it."""
    toll_table: Floats = field(default_factory=lambda: np.zeros(0), init=False)

    def use(self, network: Network) -> None:
        """Take a network, and derive the indexes."""
        self.network, self.holders, self.waiters = network, [-1] * len(network.nodes), {}
        lanes = concatenated(int, [rider.lanes for rider in self.riders.values()])
        if lanes.max(initial=-1) >= len(network.lanes):
            raise ValueError("its routes are inconsistent")
        self.load = np.bincount(lanes, minlength=len(network.lanes))
        for row, rider in self.riders.items():
            for node in rider.route[rider.at : rider.end + 1]:
                self.holders[node] = row
            if rider.waits_for >= 0:
                self.waiters.setdefault(rider.waits_for, set()).add(row)
        self.set_tolls(self.tolls)

    def set_tolls(self, tolls: dict[int, float]) -> None:
        self.tolls, self.toll_table = tolls, np.zeros(len(self.load))
        self.toll_table[list(tolls)] = list(tolls.values())
        self.toll_table[self.toll_table >= IMPASSABLE] = np.inf


# A large network takes far longer to build than a snapshot does to restore, so forks share theirs.
_networks: WeakValueDictionary[tuple[Part, ...], Network] = WeakValueDictionary()
_packed: WeakKeyDictionary[Network, tuple[Part, ...]] = WeakKeyDictionary()


def pack_roadmap(roadmap: Roadmap) -> Part:
    return Part.of(pack(encode_bulk(Roadmap, roadmap)))


def packed_roadmaps(network: Network) -> tuple[Part, ...]:
    return _packed[network]


def network_of(packed: Sequence[Part]) -> Network:
    key = tuple(packed)
    if (network := _networks.get(key)) is None:
        network = _networks[key] = Network([decode(Roadmap, unpack(part.data)) for part in key])
        _packed[network] = key
    return network


_NO_LANES: Network = network_of(())
