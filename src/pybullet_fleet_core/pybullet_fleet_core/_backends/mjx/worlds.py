"""A whole scene as one program, whose motors take commands in place of guides."""

from __future__ import annotations

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np

from ..._models.description import Model
from ..._state.table import OMNI
from ..constants import joint_speed
from ..dynamics.batch import PASSIVE, Batch
from ..dynamics.setup import Setup
from ..dynamics.specs import specs_of
from .engine import places_for
from .inputs import Array, Bodies, Cast
from .layout import Layout
from .motors import yaw_of
from .program import program_for
from .props import ground_of, props_of


class Commanded:
    """The shapes that are not dynamic stand still. Nothing is padded, since nothing comes or goes.

    Attributes:
        robots: The trees that drive.
        joints: The row and the description of each joint.
        servos: Those of them that take a target.
    """

    def __init__(self, setup: Setup, batch: Batch, models: Mapping[int, Model], places: int | None) -> None:
        self.trees = trees = specs_of(batch.bodies, models)[0]
        props = [ground_of(setup), *props_of(setup, batch, models, None)]
        # Not from the cache, whose arrays JAX may know at another precision.
        layout = Layout(trees, [prop.form for prop in props], places or places_for(len(trees)))
        cast = Cast(layout, trees, props, batch)
        self._program, self._inputs, self._places = program_for(layout, setup), cast.inputs(setup), layout.contacts
        self.start: Bodies = jax.tree.map(jnp.asarray, cast.bodies())
        own = cast.records[cast.heads]
        self.robots = np.flatnonzero(own["steering"] != PASSIVE)
        self._limits, self._omni = own["limits"][self.robots], own["drive"][self.robots] == OMNI
        self.joints = [(spec.row, joint) for spec in cast.members for joint in spec.model.movable_joints]
        self.servos = np.flatnonzero(self._inputs.motors.servo * [not joint.mimic for _, joint in self.joints])
        numbers = {(row, joint.name): number for number, (row, joint) in enumerate(self.joints)}
        ties = [(row, *(joint.mimic or (joint.name, 1.0, 0.0))) for row, joint in self.joints]
        self._leaders = np.array([numbers[tie[:2]] for tie in ties], dtype=np.int32)
        self._ratio, self._offset = np.reshape([tie[2:] for tie in ties], (-1, 2)).T
        spans = [(joint.lower, joint.upper, joint_speed(joint.velocity)) for _, joint in self.joints]
        self._lower, self._upper, self._speed = np.reshape(spans, (-1, 3)).T
        self._tree_of = np.array([*(each.tree for each in layout.colliders), *[-1] * len(props)])[
            layout.geoms.argsort()
        ]

    def step(self, bodies: Bodies, velocities: Array, targets: Array) -> tuple[Bodies, Array, Array]:
        """How the bodies end the step, the mean contact force on each, and whether a contact was left out."""
        inputs = jax.tree.map(jnp.asarray, self._inputs)
        now, stride = bodies.joint_positions, self._speed * inputs.timestep
        goal = jnp.clip(
            jnp.clip(now.at[self.servos].set(targets), self._lower, self._upper), now - stride, now + stride
        )
        inputs = inputs._replace(
            drives=inputs.drives._replace(
                guide=jnp.zeros_like(inputs.drives.guide).at[self.robots].set(self._guides(bodies, velocities))
            ),
            motors=inputs.motors._replace(start=now, goal=goal[self._leaders] * self._ratio + self._offset),
        )
        end, touches = self._program.advance(inputs, bodies)
        pressed = jnp.asarray(self._tree_of)[touches.geoms][..., None] == np.arange(len(self.trees))
        pushes = (pressed[:, :, 1] * 1.0 - pressed[:, :, 0]) * touches.force[..., None]
        forces = (pushes[..., None] * touches.normal[:, :, None]).sum(axis=1).mean(axis=0)
        end = end._replace(joint_positions=jnp.clip(end.joint_positions, self._lower, self._upper))
        return end, forces, touches.wanted.max() > self._places

    def _guides(self, bodies: Bodies, velocities: Array) -> Array:
        (top, _, top_rate, _), (ahead, left, _, turn) = self._limits.T, velocities.T
        left, turn = left * self._omni, jnp.clip(turn, -top_rate, top_rate)
        share = top / jnp.maximum(jnp.hypot(ahead, left), top)
        yaw = yaw_of(bodies.pose)[self.robots] + turn * self._inputs.timestep * jnp.arange(2)[:, None]
        cos, sin, zero = jnp.cos(yaw) * share, jnp.sin(yaw) * share, jnp.zeros_like(yaw)
        return jnp.stack([zero, zero, yaw, ahead * cos - left * sin, ahead * sin + left * cos, zero + turn]).T
