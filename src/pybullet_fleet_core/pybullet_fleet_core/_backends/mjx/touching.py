"""A substep's contacts: which of MJX's the solver gets, and what it is to make of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from mujoco import mjx

from .inputs import Array
from .mjcf import GROUND

_GIVE = 0.002
"""By how many metres the ground gives way under a floor at its own height, so that the floor's friction counts."""
_SUNK = 1e-4
"""How deep a body rests in another. MJX has no contact between two boxes that do not overlap."""
_RECOVERY, _FASTEST = 0.2, 0.1
"""The share of an overlap that one substep removes, and the most speed that this gives, in m/s."""
_SMOOTHEST = 1e-5
_APART = 1.0


class Touches(NamedTuple):
    """One for each place in the solver. Those in use have a negative distance."""

    geoms: Array
    position: Array
    normal: Array
    """Toward the second geom."""
    distance: Array
    force: Array
    wanted: Array
    """How many places it would have taken to leave none out."""


def collide(model: Any, data: Any, friction: Array, mask: Array, ground: Array) -> tuple[Any, Array]:
    """`data` with the deepest contacts of the pairs whose masks meet, and how many there are in all."""
    # MJX's own choice would know nothing of the masks, and not tell when it has dropped some.
    found = mjx.collision(model.replace(numeric_data=np.array([-1.0])), data)._impl.contact
    masks = mask[found.geom]
    distance = jnp.where(masks[:, 0] & masks[:, 1], found.dist, _APART)
    # The ground is the first of the mocap bodies' geoms, and those come after all others.
    first_prop, own, other = model.ngeom - model.nmocap, found.geom.min(axis=1), found.geom.max(axis=1)
    level = (jnp.abs(found.frame[:, 0, 2]) > 0.999) & (jnp.abs(found.pos[:, 2] - ground) < _GIVE)
    floored = jnp.zeros(model.ngeom, bool).at[own].max((distance < 0) & level & (other > first_prop))
    distance += _GIVE * (floored[own] & (masks == GROUND).any(axis=1) & (other == first_prop))
    grip = jnp.maximum(friction[found.geom].prod(axis=1), _SMOOTHEST)
    found = found.replace(dist=distance, friction=found.friction.at[:, :2].set(grip[:, None]))
    _, deepest = jax.lax.top_k(-distance, data._impl.ncon)
    return data.tree_replace({"_impl.contact": jax.tree.map(lambda each: each[deepest], found)}), (distance < 0).sum()


def accelerations(model: Any, data: Any, props: Array) -> Array:
    """What the solver is to aim at in the contacts' rows.

    MuJoCo's own aims take a mocap body to be at rest, so that it would neither push nor carry. They also part two
    surfaces at the friction times the speed at which they slide, so that a box would hop along.
    """
    contact, substep = data._impl.contact, model.opt.timestep
    speeds = (data._impl.efc_J[-3 * data._impl.ncon :] @ data.qvel).reshape(-1, 3)
    of_geoms = jnp.pad(props, ((model.ngeom - model.nmocap, 0), (0, 0)))[contact.geom]
    surfaces = of_geoms[..., 7:10] + jnp.cross(of_geoms[..., 10:], contact.pos[:, None] - of_geoms[..., :3])
    speeds += jnp.einsum("cij,cj->ci", contact.frame, surfaces[:, 1] - surfaces[:, 0])
    parting = jnp.minimum(_RECOVERY * (-contact.dist - _SUNK) / substep, _FASTEST)
    parting -= contact.friction[:, 0] * jnp.hypot(speeds[:, 1], speeds[:, 2])
    return jnp.where(contact.dist[:, None] < 0, (-speeds).at[:, 0].add(parting) / substep, 0.0).ravel()


def touches_of(data: Any, wanted: Array) -> Touches:
    contact, forces = data._impl.contact, data._impl.efc_force
    normal_forces = forces[len(forces) - 3 * data._impl.ncon :: 3]
    return Touches(contact.geom, contact.pos, contact.frame[:, 0], contact.dist, normal_forces, wanted)
