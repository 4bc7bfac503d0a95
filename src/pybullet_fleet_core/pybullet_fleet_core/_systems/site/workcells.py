"""Dispensers and ingestors, which teleport items onto and off robots."""

import numpy as np

from ..._backends.scene import Scene, heights_of
from ..._state.state import State
from ..._state.table import NO_DRIVE, STATIC, Flags, Ints
from ...geometry import Floats
from .. import handling

_DISPENSER_REACH = 0.05 + 1e-9
_INGESTOR_REACH = 1.0
_HOLDING_TIME = 5.0
_REMEMBERED = 1000
"""Outcomes for each workcell. A request is repeated for seconds, so this is ample, and memory stays flat."""


def loose_items(state: State) -> Flags:
    """For each row, whether it is something that a workcell may take: no robot, building, equipment or load."""
    table, site = state.table, state.site
    loose: Flags = (table.model >= 0) & (table.collision_mode != STATIC) & (table.drive == NO_DRIVE)
    loose &= (table.carrier < 0) | (table.drive[table.carrier] == NO_DRIVE)
    loose[[*site.fixture_rows(), *site.workcells]] = False
    loose[[site.workcells[row].item for row in site.holding]] = False
    return loose


def _nearest(state: State, rows: Ints, point: Floats) -> int:
    distances = np.linalg.norm(state.table.position[rows] - point, axis=1)
    return int(rows[np.argmin(distances)]) if len(rows) else -1


def item_of(state: State, row: int) -> int:
    """The row of what a workcell holds, or -1. A dispenser holds whatever lies in it."""
    cell, position = state.site.workcells[row], state.table.position
    if cell.kind == "ingestor":
        return cell.item
    inside = (np.abs(position - position[row]) <= _DISPENSER_REACH).all(axis=1)
    return _nearest(state, np.flatnonzero(inside & loose_items(state)), position[row])


def pose_of(state: State, row: int) -> tuple[float, ...]:
    return (*state.table.position[row].tolist(), *state.table.orientation[row].tolist())


def _put(scene: Scene, item: int, pose: tuple[float, ...], carrier: int = -1) -> None:
    scene.teleport(np.array([item]), np.array([pose[:3]]), np.array([pose[3:]]))
    scene.state.table.carrier[item] = carrier
    handling.displaced(scene, np.array([item]))


def unload(scene: Scene, rows: Ints) -> None:
    """Send the cargo of robots that are being removed back to where it came from, so that its dispenser refills."""
    state = scene.state
    if state.site.homes:
        for item in np.flatnonzero(np.isin(state.table.carrier, rows[state.table.drive[rows] != NO_DRIVE])).tolist():
            _put(scene, item, state.site.homes.get(item) or pose_of(state, item))


def _dispense(scene: Scene, row: int, robot: int) -> bool:
    state, item = scene.state, item_of(scene.state, row)
    if item < 0:
        return False
    state.site.homes.setdefault(item, pose_of(state, item))
    (x, y, z, *orientation), (low, high) = pose_of(state, robot), heights_of(state.model_of(robot))
    _put(scene, item, (x, y, z + high - low, *orientation), robot)
    return True


def _ingest(scene: Scene, row: int, robot: int) -> bool:
    state, position = scene.state, scene.state.table.position
    items = np.flatnonzero(state.table.carrier == robot)
    if not len(items):
        within_reach = np.linalg.norm(position - position[robot], axis=1) <= _INGESTOR_REACH
        items = np.flatnonzero(within_reach & loose_items(state))
    if not len(items):
        return False
    cell = state.site.workcells[row]
    cell.item, cell.due = _nearest(state, items, position[robot]), state.tick + state.ticks(_HOLDING_TIME)
    state.site.holding.add(row)
    _put(scene, cell.item, pose_of(state, row))
    return True


def request(scene: Scene, row: int, request_id: str, robots: Ints) -> bool | None:
    """Serve the nearest of `robots`. Returns whether that worked, or None if the request is ignored."""
    state, cell = scene.state, scene.state.site.workcells[row]
    if cell.item >= 0:
        return None
    if request_id not in cell.outcomes:
        robot = _nearest(state, robots[state.table.drive[robots] != NO_DRIVE], state.table.position[row])
        serve = _dispense if cell.kind == "dispenser" else _ingest
        cell.outcomes[request_id] = robot >= 0 and serve(scene, row, robot)
        if len(cell.outcomes) > _REMEMBERED:
            del cell.outcomes[next(iter(cell.outcomes))]
    return cell.outcomes[request_id]


def send_back_if_due(scene: Scene, row: int) -> list[int]:
    """Return an ingestor's item to where it came from. Gives the item if it has no such place, and is to be removed."""
    state, cell = scene.state, scene.state.site.workcells[row]
    if state.tick + 1 < cell.due:
        return []
    item, cell.item = cell.item, -1
    state.site.holding.discard(row)
    if item not in state.site.homes:
        return [item]
    _put(scene, item, state.site.homes[item])
    return []
