"""The invariants of Open-RMF's equipment, checked on a state that comes from outside."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from .._models.equipment import Travel
from .state import State
from .table import FARTHEST, FOLLOW_PATH, NO_DRIVE, SLOTCAR


def _modest(values: Iterable[float]) -> bool:
    return all(abs(value) <= 100 * FARTHEST for value in values)


def _can_travel(travel: Travel) -> bool:
    return 0 < travel.speed <= FARTHEST and 1e-12 < travel.accel <= travel.brake <= FARTHEST and travel.tolerance >= 0


def check_site(state: State, live: set[int]) -> Iterator[tuple[object, str]]:
    """Each condition and what it is about. A later one may rely on those before it."""
    site, table = state.site, state.table
    door_rows = [door.row for door in site.doors.values()]
    yield live.issuperset([*site.orders, *site.lifts, *site.workcells, *site.readonly, *site.homes]), "equipment"
    yield live.issuperset([*site.last_levels, *door_rows, *table.carrier[table.carrier >= 0].tolist()]), "equipment"
    yield site.working_doors <= site.doors.keys() and site.working_lifts <= site.lifts.keys(), "equipment"
    yield all(state.model_of(row).readonly and table.drive[row] != NO_DRIVE for row in site.readonly), "equipment"
    yield _modest(chain(site.levels.values(), *site.charger_positions().values())), "levels and chargers"
    yield (table.battery >= 0).all() and ((table.charge >= 0) & (table.charge <= 1)).all(), "batteries"

    yield {*np.flatnonzero(table.role == SLOTCAR).tolist(), *site.overridden} <= site.orders.keys(), "slotcars"
    yield site.unplanned <= site.orders.keys() and (table.slotcar >= 0).all(), "slotcars"
    for row, orders in site.orders.items():
        yield table.drive[row] != NO_DRIVE and table.slotcar[row, 2] >= table.limits[row, 1], "slotcars"
        yield _modest(value for point in (*orders.path, orders.goal or ()) for value in point[:3]), "slotcars"
        if table.role[row] == SLOTCAR:
            yield row not in state.queues and (table.control[row] != FOLLOW_PATH or orders.unfinished), "slotcars"

    for door in site.doors.values():
        leaves = door.plan.leaves
        yield len(door.speeds) == len(leaves) and _can_travel(door.plan.travel) and _modest(door.speeds), "doors"
        yield all(0 <= leaf.joint < state.joints.count[door.row] for leaf in leaves), "doors"
        yield _modest(end for leaf in leaves for end in (leaf.closed, leaf.open)), "doors"
    for row, lift in site.lifts.items():
        yield 0 <= lift.plan.joint < state.joints.count[row] and _can_travel(lift.plan.travel), "lifts"
        yield lift.destination in [floor.name for floor in lift.plan.floors], "lifts"
        yield _modest([lift.speed, *(floor.elevation for floor in lift.plan.floors)]), "lifts"

    yield site.holding == {row for row, cell in site.workcells.items() if cell.item >= 0}, "workcells"
    for cell in site.workcells.values():
        yield cell.kind in ("dispenser", "ingestor") and (cell.item == -1 or cell.item in live), "workcells"
    for home in site.homes.values():
        yield len(home) == 7 and _modest(home) and abs(np.linalg.norm(home[3:]) - 1) < 1e-6, "workcells"
