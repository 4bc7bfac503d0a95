"""The drives: what each robot would do in this step, and doing it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._state.state import State
from ..._state.table import DIFFERENTIAL, FOLLOW_PATH, FOLLOW_TWIST, IDLE, SLOTCAR, Flags, Ints
from ...geometry import Floats, quat_from_rotvec, quat_multiply
from ..constants import ALIGNED, ARRIVED, CREEP, GAVE_UP, HALTED, REACHED, SLOTCAR_REACHED
from .arrays import Batch, dot, norm, turned, unit
from .roles import drained
from .trapezoid import braking_distance, braking_for, progress
from .zones import intruders


@dataclass
class Plan(Batch):
    row: Ints
    shift: Floats
    velocity: Floats
    """At the end of the step, as is `yaw_rate`."""
    turn: Floats
    yaw_rate: Floats
    leg: Floats
    """How far the robot means to drive before it next stops; `angle` is the same for turning."""
    angle: Floats


def wrap(angle: Floats) -> Floats:
    # The bias makes an exact half turn go anticlockwise, whatever the rounding.
    wrapped: Floats = angle - 2 * np.pi * np.ceil((angle - np.pi - ALIGNED) / (2 * np.pi))
    return wrapped


def _to_waypoint(state: State, rows: Ints) -> Floats:
    """Zero for a robot that has none."""
    offset = np.zeros((len(rows), 3))
    has = np.flatnonzero(state.waypoints.count[rows] > 0)
    waypoints = state.waypoints.data.take(state.waypoints.start[rows[has]], axis=0)
    offset[has] = waypoints - state.table.position.take(rows[has], axis=0)
    offset[state.table.grounded[rows], 2] = 0
    return offset


def _reached(state: State, rows: Ints) -> Floats:
    return np.where(state.table.role[rows] == SLOTCAR, SLOTCAR_REACHED, REACHED)


def _accel_for(state: State, rows: Ints, speed: Floats, left: Floats) -> Floats:
    """A slotcar brakes harder than it accelerates, but only by as much as a stop within `left` needs."""
    nominal: Floats = state.table.limits[rows, 1]
    slotcar = state.table.role[rows] == SLOTCAR
    if not slotcar.any():
        return nominal
    return braking_for(speed, left, nominal, np.where(slotcar, state.table.slotcar[rows, 2], nominal))


def _drive_slotcars(state: State, rows: Ints, speed: Floats, top: Floats, leg: Floats) -> tuple[Floats, Floats]:
    """As `progress`. A slotcar is held up by its stop zone, a pause, a door or a shaft."""
    table, intruder = state.table, intruders(state, rows)
    left = leg - table.short_of[rows]
    left[(intruder >= 0) | ((left < REACHED) & (table.short_of[rows] > 0))] = 0
    accel = _accel_for(state, rows, speed, left)
    speed, stride = progress(speed, top, left, accel, state.settings.timestep)
    held = (left < leg) & (stride + braking_distance(speed, accel) >= left - REACHED)
    table.blocker[rows[held]] = np.where(intruder >= 0, intruder, table.short_for[rows])[held]
    return speed, stride


def _set_off(state: State, rows: Ints, offset: Floats, has_path: Flags) -> tuple[Floats, Floats]:
    """For robots at rest: how far each can start to drive now, and how far it has to turn."""
    table, distance = state.table, norm(offset)
    away = distance > _reached(state, rows)
    yaw, gear, differential = table.yaw[rows], table.gear[rows], table.drive[rows] == DIFFERENTIAL
    forwards = wrap(np.arctan2(offset[:, 1], offset[:, 0]) - yaw)
    backwards = (gear < 0) | ((gear == 0) & (np.abs(forwards) > np.pi / 2 + ALIGNED))
    turn = np.where(backwards, wrap(forwards + np.pi), forwards) * (differential & away)
    ready = away & (~differential | ((np.abs(turn) <= ALIGNED) & (table.yaw_rate[rows] == 0)))
    at_the_end = has_path & (state.waypoints.count[rows] == 0) & table.use_final_yaw[rows]
    return distance * ready, np.where(at_the_end, wrap(table.final_yaw[rows] - yaw), turn)


def _follow_path(state: State, rows: Ints, has_path: Flags) -> Plan:
    """With no path, or one that it is not on course for, a robot brakes."""
    table, dt = state.table, state.settings.timestep
    _, accel, top_rate, angular_accel = table.limits.take(rows, axis=0).T
    velocity, rate, offset = table.velocity.take(rows, axis=0), table.yaw_rate[rows], _to_waypoint(state, rows)
    offset[~has_path] = 0
    speed, direction = norm(velocity), unit(velocity)

    along = dot(offset, direction)
    aside = offset - direction * along[:, None]
    on_course = (along > 0) & (dot(aside, aside) <= 0.8 * REACHED**2)
    if (differential := table.drive[rows] == DIFFERENTIAL).any():
        ahead = direction[:, 0] * np.cos(table.yaw[rows]) + direction[:, 1] * np.sin(table.yaw[rows])
        on_course &= ~differential | ((rate == 0) & (table.gear[rows] * ahead >= 0))
    leg, turn = np.where(on_course, along, 0.0), np.zeros(len(rows))
    if len(resting := np.flatnonzero(speed == 0)):
        leg[resting], turn[resting] = _set_off(state, rows[resting], offset[resting], has_path[resting])
        direction[resting] = unit(offset[resting])

    before, top = speed, np.where(leg > 0, table.speed_cap[rows], speed)
    speed, stride = progress(before, top, leg, accel, dt)
    if len(cars := np.flatnonzero(table.role[rows] == SLOTCAR)):
        speed[cars], stride[cars] = _drive_slotcars(state, rows[cars], before[cars], top[cars], leg[cars])
    swing, new_rate, angle = np.zeros((3, len(rows)))
    if rate.any() or turn.any():
        sign = np.sign(np.where(rate != 0, rate, turn * (np.abs(turn) > ALIGNED)))
        angle = np.maximum(sign * turn, 0)
        new_rate, swing = sign * np.array(progress(np.abs(rate), top_rate, angle, angular_accel, dt))
    return Plan(rows, direction * stride[:, None], direction * speed[:, None], swing, new_rate, leg, angle)


def _follow_twist(state: State, plan: Plan, which: Flags) -> None:
    table, dt, rows = state.table, state.settings.timestep, plan.row[which]
    top, accel, top_rate, angular_accel = table.limits[rows].T
    linear, rate, velocity = table.twist[rows, :3], table.yaw_rate[rows], table.velocity[rows]
    wanted_rate = np.clip(table.twist[rows, 3], -top_rate, top_rate)
    plan.yaw_rate[which] = np.clip(wanted_rate, rate - angular_accel * dt, rate + angular_accel * dt)
    # A change of speed may take less than the whole step.
    gained = plan.yaw_rate[which] - rate
    plan.turn[which] = plan.yaw_rate[which] * dt - gained * np.abs(gained) / (2 * angular_accel)

    heading = table.yaw[rows] + plan.turn[which] * (table.drive[rows] != DIFFERENTIAL)
    wanted = turned(linear, heading) * (top / np.maximum(norm(linear), top))[:, None]
    reachable = norm(wanted - velocity) <= accel * dt * (1 + 1e-9)
    limited = velocity + unit(wanted - velocity) * (accel * dt)[:, None]
    plan.velocity[which] = np.where(reachable[:, None], wanted, limited)
    change = plan.velocity[which] - velocity
    plan.shift[which] = plan.velocity[which] * dt - change * (norm(change) / (2 * accel))[:, None]
    plan.leg[which] = plan.angle[which] = np.inf


def plan_step(state: State, rows: Ints) -> Plan:
    """The step that each robot's path or velocity command asks for, within its limits."""
    table = state.table
    table.control[rows[(table.control[rows] == FOLLOW_TWIST) & (state.tick >= table.twist_deadline[rows])]] = IDLE
    control, disabled = table.control[rows], table.stalled[rows] | drained(table, rows)
    if (held := (control != IDLE) & (disabled | (table.carrier[rows] >= 0))).any():
        table.blocker[rows[held]] = np.where(disabled, rows, table.carrier[rows])[held]
        control[held] = IDLE
    plan = _follow_path(state, rows, control == FOLLOW_PATH)
    if (commanded := control == FOLLOW_TWIST).any():
        _follow_twist(state, plan, commanded)
    return plan


def restrain_shift(state: State, plan: Plan, which: Ints, free: Floats) -> None:
    """Slow some of the plans so that each robot can stop within `free` metres, or else brakes as hard as it may."""
    rows, shift = plan.row[which], plan.shift[which]
    velocity = state.table.velocity[rows]
    direction = unit(np.where((norm(velocity) > 0)[:, None], velocity, shift))
    left = np.where(dot(direction, shift) > 0, free, 0.0)
    accel = _accel_for(state, rows, norm(velocity), left)
    speed, stride = progress(norm(velocity), norm(plan.velocity[which]), left, accel, state.settings.timestep)
    # A slotcar may be braking harder already, for something nearer.
    slower = (state.table.role[rows] != SLOTCAR) | (stride <= norm(shift))
    plan.shift[which[slower]] = (direction * stride[:, None])[slower]
    plan.velocity[which[slower]] = (direction * speed[:, None])[slower]


def restrain_turn(state: State, plan: Plan, which: Ints, free: Floats) -> None:
    """The same for turning, within `free` radians."""
    rows, turn = plan.row[which], plan.turn[which]
    rate, accel = state.table.yaw_rate[rows], state.table.limits[rows, 3]
    sign = np.sign(np.where(rate != 0, rate, turn))
    left = np.where(sign * turn > 0, free, 0.0)
    speed, swing = progress(np.abs(rate), np.abs(plan.yaw_rate[which]), left, accel, state.settings.timestep)
    plan.turn[which], plan.yaw_rate[which] = sign * swing, sign * speed


def bend_to_arc(state: State, plan: Plan) -> None:
    """A differential robot that drives while it turns is on an arc. Until this call its plan is a straight line."""
    arcs = np.flatnonzero((plan.turn != 0) & (state.table.drive[plan.row] == DIFFERENTIAL))
    if len(arcs):
        half = plan.turn[arcs] / 2
        plan.shift[arcs] = turned(plan.shift[arcs], half) * (np.sin(half) / half)[:, None]
        plan.velocity[arcs] = turned(plan.velocity[arcs], plan.turn[arcs])


def displace(state: State, plan: Plan) -> None:
    """Write the new poses alone."""
    table, rows = state.table, plan.row
    table.position[rows] += plan.shift
    if (turning := plan.turn != 0).any():
        turned_rows, turn = rows[turning], plan.turn[turning]
        table.yaw[turned_rows] = wrap(table.yaw[turned_rows] + turn)
        yawing = quat_from_rotvec(np.outer(turn, (0.0, 0.0, 1.0)))
        table.orientation[turned_rows] = unit(quat_multiply(yawing, table.orientation[turned_rows]))


def apply_step(state: State, plan: Plan, signals: NDArray[np.uint8]) -> None:
    """Write the new poses and velocities, pass waypoints, and signal arrival or giving up."""
    table, rows = state.table, plan.row
    displace(state, plan)
    speed, on_path = norm(plan.velocity), table.control[rows] == FOLLOW_PATH
    halted = rows[(table.role[rows] == SLOTCAR) & (speed == 0)]
    signals[halted[table.velocity[halted].any(axis=1)]] |= HALTED
    table.odometer[rows] += norm(plan.shift)
    table.velocity[rows], table.yaw_rate[rows] = plan.velocity, plan.yaw_rate

    stuck = (table.blocker[rows] >= 0) & (speed <= CREEP) & (np.abs(plan.yaw_rate) <= CREEP)
    table.blocked_ticks[rows] = (table.blocked_ticks[rows] + 1) * stuck
    hopeless = (table.blocked_ticks[rows] >= table.patience[rows]) | drained(table, rows)
    signals[rows[on_path & stuck & hopeless]] |= GAVE_UP
    if len(resting := rows[on_path & (speed == 0)]):
        _pass_waypoints(state, resting[state.waypoints.count[resting] > 0])
        facing = ~table.use_final_yaw[resting] | (
            np.abs(wrap(table.final_yaw[resting] - table.yaw[resting])) <= ALIGNED
        )
        signals[resting[(state.waypoints.count[resting] == 0) & (table.yaw_rate[resting] == 0) & facing]] |= ARRIVED


def _pass_waypoints(state: State, rows: Ints) -> None:
    offset = _to_waypoint(state, rows)
    distance = norm(offset)
    # What is left is rounding, and users compare positions with their goals.
    state.table.position[rows] += offset * (distance < 1e-9)[:, None]
    passed = distance <= _reached(state, rows)
    state.waypoints.start[rows] += passed
    state.waypoints.count[rows] -= passed
