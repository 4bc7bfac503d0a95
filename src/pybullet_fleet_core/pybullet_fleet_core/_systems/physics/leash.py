"""Keeping a guide near its body, and noticing when the body gets nowhere. All of this sees the true state."""

import math

import numpy as np

from ..._backends.constants import STATIONARY
from ..._state.physics import Guide
from ..._state.state import State
from ..._state.table import FOLLOW_PATH, FOLLOW_TWIST, IDLE
from .. import actions
from ..traffic import trips
from .bodies import is_mobile, wheel_columns
from .swap import Truth

THERE, FACING, POSED = 0.02, 0.035, 0.005
"""How near its guide a body has to be to have arrived: in metres, in radians, and for each joint in either."""
JOINT_LEASH, _LEASH, _TURN_LEASH = 0.05, 0.05, 0.1
_SHOVED = 1.5
"""By how many times `THERE` or `FACING` an idle body has to be moved for its guide to come along."""
_ASTRAY, _TURNED_AWAY = 0.3, 0.8
_SECOND_TRY = 0.5
"""Seconds after which a robot that has stopped beside its waypoint sets out for it anew."""
_MOST_TRIES = 8
"""After so many, time counts toward the timeout even while the robot moves."""


def show_cause(state: State, row: int, guide: Guide) -> None:
    """Say that it is blocked: by what it pressed on hardest in the last step, or else by itself."""
    if state.table.blocker.item(row) < 0:
        met = [each for each in state.physics.contacts if row in (each.first, each.second) and not each.support]
        hardest = max((each for each in met if each.second >= 0 and each.force), key=lambda c: c.force, default=None)
        state.table.blocker[row] = row if hardest is None else hardest.first + hardest.second - row
        state.table.blocked_ticks[row] = guide.stuck


def hold(state: State, row: int, guide: Guide, before: Truth) -> None:
    action, control = actions.running(state, row), state.table.control.item(row)
    if guide.action != (number := action.id if action else -1):
        guide.action, guide.stuck, guide.tries, guide.aim = number, 0, 0, []
    stuck = _hold_joints(state, row, guide, before) if guide.joints else False
    if is_mobile(state, row):
        braking = state.table.odometer.item(row) != before.odometer
        if control == FOLLOW_TWIST:
            stuck = _hold_twist(state, row, guide)
        elif is_on_path(state, row, guide) or any(guide.velocity) or guide.yaw_rate:
            stuck |= _hold_drive(state, row, guide, before)
        else:
            _hold_idle(state, row, guide)
        _count_distance(state, row, guide, before, drives=control != IDLE or braking)
    if stuck and state.table.blocker.item(row) < 0:
        guide.stuck += 1
        show_cause(state, row, guide)


def _count_distance(state: State, row: int, guide: Guide, before: Truth, *, drives: bool) -> None:
    """Make the odometer the body's. During a run on lanes it stays the guide's, since the traffic rules go by it."""
    table, rider = state.table, state.traffic.riders.get(row)
    if drives:
        driven = math.dist(table.position[row, :2].tolist(), before.pose[:2])
        guide.uncounted += driven - (table.odometer.item(row) - before.odometer)
    if guide.uncounted and not (rider and len(rider.marks)):
        table.odometer[row], guide.uncounted = max(table.odometer.item(row) + guide.uncounted, 0.0), 0.0


def is_on_path(state: State, row: int, guide: Guide) -> bool:
    """Whether it has a path, and may drive."""
    unable = guide.tipped or state.table.stalled.item(row) or state.is_drained(row)
    return state.table.control.item(row) == FOLLOW_PATH and not unable


def _gains(state: State, guide: Guide, aim: list[float], before: float, now: float) -> bool:
    """Whether it is nearer to `aim` than ever, given its distances at the start and at the end of the step."""
    if aim != guide.aim:
        guide.aim, guide.nearest = aim, before
    if gains := now < guide.nearest - STATIONARY * state.settings.timestep:
        guide.nearest = now
    return gains


def _hold_joints(state: State, row: int, guide: Guide, before: Truth) -> bool:
    wheels = wheel_columns(state, row)
    if not (columns := [column for column in range(len(guide.joints)) if column not in wheels]):
        return False
    true, targets = state.joints.of(row).T.tolist()
    behind = False
    for column in columns:
        if abs(error := guide.joints[column] - true[column]) > JOINT_LEASH:
            guide.joints[column] = true[column] + math.copysign(JOINT_LEASH, error)
        behind |= abs(error) > POSED
    if row not in state.posing:
        return False
    distances = (sum(abs(targets[column] - each[column]) for column in columns) for each in (before.joints, true))
    if _gains(state, guide, targets, *distances):
        guide.stuck = 0
        return False
    # Joints that shake about their targets never arrive either.
    return behind or guide.joints == targets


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


def _is_still(state: State, row: int) -> bool:
    return max(math.hypot(*state.table.velocity[row, :2].tolist()), abs(state.table.yaw_rate.item(row))) <= STATIONARY


def _hold_twist(state: State, row: int, guide: Guide) -> bool:
    """A velocity command says how fast the wheels turn, and nothing of where that leads."""
    table, speed = state.table, math.hypot(*guide.velocity)
    _seat(state, row, guide)
    if speed > math.hypot(*table.twist[row, :2].tolist()) + 1e-9:
        _slow(state, row, guide)
    stuck = _is_still(state, row) and max(speed, abs(guide.yaw_rate)) > 5 * STATIONARY
    guide.stuck *= stuck
    return stuck


def _hold_idle(state: State, row: int, guide: Guide) -> None:
    table, yaw = state.table, state.table.yaw.item(row)
    if math.hypot(table.position.item(row, 0) - guide.x, table.position.item(row, 1) - guide.y) > _SHOVED * THERE:
        _start_again(state, row, guide)
        _report_strayed(state, row)
    elif abs(math.remainder(yaw - guide.yaw, math.tau)) > _SHOVED * FACING:
        guide.yaw = yaw


def _start_again(state: State, row: int, guide: Guide) -> None:
    """From where the body is, to where the guide was bound."""
    if state.table.control.item(row) == FOLLOW_PATH and not state.waypoints.count.item(row):
        goal = np.array([[guide.x, guide.y, state.table.position.item(row, 2)]])
        state.waypoints.assign(np.array([row]), np.array([1]), goal)
    _seat(state, row, guide)
    guide.velocity, guide.yaw_rate = (0.0, 0.0, 0.0), 0.0
    if row in state.site.orders:
        state.site.unplanned.add(row)


def _report_strayed(state: State, row: int) -> None:
    """A rider has to join its lanes again. In a lift it keeps its place."""
    if row in state.traffic.riders and state.table.carrier.item(row) < 0:
        guide = state.physics.bodies[row].guide
        trips.displaced(state, np.array([row]))
        if guide is not None:
            guide.tries += 1


def _makes_headway(state: State, row: int, guide: Guide, before: Truth) -> bool:
    """Whether the body drives or turns as it should. A new best also forgives what it has lost before."""
    table, timestep = state.table, state.settings.timestep
    aim = state.waypoints.of(row)[0, :2].tolist() if state.waypoints.count.item(row) else [guide.x, guide.y]
    was, now = math.dist(aim, before.pose[:2]), math.dist(aim, table.position[row, :2].tolist())
    rider = row in state.traffic.riders
    if _gains(state, guide, aim, was, now) and not (rider and guide.tries >= _MOST_TRIES):
        # A rider gets a new aim with each try.
        guide.stuck, guide.tries = 0, guide.tries * rider
    turn = math.remainder(table.yaw.item(row) - before.yaw, math.tau) * math.copysign(1.0, guide.yaw_rate)
    return max(was - now, turn if guide.yaw_rate else 0.0) > STATIONARY * timestep


def _hold_drive(state: State, row: int, guide: Guide, before: Truth) -> bool:
    table, on_path, (east, north, _) = state.table, is_on_path(state, row, guide), guide.velocity
    x, y, yaw = table.position.item(row, 0), table.position.item(row, 1), table.yaw.item(row)
    headway = on_path and _makes_headway(state, row, guide, before)
    away, behind = math.hypot(x - guide.x, y - guide.y), math.remainder(guide.yaw - yaw, math.tau)
    speed, weary = math.hypot(east, north), guide.tries >= _MOST_TRIES
    resting = not (speed or guide.yaw_rate)
    pause = state.ticks(state.settings.blocked_timeout if weary else _SECOND_TRY)
    lag = ((guide.x - x) * east + (guide.y - y) * north) / speed if speed else 0.0
    # The guide is held back, but never dragged back: its odometer tells the traffic rules what it has passed.
    pull = min(lag - _LEASH, table.odometer.item(row) - before.odometer)
    if pull > 0:
        guide.x, guide.y = guide.x - pull * east / speed, guide.y - pull * north / speed
        table.odometer[row] -= pull
        _slow(state, row, guide)
    if guide.yaw_rate and behind * math.copysign(1.0, guide.yaw_rate) > _TURN_LEASH:
        guide.yaw = math.remainder(yaw + math.copysign(_TURN_LEASH, behind), math.tau)
        _slow(state, row, guide)
    strayed = away - max(pull, 0.0) > _ASTRAY or abs(math.remainder(guide.yaw - yaw, math.tau)) > _TURNED_AWAY
    if strayed or (resting and away > THERE and guide.stuck % (pause + 1) == pause and _is_still(state, row)):
        _start_again(state, row, guide)
        guide.tries += on_path and row not in state.traffic.riders
        _report_strayed(state, row)
    # A guide that rests on its path waits for the body to come to rest too.
    following = away <= THERE and abs(behind) <= FACING and (not resting or _is_still(state, row))
    return on_path and (weary or not (following or headway))
