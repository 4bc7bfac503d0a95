"""The `World` class: a simulation's dynamic bodies as a pure function, for JAX to map over many worlds."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._backends.dynamics.batch import KEEP_SPEED, PASSIVE
from .._backends.dynamics.envelopes import Envelopes
from .._backends.dynamics.setup import Setup
from .._backends.dynamics.shares import joined
from .._backends.dynamics.specs import specs_of
from .._backends.dynamics.surroundings import Before, Surroundings
from .._backends.mjx import import_mjx
from .._systems.physics.bodies import free_rows
from .._systems.physics.exchange import batch_of
from ..errors import InvalidValueError, UnsupportedError
from . import checks
from .simulation import Simulation


class WorldState(NamedTuple):
    """All that changes in one world, in the world's axes. Rows are in the order of `World.names` or `World.joints`."""

    position: Any
    orientation: Any
    """Unit quaternions (x, y, z, w)."""
    velocity: Any
    angular_velocity: Any
    joint_position: Any
    joint_speed: Any


class WorldContacts(NamedTuple):
    """What one step of one world found."""

    force: Any
    """For each body, the sum of the normal forces on it and its cargo, as the mean over the step."""
    overflow: Any
    """Whether there were more points of contact than room for them. If so, step again with more `contacts`."""


class World:
    """The dynamic bodies of a simulation with ``physics="mjx"`` as they are now, among all else, which stands still.

    It does not change the simulation, nor follow it. Its precision is JAX's own.

    Args:
        contacts: For how many points of contact a world has room. By default 8, and 4 for each body.

    Attributes:
        names: Of the dynamic objects, but for cargo, which stays fixed to its holder.
        robots: Those of them that take velocities.
        joints: The object and the name of each movable joint.
        servos: Those of them that take targets: all but wheels and mimics.
    """

    def __init__(self, sim: Simulation, *, contacts: int | None = None) -> None:
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        sim._engine.require_live("has no dynamics")
        state, physics = sim._engine.state, sim._engine.state.physics
        if physics.engine != "mjx":
            raise UnsupportedError("A World needs a simulation with physics='mjx'.")
        rows, places = free_rows(state), None if contacts is None else checks.whole("contacts", contacts, 1, 10_000)
        own = batch_of(state, rows, {})
        if not len(own.joints) and all(spec.is_fixed for spec in specs_of(own.bodies, state.models)[0]):
            raise UnsupportedError("A World needs a simulation with a dynamic object that can move.")
        own.bodies["powered"] = True
        own.bodies["steering"][own.bodies["steering"] != PASSIVE] = KEEP_SPEED
        others = Surroundings(state, Envelopes(state), Before.of(state), rows).everything()
        batch = joined(*((each, np.arange(len(each.bodies))) for each in (own, others)))
        setup = Setup(state.settings.timestep, physics.profile, physics.method, 0.0, physics.ground)
        import_mjx()
        from .._backends.mjx.worlds import Commanded

        self._scene = scene = Commanded(setup, batch, state.models, places)
        self.names = tuple(state.names[spec.row] for spec in scene.trees)
        self.robots = tuple(self.names[index] for index in scene.robots)
        self.joints = tuple((state.names[row], joint.name) for row, joint in scene.joints)
        self.servos = tuple(self.joints[index] for index in scene.servos)

    @property
    def start(self) -> WorldState:
        """The bodies as they were in the simulation."""
        return _state(self._scene.start)

    def step(
        self, state: WorldState, velocities: Any = None, joint_targets: Any = None
    ) -> tuple[WorldState, WorldContacts]:
        """One timestep of one world. It is pure, for `jax.jit`, `jax.vmap` and `jax.lax.scan`.

        Args:
            velocities: A row for each of `robots`: x, y and z speed in its own frame, and the yaw rate. They are held
                to its top speeds, and what its drive cannot do counts as zero. None brakes.
            joint_targets: For each of `servos`, a position to go to at its velocity limit. None holds them.
        """
        import jax.numpy as jnp

        if not isinstance(state, WorldState):
            raise InvalidValueError(f"state must be a physics.WorldState, got {checks.brief(state)}.")
        scene, like = self._scene, self.start
        state = WorldState(*map(_shaped, (f"state.{name}" for name in like._fields), state, like))
        still, held = jnp.zeros((len(self.robots), 4), like.position.dtype), state.joint_position[scene.servos]
        velocities = still if velocities is None else _shaped("velocities", velocities, still)
        targets = held if joint_targets is None else _shaped("joint_targets", joint_targets, held)
        bodies = type(scene.start)(jnp.hstack(state[:2]), jnp.hstack(state[2:4]), *state[4:])
        end, force, overflow = scene.step(bodies, velocities, targets)
        return _state(end), WorldContacts(force, overflow)


def _state(bodies: Any) -> WorldState:
    pose, velocity, angles, speeds = bodies
    return WorldState(pose[:, :3], pose[:, 3:], velocity[:, :3], velocity[:, 3:], angles, speeds)


def _shaped(name: str, values: Any, like: Any) -> Any:
    import jax.numpy as jnp

    try:
        array = jnp.asarray(values, like.dtype)
    except (TypeError, ValueError):
        raise InvalidValueError(f"{name} must be an array of numbers, got {checks.brief(values)}.") from None
    if array.shape != like.shape:
        hint = " For many worlds, use jax.vmap(world.step)." if array.shape[1:] == like.shape else ""
        raise InvalidValueError(f"{name} must have the shape {like.shape}, got {array.shape}.{hint}")
    return array
