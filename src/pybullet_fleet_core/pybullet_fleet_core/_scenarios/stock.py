"""The totes and other items of a run. They are used again and again, since a spawn or a removal rebuilds the scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .._facade import spawning
from .._facade.simulation import Simulation
from .._models import builtin_names, load_model
from .._models.description import Model, Vector
from .._models.loading import builtin_model
from .._systems.handling import belts, holding
from .._systems.handling.bulk import bulk_at
from ..errors import RemovedObjectError
from .plan import Plan

TOTE = "tote"
UPRIGHT = [0.0, 0.0, 0.0, 1.0]
_ROW, _GAP = 32, 0.5
_ASIDE, _BELOW = 10.0, 10.0
"""From the lowest corner of all places to where items wait: out of everything's way."""
_TOTES_PER_STATION = 3


@dataclass(slots=True)
class Pool:
    """The items of one model. Snapshots store it by field name, so none may be renamed."""

    corner: Vector
    pitch: float
    slots: dict[str, int] = field(default_factory=dict)
    """By name, where each waits."""
    spare: list[str] = field(default_factory=list)

    def position(self, slot: int) -> Vector:
        x, y, z = self.corner
        return x - slot // _ROW * self.pitch, y + slot % _ROW * self.pitch, z

    def grow(self, sim: Simulation, model: Model, count: int) -> None:
        """The slots of items that have been removed are used first."""
        state = sim._engine.state
        self.slots = {name: slot for name, slot in self.slots.items() if name in state.rows}
        vacant = sorted(set(range(len(self.slots) + count)) - set(self.slots.values()))[:count]
        rows = spawning.add(sim._engine, model, np.array([self.position(slot) for slot in vacant]), None, "3d")
        self.spare += [state.names[row] for row in rows.tolist()]
        self.slots.update(zip(self.spare[-count:], vacant, strict=True))


def open_pools(sim: Simulation, plan: Plan, loads: Sequence[Model | None], sizes: Sequence[int]) -> dict[str, Pool]:
    """By the file's name for a model: an item for each robot that delivers it, and totes for the stations."""
    models: dict[str, Model] = {}
    fleets: dict[str, set[int]] = {}
    for stream, model in zip(plan.streams, loads, strict=True):
        if model is not None and not stream.moves_racks:
            models[stream.item] = model
            fleets.setdefault(stream.item, set()).update(stream.fleets)
    counts = {item: sum(sizes[fleet] for fleet in served) for item, served in fleets.items()}
    if conveyors := sum(bool(station.conveyor) for station in plan.stations.values()):
        models[TOTE], counts[TOTE] = load_model(TOTE), counts.get(TOTE, 0) + _TOTES_PER_STATION * conveyors
    pools, (x, y, z) = {}, np.min(plan.points or [(0.0, 0.0, 0.0)], axis=0).tolist()
    for item, model in models.items():
        bulk = bulk_at(model, UPRIGHT)
        z -= _BELOW + bulk.height
        pools[item] = Pool((x - _ASIDE, y, z - bulk.foot[2]), 2 * bulk.radius + _GAP)
        pools[item].grow(sim, model, counts[item])
    return pools


def open_totes(pools: dict[str, Pool], plan: Plan) -> None:
    """Add an empty pool of totes, below the others."""
    bulk, (x, y, z) = bulk_at(builtin_model(TOTE), UPRIGHT), np.min(plan.points, axis=0).tolist()
    z = min([z, *(pool.corner[2] for pool in pools.values())]) - _BELOW - bulk.height
    pools[TOTE] = Pool((x - _ASIDE, y, z - bulk.foot[2]), 2 * bulk.radius + _GAP)


def next_spare(sim: Simulation, pools: dict[str, Pool], item: str) -> str:
    """The last of the pool's `spare`, where it stays until the caller takes it out."""
    pool, state = pools[item], sim._engine.state
    while pool.spare and pool.spare[-1] not in state.rows:
        pool.spare.pop()
    if not pool.spare:
        other = next((state.rows[name] for name in pool.slots if name in state.rows), None)
        # A snapshot has no files to read a model from.
        if other is None and item not in builtin_names("model"):
            raise RemovedObjectError(f"Every {item!r} of the scenario has been removed.")
        pool.grow(sim, builtin_model(item) if other is None else state.model_of(other), 1 + len(pool.slots) // 8)
    return pool.spare[-1]


def teleport(sim: Simulation, row: int, position: Vector) -> None:
    """Take a load from its robot or conveyor, and stand it somewhere."""
    scene = sim._engine.backend.scene
    belts.leave(scene.state, row)
    scene.state.table.carrier[row] = scene.state.table.grip[row] = -1
    holding.move_to(scene, row, [*position, *UPRIGHT])


def give_back(sim: Simulation, pools: dict[str, Pool], name: str) -> bool:
    """Put an item with the spare ones. False if it is none of the run's."""
    for pool in pools.values():
        if name in pool.slots:
            teleport(sim, sim._engine.state.rows[name], pool.position(pool.slots[name]))
            if name not in pool.spare:
                pool.spare.append(name)
            return True
    return False
