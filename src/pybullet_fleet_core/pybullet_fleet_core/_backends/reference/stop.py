"""The protective stop. docs/architecture.md gives its rules.

Arrays in here have one item for each body, and pairs are indices into them.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..._state.table import DIFFERENTIAL, FOLLOW_TWIST, PLAIN, Flags, Ints
from ...geometry import Floats, quat_from_rotvec, quat_to_matrix
from ..constants import (
    ANGULAR_STANDOFF,
    HARD_STOP,
    HELD,
    LANE_OVERRUN,
    LEAST_LOOKAHEAD,
    LOOKAHEAD,
    REACHED,
    STANDOFF,
    TIE,
)
from ..scene import FLEX, REACH, ROOM
from . import motion
from .arrays import norm, turned, unit
from .bodies import Bodies, swept_boxes
from .broad_phase import overlapping
from .cargo import Laden
from .collider import least_of_each
from .motion import Plan
from .roles import heeds
from .trapezoid import braking_distance


class _Limit:
    """How far each body may go, and the row of what stops it there."""

    def __init__(self, count: int) -> None:
        self.free, self.blocker = np.full(count, np.inf), np.full(count, -1)

    def lower_to(self, bodies: Ints, distances: Floats, blockers: Ints) -> None:
        # The last millimetre is below the precision of a sweep, and a robot would creep at it for ever.
        free = np.concatenate([self.free, np.where(distances < REACHED, 0.0, distances)])
        blocker = np.concatenate([self.blocker, blockers])
        least = least_of_each(np.concatenate([np.arange(len(self.free)), bodies]), free, blocker)
        self.free, self.blocker = free[least], blocker[least]


@dataclass
class _Intent:
    direction: Floats
    committed: Floats
    """How far it gets if it brakes now."""
    wanted: Floats
    """How far it gets if it brakes after the planned step."""
    lane: Floats
    """How far ahead it looks, up to the first obstacle."""
    curve: Floats
    """On an arc, the line to a little beyond where it stops if it brakes after the planned step."""
    wanted_turn: Floats
    look_turn: Floats
    shift: _Limit
    turn: _Limit


def _standoff(laden: Laden, a: Ints, b: Ints) -> Floats:
    """Wide enough for either of two rows to turn round and leave."""
    rows = np.stack([a, b])
    turns = laden.scene.state.table.drive[rows] == DIFFERENTIAL
    gap: Floats = STANDOFF + np.where(turns, laden.bounds[rows, ROOM], 0.0).max(axis=0)
    return gap


def _heeding(laden: Laden, bodies: Bodies, pairs: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """Each pair from either side, where the first stops for the second."""
    one, other = np.concatenate(pairs), np.concatenate(pairs[::-1])
    heeded = heeds(laden.scene.state.table, bodies.row[one], bodies.row[other])
    return one[heeded], other[heeded]


def _rivals(laden: Laden, bodies: Bodies, pairs: tuple[Ints, Ints], active: Flags) -> tuple[Ints, Ints]:
    """The pairs in which both are `active` and heed the other."""
    table, (low, high) = laden.scene.state.table, (side[active[pairs[0]] & active[pairs[1]]] for side in pairs)
    mutual = heeds(table, bodies.row[low], bodies.row[high]) & heeds(table, bodies.row[high], bodies.row[low])
    return low[mutual], high[mutual]


def _obstacles(laden: Laden, moving: Bodies, standing: Bodies, pairs: tuple[Ints, Ints]) -> tuple[Ints, Floats, Ints]:
    """For all that the `moving` bodies would run into: the index of the body, the time, and the obstacle's row."""
    moves, (one, other) = moving.moving, _heeding(laden, moving, pairs)
    one, other = one[moves[one]], other[moves[one]]
    alone = np.flatnonzero(
        moves & (len(laden.scene.static_owner) > 0) & (laden.scene.state.table.role[moving.row] == PLAIN)
    )
    times, owners = laden.first_obstacle(moving.take(one), standing.take(other))
    static_times, static_owners = laden.first_obstacle(moving.take(alone), None)
    times = np.concatenate([times, static_times])
    hit = times < np.inf
    return np.concatenate([one, alone])[hit], times[hit], np.concatenate([owners, static_owners])[hit]


def _look_ahead(laden: Laden, bodies: Bodies, plan: Plan) -> tuple[_Intent, Floats]:
    """What each body intends, and the box around that. `plan` has one item for each."""
    table, rows, count = laden.scene.state.table, bodies.row, len(bodies.row)
    speed, stride = norm(table.velocity[rows]), norm(plan.shift)
    accel, angular_accel = table.limits[rows, 1], table.limits[rows, 3]
    wanted = (stride + braking_distance(norm(plan.velocity), accel)) * (stride > 0)
    reach = laden.bounds[rows, REACH]
    beyond = _standoff(laden, rows, rows) + np.maximum(LOOKAHEAD * reach, LEAST_LOOKAHEAD)
    lane = np.maximum(wanted, np.minimum(plan.leg, wanted + beyond)) * (stride > 0)
    wanted_turn = (np.abs(plan.turn) + braking_distance(plan.yaw_rate, angular_accel)) * (plan.turn != 0)
    look_turn = np.maximum(wanted_turn, np.minimum(plan.angle, wanted_turn + ANGULAR_STANDOFF)) * np.sign(plan.turn)
    committed, direction = braking_distance(speed, accel), unit(plan.shift)
    # It keeps turning while it brakes. With the speed falling evenly, its mean heading is a third of the way round.
    bend = (plan.turn + plan.yaw_rate * norm(plan.velocity) / accel) / 3
    on_arc = (table.drive[rows] == DIFFERENTIAL) & (plan.yaw_rate != 0)
    curve = turned(direction, bend) * ((wanted + _standoff(laden, rows, rows)) * on_arc)[:, None]

    boxes = swept_boxes(
        laden.scene, replace(bodies, shift=direction * lane[:, None], turn=look_turn), laden.bounds[rows]
    )
    # Under a velocity command, the step that is taken in the end can leave the line of the lane.
    crooked = (table.control[rows] == FOLLOW_TWIST) | (plan.turn != 0)
    aside = np.maximum(speed, norm(plan.velocity)) * laden.scene.state.settings.timestep * crooked
    aside += norm(curve - direction * norm(curve)[:, None])
    intent = _Intent(direction, committed, wanted, lane, curve, wanted_turn, look_turn, _Limit(count), _Limit(count))
    return intent, boxes + np.outer(aside, np.repeat([-1.0, 1.0], 3))


def _anticipate(
    laden: Laden, moving: Bodies, standing: Bodies, intent: _Intent, pairs: tuple[Ints, Ints]
) -> tuple[Ints, Floats, Ints]:
    """As `_obstacles`, and also what the others are about to cover.

    That is the turn that one is in, and for a body that turns, the other's way to a stop. What a body already overlaps
    of those is past avoiding.
    """
    rate = laden.scene.state.table.yaw_rate[standing.row]
    turn = intent.wanted_turn * np.sign(rate)
    at_rest = quat_to_matrix(quat_from_rotvec(np.outer(turn, (0.0, 0.0, 1.0)))) @ standing.rotation
    one, other = _heeding(laden, moving, pairs)
    turning = moving.moving[one] & (turn[other] != 0)
    claimed = (moving.turn[one] != 0) & (intent.wanted[other] > 0)
    found = [_obstacles(laden, moving, standing, pairs)]
    for future, which in (
        (replace(standing, stretch=intent.direction * intent.wanted[:, None]), claimed),
        (replace(standing, turn=turn), turning),
        (replace(standing, rotation=at_rest), turning),
    ):
        time = laden.first_touch(moving.take(one[which]), future.take(other[which]), anew=True)
        hit = time < np.inf
        found.append((one[which][hit], time[hit], standing.row[other[which][hit]]))
    bodies, times, blockers = map(np.concatenate, zip(*found, strict=True))
    return bodies, times, blockers


def _brake_for_obstacles(laden: Laden, standing: Bodies, intent: _Intent, pairs: tuple[Ints, Ints]) -> None:
    for shift in (intent.curve, intent.direction * intent.lane[:, None]):
        body, time, blocker = _anticipate(laden, replace(standing, shift=shift), standing, intent, pairs)
        distance = time * norm(shift)[body]
        intent.shift.lower_to(body, distance - _standoff(laden, standing.row[body], blocker), blocker)
    np.minimum.at(intent.lane, body, distance + LANE_OVERRUN)
    body, time, blocker = _anticipate(laden, replace(standing, turn=intent.look_turn), standing, intent, pairs)
    intent.turn.lower_to(body, time * np.abs(intent.look_turn[body]) - ANGULAR_STANDOFF, blocker)


def _give_way(laden: Laden, standing: Bodies, intent: _Intent, pairs: tuple[Ints, Ints]) -> None:
    def distance_to(one: Ints, other: Ints, lengths: Floats) -> Floats:
        """How far `one` can drive before it touches what `other` covers in its next `lengths` metres."""
        driving = replace(standing, shift=intent.direction * intent.lane[:, None]).take(one)
        stretched = replace(standing, stretch=intent.direction * lengths[:, None]).take(other)
        return laden.first_touch(driving, stretched, anew=False) * intent.lane[one]

    low, high = _rivals(laden, standing, pairs, intent.lane > 0)
    # Each pair stands twice, once from either side, and a roll by half the length gives the rival's values.
    one, rival = np.concatenate([low, high]), np.concatenate([high, low])
    entry = distance_to(one, rival, intent.lane)
    rival_entry, gap = np.roll(entry, len(low)), _standoff(laden, standing.row[one], standing.row[rival])
    slack, rival_slack = entry - intent.committed[one], rival_entry - intent.committed[rival]
    crossing = (entry < np.inf) & (rival_entry < np.inf)

    # First come, first served would let four robots lock a junction, so only one with a clear way out may go first.
    lanes_ahead = np.bincount(one[crossing & (slack > 0)], minlength=len(intent.lane))
    way_out = (lanes_ahead[high] == 1) & (intent.shift.free[high] == np.inf)
    low_due, high_due = (entry - gap < intent.wanted[one]).reshape(2, -1)
    low_slack, high_slack = slack.reshape(2, -1)
    high_first = way_out & high_due & (~low_due | (high_slack + TIE < low_slack))
    yields = crossing & (slack > 0) & ((rival_slack <= 0) | np.concatenate([high_first, ~high_first]))
    free = np.where(yields, entry - gap, np.inf)
    # Where neither can keep out of the other's lane, each keeps out of the other's way to a stop.
    facing = (slack <= 0) & (rival_slack <= 0)
    claims = np.maximum(intent.committed, np.minimum(intent.wanted, intent.shift.free))
    distance = distance_to(one[facing], rival[facing], claims)
    free[facing] = np.where(distance > 0, distance - gap[facing], np.inf)
    limited = free < np.inf
    intent.shift.lower_to(one[limited], free[limited], standing.row[rival[limited]])


def _unsafe_plans(laden: Laden, planned: Bodies, standing: Bodies, pairs: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """The bodies whose plan is unsafe, and for which rows. Each follows its plan or stands, so both must be safe.

    Where two plans are unsafe only together, a body that bends is named, and otherwise the higher row.
    """
    held, _, blockers = _obstacles(laden, planned, standing, pairs)
    going = planned.moving
    going[held] = False
    low, high = _rivals(laden, planned, pairs, going)
    time = laden.first_touch(planned.take(low), planned.take(high), anew=True)
    meeting: Flags = time < np.inf
    named, rival = np.where(planned.bending[low] & ~planned.bending[high], (low, high), (high, low))[:, meeting]
    held, blockers = np.concatenate([held, named]), np.concatenate([blockers, planned.row[rival]])
    first = least_of_each(held, blockers)
    return held[first], blockers[first]


def protect(laden: Laden, plan: Plan, signals: NDArray[np.uint8]) -> None:
    """Slow or cancel the plans, and signal `HELD` for joints, from the state at the start of the step alone."""
    state, table = laden.scene.state, laden.scene.state.table
    bodies = Bodies.standing(state, np.setdiff1d(np.flatnonzero(laden.scene.kit >= 0), laden.stowed))
    bodies.bending = ((laden.bounds[:, FLEX] > 0) & laden.scene.flexing & (signals & HELD == 0))[bodies.row]
    count = len(bodies.row)
    here, there = bodies.plan_indices(plan)
    if not len(here):
        motion.bend_to_arc(state, plan)
        return
    in_plan = np.full(count, -1)
    in_plan[here] = there
    own_plan = plan.take(in_plan)
    for values in (own_plan.shift, own_plan.velocity, own_plan.turn):
        values[in_plan < 0] = 0
    standing = replace(bodies, bending=np.zeros(count, dtype=bool))

    intent, boxes = _look_ahead(laden, bodies, own_plan)
    pairs = overlapping(laden.scene, boxes, (intent.lane > 0) | (intent.look_turn != 0) | bodies.bending)
    _brake_for_obstacles(laden, standing, intent, pairs)
    _give_way(laden, standing, intent, pairs)
    for restrain, wanted, limit in (
        (motion.restrain_turn, intent.wanted_turn, intent.turn),
        (motion.restrain_shift, intent.wanted, intent.shift),
    ):
        slowed = wanted > limit.free
        restrain(state, plan, in_plan[slowed], limit.free[slowed])
        table.blocker[bodies.row[slowed]] = limit.blocker[slowed]
    motion.bend_to_arc(state, plan)

    planned = bodies.take(np.arange(count))
    planned.follow(plan)
    if bodies.bending.any():
        # Joints give way first, so that a robot whose arm is held can still drive.
        held, blockers = _unsafe_plans(laden, planned, standing, pairs)
        held, blockers = held[bodies.bending[held]], blockers[bodies.bending[held]]
        table.blocker[bodies.row[held]], signals[bodies.row[held]] = blockers, HELD
        planned.bending[held] = False
    held, blockers = _unsafe_plans(laden, planned, standing, pairs)
    rows, slack = bodies.row[held], state.settings.timestep * (1 + 1e-9)
    speeds = np.column_stack([norm(table.velocity[rows]), np.abs(table.yaw_rate[rows])])
    hard = (speeds > table.limits[rows, 1::2] * slack).any(axis=1)
    table.blocker[rows], signals[rows] = blockers, HELD | HARD_STOP * hard
    for values in (plan.shift, plan.velocity, plan.turn, plan.yaw_rate):
        values[in_plan[held]] = 0
