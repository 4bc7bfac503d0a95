"""The compiled stages of the backend's step. Each is compiled once in a process for each size of its arrays."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from ..constants import HELD
from ..scene import FLEX
from . import motion
from .collider import Geometry, find_contacts
from .motion import Drive, Motion, Plan, Situation, Status
from .pieces import Body, Limbs
from .vectors import Array, each


class Sweep(NamedTuple):
    """The motion that has just been applied, for each row."""

    position: Array
    """Before it, as is `orientation`."""
    orientation: Array
    shift: Array
    turn: Array
    signals: Array
    carried: Array
    """For cargo that its carrier moves, the shift, turn, pivot, slide and spin side by side. Otherwise zeros."""


def _plan(now: Motion, control: Array, drive: Drive, situation: Situation, tick: int, dt: float) -> tuple[Plan, Status]:
    planner = jax.vmap(motion.plan_step, (0, 0, 0, 0, 0, None, None))
    planned: tuple[Plan, Status] = planner(jnp.arange(len(control)), now, control, drive, situation, tick, dt)
    return planned


def _collide(geometry: Geometry, sweep: Sweep, awake: Array, room: int) -> tuple[Array, Array, Array]:
    """The `pair_keys` of what touched, with repeats and among -1s; which rows moved; and the room that was needed."""
    kits, carried = geometry.kits, (sweep.carried != 0).any(axis=1, keepdims=True)
    shift, turn, pivot, slide, spin = jnp.split(sweep.carried, (3, 4, 7, 10), axis=1)
    shift, turn = jnp.where(carried, shift, sweep.shift), jnp.where(carried[:, 0], turn[:, 0], sweep.turn)
    bending = (kits.bounds[kits.kit, FLEX] > 0) & (sweep.signals & HELD == 0)
    limbs = Limbs(bending, jnp.where(carried, pivot, sweep.position), slide, spin)
    moving = ((shift != 0).any(axis=1) | (turn != 0) | bending | carried[:, 0]) & (kits.kit >= 0)
    bodies = each(lambda array: array[None], Body(sweep.position, sweep.orientation, shift, turn, limbs))
    found = find_contacts(geometry, bodies, awake | moving, room)
    keys = jnp.minimum(found.first, found.second) << 32 | jnp.maximum(found.first, found.second)
    return jnp.where(found.hit, keys, -1), moving, found.needed[0]


plan_step = jax.jit(_plan)
bend_to_arc = jax.jit(jax.vmap(motion.bend_to_arc))
apply_step = jax.jit(jax.vmap(motion.apply_step))
collide = jax.jit(_collide, static_argnames="room")
