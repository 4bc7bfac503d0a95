"""The drives, by the rules of `reference.motion`. Each function is for one robot, and `jax.vmap` makes it a fleet's."""

from typing import NamedTuple

import jax.numpy as jnp

from ..._state.table import DIFFERENTIAL, FOLLOW_PATH, FOLLOW_TWIST, IDLE, SLOTCAR
from ..constants import ALIGNED, ARRIVED, CREEP, GAVE_UP, HALTED, HELD, REACHED, SLOTCAR_REACHED
from .vectors import Array, choose, dot, norm, turned, unit, wrap, yawed


class Motion(NamedTuple):
    """The columns of the table that a step writes."""

    position: Array
    orientation: Array
    yaw: Array
    velocity: Array
    yaw_rate: Array
    odometer: Array
    blocked_ticks: Array


class Drive(NamedTuple):
    """The columns that it only reads."""

    drive: Array
    grounded: Array
    limits: Array
    twist: Array
    twist_deadline: Array
    speed_cap: Array
    gear: Array
    use_final_yaw: Array
    final_yaw: Array
    patience: Array
    role: Array
    carrier: Array
    stalled: Array
    slotcar: Array
    short_of: Array
    short_for: Array


class Situation(NamedTuple):
    """What the host works out for it."""

    waypoint: Array
    waypoints_left: Array
    drained: Array
    flexing: Array
    intruder: Array
    """The row of what is in a slotcar's stop zone, or -1."""


class Plan(NamedTuple):
    """As `reference.motion.Plan`."""

    shift: Array
    velocity: Array
    turn: Array
    yaw_rate: Array
    leg: Array
    angle: Array


class Status(NamedTuple):
    control: Array
    blocker: Array
    signals: Array
    busy: Array
    """Whether the row takes part in this step."""


def _braking_distance(speed: Array, accel: Array) -> Array:
    return speed * speed / (2 * accel)


def _progress(speed: Array, top: Array, left: Array, accel: Array, dt: Array) -> tuple[Array, Array]:
    """End speed and distance of the fastest step, up to `top`, after which a stop within `left` is still possible."""
    change, slack = accel * dt, jnp.maximum(left - speed * dt / 2, 0)
    stoppable = jnp.sqrt(change * change / 4 + 2 * accel * slack) - change / 2
    after = jnp.maximum(jnp.minimum(jnp.minimum(stoppable, top), speed + change), speed - change)
    last = jnp.minimum(jnp.maximum(left, _braking_distance(speed, accel)), speed * dt / 2)
    return choose(after > change * 1e-9, (after, (speed + after) / 2 * dt), (0.0, last))


def _to_waypoint(position: Array, drive: Drive, situation: Situation) -> Array:
    counts = (situation.waypoints_left > 0) & ~(drive.grounded & (jnp.arange(3) == 2))
    return jnp.where(counts, situation.waypoint - position, 0.0)


def _reached(drive: Drive) -> Array:
    return jnp.where(drive.role == SLOTCAR, SLOTCAR_REACHED, REACHED)


def _set_off(now: Motion, drive: Drive, offset: Array, at_the_end: Array) -> tuple[Array, Array]:
    """For a robot at rest: how far it can start to drive now, and how far it has to turn."""
    distance, differential = norm(offset), drive.drive == DIFFERENTIAL
    away, forwards = distance > _reached(drive), wrap(jnp.arctan2(offset[1], offset[0]) - now.yaw)
    backwards = (drive.gear < 0) | ((drive.gear == 0) & (jnp.abs(forwards) > jnp.pi / 2 + ALIGNED))
    turn = jnp.where(differential & away, jnp.where(backwards, wrap(forwards + jnp.pi), forwards), 0.0)
    ready = away & (~differential | ((jnp.abs(turn) <= ALIGNED) & (now.yaw_rate == 0)))
    return distance * ready, jnp.where(at_the_end & drive.use_final_yaw, wrap(drive.final_yaw - now.yaw), turn)


def _follow_path(now: Motion, drive: Drive, situation: Situation, has_path: Array, dt: Array) -> tuple[Plan, Array]:
    """With no path, or one that it is not on course for, a robot brakes. The flag is for a slotcar that is held up."""
    _, accel, top_rate, angular_accel = drive.limits
    offset, rate = jnp.where(has_path, _to_waypoint(now.position, drive, situation), 0.0), now.yaw_rate
    before, direction = norm(now.velocity), unit(now.velocity)
    along = dot(offset, direction)
    aside, ahead = offset - direction * along, direction[0] * jnp.cos(now.yaw) + direction[1] * jnp.sin(now.yaw)
    on_course = (along > 0) & (dot(aside, aside) <= 0.8 * REACHED**2)
    on_course &= (drive.drive != DIFFERENTIAL) | ((rate == 0) & (drive.gear * ahead >= 0))
    starting = *_set_off(now, drive, offset, has_path & (situation.waypoints_left == 0)), unit(offset)
    leg, turn, direction = choose(before == 0, starting, (jnp.where(on_course, along, 0.0), 0.0, direction))

    # A slotcar stops short of a door or a shaft, and brakes as much harder than it accelerates as that needs.
    slotcar, left = drive.role == SLOTCAR, leg - drive.short_of
    left = jnp.where((situation.intruder >= 0) | ((left < REACHED) & (drive.short_of > 0)), 0.0, left)
    harder = jnp.minimum(jnp.maximum(before * before / jnp.maximum(2 * left, 1e-200), accel), drive.slotcar[2])
    left, accel = choose(slotcar, (left, harder), (leg, accel))
    speed, stride = _progress(before, jnp.where(leg > 0, drive.speed_cap, before), left, accel, dt)
    held = (left < leg) & (stride + _braking_distance(speed, accel) >= left - REACHED)

    sign = jnp.sign(jnp.where(rate != 0, rate, turn * (jnp.abs(turn) > ALIGNED)))
    angle = jnp.maximum(sign * turn, 0)
    new_rate, swing = _progress(jnp.abs(rate), top_rate, angle, angular_accel, dt)
    return Plan(direction * stride, direction * speed, sign * swing, sign * new_rate, leg, angle), held


def follow_twist(yaw: Array, velocity: Array, rate: Array, twist: Array, kind: Array, limits: Array, dt: Array) -> Plan:
    """The step that a velocity command asks of a drive of that `kind`, within its `limits`."""
    top, accel, top_rate, angular_accel = limits
    new_rate = jnp.clip(jnp.clip(twist[3], -top_rate, top_rate), rate - angular_accel * dt, rate + angular_accel * dt)
    # A change of speed may take less than the whole step.
    turn = new_rate * dt - (new_rate - rate) * jnp.abs(new_rate - rate) / (2 * angular_accel)
    wanted = turned(twist[:3], yaw + turn * (kind != DIFFERENTIAL)) * (top / jnp.maximum(norm(twist[:3]), top))
    reachable = norm(wanted - velocity) <= accel * dt * (1 + 1e-9)
    after = jnp.where(reachable, wanted, velocity + unit(wanted - velocity) * (accel * dt))
    shift = after * dt - (after - velocity) * (norm(after - velocity) / (2 * accel))
    return Plan(shift, after, turn, new_rate, jnp.inf, jnp.inf)


def plan_step(
    row: Array, now: Motion, control: Array, drive: Drive, situation: Situation, tick: Array, dt: Array
) -> tuple[Plan, Status]:
    """The step that a robot's path or velocity command asks for."""
    busy = (control != IDLE) | (norm(now.velocity) > 0) | (now.yaw_rate != 0) | (now.blocked_ticks > 0)
    busy |= situation.flexing
    control = jnp.where((control == FOLLOW_TWIST) & (tick >= drive.twist_deadline), IDLE, control)
    limp, disabled = situation.flexing & situation.drained, drive.stalled | situation.drained
    unable = (control != IDLE) & (disabled | (drive.carrier >= 0))
    on_path, held = _follow_path(now, drive, situation, (control == FOLLOW_PATH) & ~unable, dt)
    commanded = follow_twist(now.yaw, now.velocity, now.yaw_rate, drive.twist, drive.drive, drive.limits, dt)
    plan = choose((control == FOLLOW_TWIST) & ~unable, commanded, on_path)
    blocker = jnp.where(unable, jnp.where(disabled, row, drive.carrier), jnp.where(limp, row, -1))
    blocker = jnp.where(held & busy, jnp.where(situation.intruder >= 0, situation.intruder, drive.short_for), blocker)
    return plan, Status(control, blocker.astype(jnp.int32), (limp * HELD).astype(jnp.uint8), busy)


def on_arc(plan: Plan) -> Plan:
    half = plan.turn / 2
    shift, velocity = turned(plan.shift, half) * jnp.sinc(half / jnp.pi), turned(plan.velocity, plan.turn)
    return plan._replace(shift=shift, velocity=velocity)


def bend_to_arc(plan: Plan, kind: Array) -> Plan:
    """A differential robot that drives while it turns is on an arc. Until this call its plan is a straight line."""
    arc = on_arc(plan)
    bent = (plan.turn != 0) & (kind == DIFFERENTIAL)
    shift, velocity = choose(bent, (arc.shift, arc.velocity), (plan.shift, plan.velocity))
    return plan._replace(shift=shift, velocity=velocity)


def apply_step(
    now: Motion, drive: Drive, situation: Situation, plan: Plan, status: Status
) -> tuple[Motion, Array, Array]:
    """The robot after the step, its signals, and whether it has passed its waypoint."""
    turning = wrap(now.yaw + plan.turn), yawed(now.orientation, plan.turn)
    yaw, orientation = choose(plan.turn != 0, turning, (now.yaw, now.orientation))
    position, speed, on_path = now.position + plan.shift, norm(plan.velocity), status.control == FOLLOW_PATH
    halted = (drive.role == SLOTCAR) & (speed == 0) & (now.velocity != 0).any()
    stuck = (status.blocker >= 0) & (speed <= CREEP) & (jnp.abs(plan.yaw_rate) <= CREEP)
    blocked_ticks = (now.blocked_ticks + 1) * stuck
    gave_up = on_path & stuck & ((blocked_ticks >= drive.patience) | situation.drained)

    resting, offset = on_path & (speed == 0), _to_waypoint(position, drive, situation)
    passed = resting & (situation.waypoints_left > 0) & (norm(offset) <= _reached(drive))
    # What is left is rounding, and users compare positions with their goals.
    position = jnp.where(passed & (norm(offset) < 1e-9) & (offset != 0), situation.waypoint, position)
    facing = ~drive.use_final_yaw | (jnp.abs(wrap(drive.final_yaw - yaw)) <= ALIGNED)
    arrived = resting & (situation.waypoints_left - passed == 0) & (plan.yaw_rate == 0) & facing
    signals = status.signals | (halted * HALTED | gave_up * GAVE_UP | arrived * ARRIVED).astype(jnp.uint8)
    odometer = now.odometer + norm(plan.shift)
    after = Motion(position, orientation, yaw, plan.velocity, plan.yaw_rate, odometer, blocked_ticks)
    return choose(status.busy, after, now), signals, passed
