"""Conveyors. The backend moves each item to its slot like a robot, and this assigns the slots after each change."""

import math

import numpy as np

from ..._backends.constants import REACHED
from ..._backends.scene import Scene
from ..._models.description import Vector
from ..._state.handling import Belt, Drop, Rider
from ..._state.state import State
from ..._state.table import FOLLOW_PATH, IDLE, NEVER
from ...geometry import Pose
from .. import actions
from .bulk import bulk_of, foot_of, pose_of
from .handler import nudge
from .spacing import GAP, Track, entry_delay, is_held, is_joining, outlet, progress

FARTHEST_FEED = 1.0
"""From the end of a conveyor to the start of the one that it feeds."""
_BRISKNESS = 1000.0
"""An item starts and stops within this part of a step."""


def _ticks(state: State, seconds: float) -> int:
    return min(state.ticks(seconds), NEVER // 2)


def entry_point(state: State, belt: Belt, radius: float) -> Vector:
    track = Track.of(belt)
    return track.point(state, track.entry(radius), radius)


def ready(state: State, belt: Belt) -> int:
    """The item that rests at the end, or -1."""
    return belt.riders[0].row if belt.riders and belt.riders[0].arrived and not is_held(state, belt.riders[0]) else -1


def ticks_to_rest(state: State, item: int) -> int:
    """The least time that a moving item needs to its slot, but at most a second, since the slot can change."""
    belt = state.handling.belts[state.handling.riding[item]]
    rider, track = next(each for each in belt.riders if each.row == item), Track.of(belt)
    return state.ticks(min((rider.slot - progress(state, track, rider)) / track.speed, 1.0))


def _halt(state: State, item: int) -> None:
    table = state.table
    table.control[item], table.velocity[item], table.blocked_ticks[item] = IDLE, 0.0, 0


def _route(state: State, track: Track, rider: Rider, *marks: float) -> None:
    points = np.array([track.point(state, mark, rider.radius) for mark in marks]) - rider.foot
    state.waypoints.assign(np.array([rider.row]), np.array([len(marks)]), points)


def _assign_slots(state: State, row: int) -> bool:
    """Send each item as far as it can go. True if that changes where the last one stops."""
    belt, table = state.handling.belts[row], state.table
    if not belt.riders:
        return False
    track, before = Track.of(belt), belt.riders[-1].slot
    limit, delay = outlet(state, belt, track)
    if not belt.stopped:
        _set_timer(state, row, delay)
    limit += belt.riders[0].radius
    for rider in belt.riders:
        if not is_held(state, rider):
            entry, end, joining = track.entry(rider.radius), track.exit(rider.radius), is_joining(state, rider)
            slot, along = limit - rider.radius, progress(state, track, rider)
            slot = end if max(slot, along) >= end - REACHED and not (joining and slot < end - REACHED) else slot
            slot = entry if entry - REACHED <= slot < entry else slot
            slot = along if along > slot + REACHED else slot
            if abs(slot - rider.slot) > REACHED or (slot == end != rider.slot):
                rider.slot = slot
                _route(state, track, rider, *((entry, max(slot, entry)) if joining else (slot,)))
            if belt.stopped or (joining and rider.slot < entry):
                _halt(state, rider.row)
            elif state.waypoints.count.item(rider.row):
                table.control[rider.row] = FOLLOW_PATH
        limit = rider.slot - rider.radius - GAP
    return belt.riders[-1].slot != before


def _set_timer(state: State, row: int, seconds: float) -> None:
    if seconds < math.inf:
        state.handling.timers.setdefault(state.tick + _ticks(state, seconds), set()).add(row)


def _has_offer(state: State, row: int) -> bool:
    """Whether a conveyor has an item for the one that it feeds. A robot that waits for it comes first."""
    belt = state.handling.belts[row]
    return belt.feeds >= 0 and not belt.stopped and ready(state, belt) >= 0 and row not in state.handling.lines


def _admit(state: State, row: int) -> bool:
    """Serve those that wait for a conveyor's entry. True if another conveyor has handed an item over."""
    belts, belt = state.handling.belts, state.handling.belts[row]
    belt.waiting = [each for each in belt.waiting if each not in belts or _has_offer(state, each)]
    for robot in [each for each in belt.waiting if each not in belts][:1]:
        nudge(state, robot)
    feeder = next((each for each in belt.waiting if each in belts), -1)
    if feeder < 0 or belt.stopped:
        return False
    rider = belts[feeder].riders[0]
    if delay := entry_delay(state, belt, rider.radius, foot_of(state, rider.row, rider.foot)):
        _set_timer(state, row, delay)
        return False
    belt.waiting.remove(feeder)
    _mount(state, row, belts[feeder].riders.pop(0))
    _route(state, Track.of(belt), rider, rider.slot, rider.slot)
    return True


def _mount(state: State, row: int, rider: Rider) -> None:
    belt, table = state.handling.belts[row], state.table
    rider.slot, rider.arrived = Track.of(belt).entry(rider.radius), False
    belt.riders.append(rider)
    state.handling.riding[rider.row] = row
    table.limits[rider.row, :2] = belt.speed, belt.speed * _BRISKNESS / state.settings.timestep
    table.speed_cap[rider.row], table.patience[rider.row] = belt.speed, NEVER


def review(state: State, row: int) -> None:
    """Bring a conveyor up to date, and those around it as far as they are concerned."""
    belts = state.handling.belts
    pending = {row: True}
    while pending:
        row, disturbed = pending.popitem()
        belt = belts[row]
        disturbed |= _assign_slots(state, row)
        if _admit(state, row):
            pending[row] = True
        elif disturbed:
            pending.update({feeder: pending.get(feeder, False) for feeder in belt.feeders})
        if ready(state, belt) >= 0 and row in state.handling.lines:
            nudge(state, state.handling.lines[row][0])
        if belt.feeds >= 0:
            fed = belts[belt.feeds]
            if _has_offer(state, row) and row not in fed.waiting:
                fed.waiting.append(row)
                pending[belt.feeds] = True
            for robot in [each for each in fed.waiting if each not in belts][:1]:
                nudge(state, robot)


def wake_due(state: State) -> None:
    for row in sorted(state.handling.timers.pop(state.tick)):
        if row in state.handling.belts:
            review(state, row)


def take_arrival(state: State, item: int) -> None:
    # Another item's arrival in the same step may have sent it on already.
    if state.waypoints.count.item(item):
        return
    row = state.handling.riding[item]
    belt, head = state.handling.belts[row], state.handling.belts[row].riders[0]
    _halt(state, item)
    if arrived := head.row == item and not head.arrived and head.slot == Track.of(belt).exit(head.radius):
        head.arrived = True
        state.emit("item_arrived", (state.names[row], state.names[item]))
    if arrived or (belt.feeders and belt.riders[-1].row == item):
        review(state, row)


def await_entry(state: State, action: Drop, radius: float) -> bool:
    """Whether a robot has to wait for a conveyor's entry. If so, its action is advanced again when that may be over."""
    belts, belt = state.handling.belts, state.handling.belts[action.belt]
    if action.row not in belt.waiting:
        belt.waiting.append(action.row)
    if next(each for each in belt.waiting if each not in belts) != action.row:
        return True
    if not (delay := entry_delay(state, belt, radius)):
        belt.waiting.remove(action.row)
    elif delay < math.inf:
        actions.set_alarm(state, action, _ticks(state, delay))
    return delay > 0


def nudge_emptied(state: State, items: list[int]) -> None:
    """Have the robots look again that wait at an entry with one of `items`, which they no longer hold."""
    for belt in state.handling.belts.values():
        for row in belt.waiting:
            if isinstance(action := actions.running(state, row), Drop) and action.item in items:
                nudge(state, row)


def reserve(state: State, row: int, item: int, radius: float) -> None:
    """Keep the entry free for an item that an arm is bringing."""
    _mount(state, row, Rider(item, radius, (0.0, 0.0, 0.0), 0.0))
    review(state, row)


def board(scene: Scene, row: int, item: int) -> None:
    """Put an item on the entry, which is free or kept for it. Whatever carried it no longer does."""
    state, belt, bulk = scene.state, scene.state.handling.belts[row], bulk_of(scene.state, item)
    if state.handling.riding.get(item) == row:
        belt.riders.pop()
    else:
        leave(state, item)
    if (carrier := state.table.carrier.item(item)) >= 0 and isinstance(actions.running(state, carrier), Drop):
        nudge(state, carrier)
    state.table.carrier[item] = state.table.grip[item] = -1
    _mount(state, row, rider := Rider(item, bulk.radius, bulk.foot, 0.0))
    _route(state, Track.of(belt), rider, rider.slot)
    scene.teleport(np.array([item]), state.waypoints.of(item).copy(), state.table.orientation[[item]])
    review(state, row)


def _dismount(state: State, item: int) -> int:
    row = state.handling.riding.pop(item)
    belt = state.handling.belts[row]
    belt.riders = [rider for rider in belt.riders if rider.row != item]
    _halt(state, item)
    state.waypoints.count[item] = 0
    return row


def leave(state: State, item: int) -> None:
    """Take an item off its conveyor, if it is on one. It stays where it is."""
    if item in state.handling.riding:
        review(state, _dismount(state, item))


def _unlink(state: State, feeder: int) -> None:
    belts, row = state.handling.belts, state.handling.belts[feeder].feeds
    belts[feeder].feeds = -1
    belts[row].feeders.remove(feeder)
    belts[row].waiting = [each for each in belts[row].waiting if each != feeder]


def _disconnect(state: State, row: int, *, reach: float) -> None:
    """Take all items off a conveyor, and cut its connections that are longer than `reach`."""
    belts, belt = state.handling.belts, state.handling.belts[row]
    for rider in belt.riders:
        _dismount(state, rider.row)
    others = [each for each in (belt.feeds, *belt.feeders) if each >= 0]
    for feeder in [row, *belt.feeders]:
        if belts[feeder].feeds >= 0 and math.dist(belts[feeder].end, belts[belts[feeder].feeds].start) > reach:
            _unlink(state, feeder)
    for other in others:
        review(state, other)


def dismantle(state: State, row: int) -> None:
    """A conveyor is about to be removed. Its items stay where they are."""
    _disconnect(state, row, reach=-1.0)
    del state.handling.belts[row]


def follow_body(state: State, row: int) -> None:
    """A conveyor has been teleported. Its items stay behind."""
    belt, pose = state.handling.belts[row], pose_of(state, row)
    track = Track.of(belt)
    belt.start = pose.position
    belt.end = (Pose.from_xyz(*pose.position, pose.yaw) * Pose((track.length, 0, track.length * track.slope))).position
    _disconnect(state, row, reach=FARTHEST_FEED)
    for robot in state.handling.lines.get(row, ()):
        nudge(state, robot)
    review(state, row)
