"""Keeping a guide near its body, and the outcomes of actions true to the body."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._backends.constants import ARRIVED, GAVE_UP, HELD, STATIONARY
from ..._backends.scene import Scene
from ..._state.physics import Guide
from ..._state.state import State
from ..._state.table import FOLLOW_PATH, FOLLOW_TWIST
from ..traffic import trips
from .bodies import is_mobile
from .swap import Truth, wheel_columns

THERE, FACING, POSED = 0.02, 0.02, 0.005
"""How near its guide a body has to be to have arrived: in metres, in radians, and for each joint in either."""
_LEASH, _TURN_LEASH, _JOINT_LEASH = 0.05, 0.1, 0.05
_ASTRAY, _TURNED_AWAY = 0.3, 0.8
_SECOND_TRY = 0.5
"""Seconds after which a robot that has stopped beside its goal sets out for it anew."""


def _is_at(guide: Guide, x: float, y: float, yaw: float) -> bool:
    return math.hypot(x - guide.x, y - guide.y) <= THERE and abs(math.remainder(yaw - guide.yaw, math.tau)) <= FACING


def _obstacle(state: State, row: int) -> int:
    """What it pressed on hardest in the last step, or else itself."""
    met = [each for each in state.physics.contacts if row in (each.first, each.second) and not each.support]
    hardest = max((each for each in met if each.second >= 0), key=lambda each: each.force, default=None)
    return row if hardest is None else hardest.first + hardest.second - row


def correct_signals(scene: Scene, signals: NDArray[np.uint8], truths: dict[int, Truth]) -> set[int]:
    """After the guides have moved. Returns the rows whose joints are not yet where their guide's are."""
    state, table, lagging = scene.state, scene.state.table, set()
    for row, truth in truths.items():
        body = state.physics.bodies.get(row)
        if body is None or (guide := body.guide) is None:
            continue
        if signals[row] & ARRIVED:
            here = Guide(table.position.item(row, 0), table.position.item(row, 1), table.yaw.item(row))
            still = max(math.hypot(*truth.velocity[:2]), abs(body.spin[2])) <= STATIONARY
            if not (still and _is_at(here, *truth.pose[:2], truth.yaw)):
                signals[row] ^= ARRIVED
        if row in state.posing and not table.joint_ticks.item(row):
            errors = np.abs(state.joints.of(row)[:, 0] - truth.joints)
            errors[wheel_columns(state, row)] = 0.0
            if errors.max(initial=0.0) > POSED:
                lagging.add(row)
        if guide.stuck and table.blocker.item(row) < 0:
            table.blocker[row], table.blocked_ticks[row] = _obstacle(state, row), guide.stuck
            if row in state.posing:
                signals[row] |= HELD
            elif table.control.item(row) == FOLLOW_PATH and guide.stuck >= table.patience.item(row):
                signals[row] |= GAVE_UP
    return lagging


def hold(scene: Scene, row: int, guide: Guide, before: Truth) -> None:
    """Once the table has the body's true state again."""
    state = scene.state
    stuck = _hold_joints(scene, row, guide) if guide.joints else False
    if is_mobile(state, row):
        stuck |= _hold_drive(state, row, guide, before)
    guide.stuck = (guide.stuck + 1) * stuck


def _hold_joints(scene: Scene, row: int, guide: Guide) -> bool:
    state, wheels = scene.state, wheel_columns(scene.state, row)
    true, speeds = state.joints.of(row)[:, 0].tolist(), state.physics.bodies[row].joint_speeds
    stuck = False
    for column, (position, speed) in enumerate(zip(true, speeds, strict=True)):
        if column not in wheels:
            error = guide.joints[column] - position
            if abs(error) > _JOINT_LEASH:
                guide.joints[column] = position + math.copysign(_JOINT_LEASH, error)
            stuck |= abs(error) > POSED and abs(speed) <= STATIONARY
    return stuck and row in state.posing


def _seat(state: State, row: int, guide: Guide) -> None:
    """Put the guide where the body is. Its velocity turns with it."""
    table, (east, north, _) = state.table, guide.velocity
    cos, sin = math.cos(turn := table.yaw.item(row) - guide.yaw), math.sin(turn)
    guide.x, guide.y, guide.yaw = table.position.item(row, 0), table.position.item(row, 1), table.yaw.item(row)
    guide.velocity = east * cos - north * sin, east * sin + north * cos, 0.0


def _slow(state: State, row: int, guide: Guide) -> None:
    """Keep the guide from being faster than the body could be after the next step."""
    table, (east, north, _), timestep = state.table, guide.velocity, state.settings.timestep
    _, accel, _, angular_accel = table.limits[row].tolist()
    if speed := math.hypot(east, north):
        along = (table.velocity.item(row, 0) * east + table.velocity.item(row, 1) * north) / speed
        share = min((max(along, 0.0) + accel * timestep) / speed, 1.0)
        guide.velocity = east * share, north * share, 0.0
    along = max(table.yaw_rate.item(row) * math.copysign(1.0, guide.yaw_rate), 0.0)
    guide.yaw_rate = math.copysign(min(abs(guide.yaw_rate), along + angular_accel * timestep), guide.yaw_rate)


def _start_again(state: State, row: int, guide: Guide) -> None:
    """From where the body is, to where the guide was bound."""
    if state.table.control.item(row) == FOLLOW_PATH and not state.waypoints.count.item(row):
        goal = np.array([[guide.x, guide.y, state.table.position.item(row, 2)]])
        state.waypoints.assign(np.array([row]), np.array([1]), goal)
    _seat(state, row, guide)
    guide.velocity, guide.yaw_rate = (0.0, 0.0, 0.0), 0.0


def _hold_drive(state: State, row: int, guide: Guide, before: Truth) -> bool:
    table, control = state.table, state.table.control.item(row)
    x, y, yaw = table.position.item(row, 0), table.position.item(row, 1), table.yaw.item(row)
    east, north, _ = guide.velocity
    still = max(math.hypot(*table.velocity[row, :2].tolist()), abs(table.yaw_rate.item(row))) <= STATIONARY
    if control == FOLLOW_TWIST:
        table.odometer[row] = before.odometer + math.hypot(x - before.pose[0], y - before.pose[1])
        wanted = max(math.hypot(east, north), abs(guide.yaw_rate)) > 2 * STATIONARY
        _seat(state, row, guide)
        _slow(state, row, guide)
        return still and wanted
    if _is_at(guide, x, y, yaw):
        return False
    away, behind = math.hypot(x - guide.x, y - guide.y), math.remainder(guide.yaw - yaw, math.tau)
    resting = not (east or north or guide.yaw_rate)
    if away > _ASTRAY or abs(behind) > _TURNED_AWAY or (resting and control != FOLLOW_PATH):
        _start_again(state, row, guide)
        trips.displaced(state, np.array([row]))
    elif resting and away > THERE and guide.stuck and not guide.stuck % state.ticks(_SECOND_TRY):
        _start_again(state, row, guide)
    elif (speed := math.hypot(east, north)) and (
        lag := ((guide.x - x) * east + (guide.y - y) * north) / speed
    ) > _LEASH:
        guide.x, guide.y = guide.x - (lag - _LEASH) * east / speed, guide.y - (lag - _LEASH) * north / speed
        table.odometer[row] -= lag - _LEASH
        _slow(state, row, guide)
    elif behind * math.copysign(1.0, guide.yaw_rate) > _TURN_LEASH and guide.yaw_rate:
        guide.yaw = math.remainder(yaw + math.copysign(_TURN_LEASH, behind), math.tau)
        _slow(state, row, guide)
    return still and control == FOLLOW_PATH
