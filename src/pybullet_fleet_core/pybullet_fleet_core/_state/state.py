"""The whole state of one simulation."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._models.description import Model
from .._models.lidar import Lidar
from .actions import ActionRecord, Outcome
from .handling import HandlingState
from .model_store import digest_of
from .physics import PhysicsState
from .ragged import Ragged
from .records import EventKind, EventQueue, Service, Settings, UserSystem
from .site import SiteState
from .table import COLUMNS, NEVER, NO_DRIVE, STATIC, Column, Flags, Ints, Table
from .traffic import TrafficState

MOMENTS = itertools.count(1)
"""Orders spawns and the making of handles. Unlike a generation, no restore turns it back."""


def pair_keys(a: NDArray[Any], b: NDArray[Any]) -> Ints:
    """One number for each unordered pair of rows."""
    keys: Ints = np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)
    return keys


def pair_rows(keys: Ints) -> tuple[Ints, Ints]:
    """The lower and the higher row of each of `pair_keys`."""
    return keys >> 32, keys & 0xFFFFFFFF


def is_dispensable(names: Sequence[str]) -> list[bool]:
    """Open-RMF marks by name what its robots do not stop for."""
    return ["dispensable" in name.lower() for name in names]


class State:
    """Everything that a snapshot holds, and the indexes derived from it."""

    def __init__(self, settings: Settings, seed: int | np.random.SeedSequence) -> None:
        self.settings = settings
        self.tick = 0
        self.random = np.random.Generator(np.random.PCG64(seed))
        self.table = Table()
        self.names: list[str] = []
        """One for each row in use; empty in a vacant one."""
        self.vacant: list[int] = []
        self.name_counters: dict[str, int] = {}
        self.models: dict[int, Model] = {}
        self.missing_models: list[str] = []
        self.waypoints = Ragged(3)
        """The corners that a robot has yet to reach."""
        self.joints = Ragged(2)
        """Position and target of each movable joint."""
        self.queues: dict[int, list[ActionRecord]] = {}
        """The open actions of each robot that has some. Only the first can be running."""
        self.next_action_id = 0
        self.contacts: Ints = np.zeros(0, dtype=np.int64)
        """The latest collision report, as sorted `pair_keys`."""
        self.gathered: Ints = np.zeros(0, dtype=np.int64)
        """What has touched since that report."""
        self.collision_count = 0
        self.component_types: dict[str, Column] = {}
        self.components: dict[str, NDArray[Any]] = {}
        self.systems: dict[str, UserSystem] = {}
        self.site = SiteState()
        self.handling = HandlingState()
        self.traffic = TrafficState()
        self.physics = PhysicsState()
        self.lidars: dict[int, tuple[Lidar, ...]] = {}
        """By row, those that it has besides its model's."""
        self.services: dict[str, Service] = {}
        self.outcomes: dict[str, list[Outcome]] = {}
        """What each service has yet to hear. It takes its own list out."""

        # Derived from the above, and not saved.
        self.rows: dict[str, int] = {}
        self.births: dict[int, int] = {}
        """For rows that were filled since this state was made or restored, the `MOMENTS` value at which."""
        self.starting: set[int] = set()
        """Rows whose first action is still pending."""
        self.alarms: dict[int, set[int]] = {}
        """By tick, the rows whose running action is due then."""
        self.posing: set[int] = set()
        """Rows whose running action awaits their joints."""
        self.model_keys: dict[str, int] = {}
        self.model_users: Counter[int] = Counter()
        self.roster_version = 0
        """Rises when an entity comes, goes or changes its collision mode, and when chargers, levels or lidars do."""
        self.static_version = 0
        self.events = EventQueue()

    @property
    def count(self) -> int:
        """The number of rows in use, vacant ones included."""
        return len(self.names)

    def ticks(self, seconds: float) -> int:
        """The fewest steps that last `seconds`, and at least one."""
        steps = seconds / self.settings.timestep
        return NEVER if steps >= NEVER else max(1, math.ceil(steps - 1e-9))

    def model_of(self, row: int) -> Model:
        return self.models[int(self.table.model[row])]

    def is_robot(self, rows: Ints) -> Flags:
        """Whether each takes a robot's commands. A read-only robot has a drive, but does not."""
        driven: Flags = self.table.drive[rows] != NO_DRIVE
        return driven & ~np.isin(rows, list(self.site.readonly)) if self.site.readonly else driven

    def robot_carrying(self, row: int) -> int:
        """The robot that it is the cargo of, or -1. A lift does not count."""
        carrier: int = self.table.carrier.item(row)
        return carrier if carrier >= 0 and self.table.drive.item(carrier) != NO_DRIVE else -1

    def is_drained(self, row: int) -> bool:
        """Whether it has a battery, and that is empty."""
        return bool(self.table.charge.item(row) <= 0 < self.table.battery.item(row, 0))

    def emit(self, kind: EventKind, names: tuple[str, ...], action: ActionRecord | None = None) -> None:
        if kind in self.events.watched:
            self.events.pending.append((kind, self.tick, names, action))

    def reserve(self, rows: int) -> None:
        """Make every component hold at least `rows` rows."""
        capacity = len(self.table.model)
        if rows <= capacity:
            return
        capacity = max(rows, capacity * 3 // 2, 16)
        for name, column in COLUMNS.items():
            setattr(self.table, name, column.grown(getattr(self.table, name), capacity))
        for name, column in self.component_types.items():
            self.components[name] = column.grown(self.components[name], capacity)
        self.waypoints.grow(capacity)
        self.joints.grow(capacity)

    def occupy(self, names: Sequence[str], model: Model, collision_mode: int) -> Ints:
        """Give each name a row, with all other components at their defaults."""
        key = self.model_keys.get(digest_of(model))
        reused = [self.vacant.pop() for _ in range(min(len(names), len(self.vacant)))]
        rows = [*reused, *range(self.count, self.count + len(names) - len(reused))]
        self.reserve(self.count + len(names) - len(reused))
        self.names.extend([""] * (len(names) - len(reused)))
        for row, name in zip(rows, names, strict=True):
            self.names[row] = name
            self.rows[name] = row
        self.births.update(dict.fromkeys(rows, next(MOMENTS)))
        if key is None:
            key = self.model_keys[digest_of(model)] = next(reversed(self.models), -1) + 1
            self.models[key] = model
        self.model_users[key] += len(rows)
        indices = np.array(rows, dtype=np.int64)
        self.table.model[indices] = key
        self.table.zone_exempt[indices] = is_dispensable(names)
        self.set_collision_mode(indices, collision_mode)
        return indices

    def vacate(self, rows: Ints) -> None:
        """Free `rows`, and the models that only they used."""
        self.set_collision_mode(rows, COLUMNS["collision_mode"].default)
        for row, key in zip(rows.tolist(), self.table.model[rows].tolist(), strict=True):
            del self.rows[self.names[row]]
            self.names[row] = ""
            self.vacant.append(row)
            self.lidars.pop(row, None)
            self.model_users[key] -= 1
            if not self.model_users[key]:
                del self.model_users[key], self.model_keys[digest_of(self.models.pop(key))]
        generations = self.table.generation[rows] + 1
        for name, column in COLUMNS.items():
            getattr(self.table, name)[rows] = column.default
        self.table.generation[rows] = generations
        for name, column in self.component_types.items():
            self.components[name][rows] = column.default
        self.waypoints.count[rows] = self.joints.count[rows] = 0
        for references in (self.table.blocker, self.table.carrier, self.table.short_for):
            references[np.isin(references, rows)] = -1
        for system in self.systems.values():
            system.rows = system.rows[~np.isin(system.rows, rows)]

    def set_collision_mode(self, rows: Ints, mode: int) -> None:
        if mode == STATIC or (self.table.collision_mode[rows] == STATIC).any():
            self.static_version += 1
        self.table.collision_mode[rows] = mode
        self.roster_version += 1
