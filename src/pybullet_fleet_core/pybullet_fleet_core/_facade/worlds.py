"""The `Worlds` class: a simulation's dynamic bodies as a pure function, for JAX to map over many worlds."""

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
    """One world, as JAX arrays in the world's axes. Rows are in the order of `Worlds.bodies` or `Worlds.joints`.

    Attributes:
        orientations: Unit quaternions (x, y, z, w).
        forces: The sum of the normal forces on each body and its cargo, as the mean over the last step.
        overflowed: Whether a step has had more points of contact than room for them. What follows that is wrong.
    """

    positions: Any
    orientations: Any
    velocities: Any
    angular_velocities: Any
    joint_positions: Any
    joint_speeds: Any
    forces: Any
    overflowed: Any


class Worlds:
    """The dynamic bodies of a simulation with ``physics="mjx"`` as they are now, among all else, which stands still.

    It does not change the simulation, nor follow it. Its precision is JAX's own.

    Args:
        contacts: For how many points of contact a world has room. By default 8, and 4 for each body.

    Attributes:
        bodies: The names of the dynamic objects, but for cargo, which stays fixed to its holder.
        robots: Of those that take velocities.
        joints: The object and the name of each movable joint.
        servos: Those of them that take targets: all but wheels and mimics.
    """

    def __init__(self, sim: Simulation, contacts: int | None = None) -> None:
        if not isinstance(sim, Simulation):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        sim._engine.require_live("has no dynamics")
        state, physics = sim._engine.state, sim._engine.state.physics
        if physics.engine != "mjx":
            raise UnsupportedError("Worlds needs a simulation with physics='mjx'.")
        rows, places = free_rows(state), None if contacts is None else checks.whole("contacts", contacts, 1, 10_000)
        own = batch_of(state, rows, {})
        if not len(own.joints) and all(spec.is_fixed for spec in specs_of(own.bodies, state.models)[0]):
            raise UnsupportedError("Worlds needs a simulation with a dynamic object that can move.")
        own.bodies["powered"] = True
        own.bodies["steering"][own.bodies["steering"] != PASSIVE] = KEEP_SPEED
        others = Surroundings(state, Envelopes(state), Before.of(state), rows).everything()
        batch = joined(*((each, np.arange(len(each.bodies))) for each in (own, others)))
        setup = Setup(state.settings.timestep, physics.profile, physics.method, 0.0, physics.ground)
        import_mjx()
        from .._backends.mjx.worlds import Commanded

        self._scene = scene = Commanded(setup, batch, state.models, places)
        self.bodies = tuple(state.names[spec.row] for spec in scene.trees)
        self.robots = tuple(self.bodies[index] for index in scene.robots)
        self.joints = tuple((state.names[row], joint.name) for row, joint in scene.joints)
        self.servos = tuple(self.joints[index] for index in scene.servos)

    def initial_state(self, count: int | None = None) -> WorldState:
        """As the simulation was. With a `count`, each array has a first axis of so many worlds."""
        import jax.numpy as jnp

        start, shape = self._scene.start, () if count is None else (checks.whole("count", count, 1, 10**7),)
        one = _state(start, jnp.zeros_like(start.velocity[:, :3]), jnp.zeros((), bool))
        return WorldState(*(jnp.broadcast_to(each, (*shape, *each.shape)) for each in one))

    def step(self, state: WorldState, velocities: Any = None, joint_targets: Any = None) -> WorldState:
        """One world, one timestep later. It is pure, so it goes under ``jax.vmap``, ``jax.jit`` and ``jax.lax.scan``.

        Args:
            velocities: For each of `robots`, its speed ahead, to the left and about the vertical. They are held to
                its top speeds, and reached as fast as its motors can. None brakes.
            joint_targets: For each of `servos`, a position to go to at its velocity limit. None holds them.
        """
        import jax.numpy as jnp

        if not isinstance(state, WorldState):
            raise InvalidValueError(f"state must be a WorldState, got {checks.brief(state)}.")
        scene, like = self._scene, self.initial_state()
        state = WorldState(*map(_shaped, (f"state.{name}" for name in like._fields), state, like))
        still, held = jnp.zeros((len(self.robots), 3), like.positions.dtype), state.joint_positions[scene.servos]
        velocities = still if velocities is None else _shaped("velocities", velocities, still)
        targets = held if joint_targets is None else _shaped("joint_targets", joint_targets, held)
        bodies = type(scene.start)(jnp.hstack(state[:2]), jnp.hstack(state[2:4]), *state[4:6])
        end, forces, overflowed = scene.step(bodies, velocities, targets)
        return _state(end, forces, state.overflowed | overflowed)


def _state(bodies: Any, forces: Any, overflowed: Any) -> WorldState:
    pose, velocity, angles, speeds = bodies
    return WorldState(pose[:, :3], pose[:, 3:], velocity[:, :3], velocity[:, 3:], angles, speeds, forces, overflowed)


def _shaped(name: str, values: Any, like: Any) -> Any:
    import jax.numpy as jnp

    try:
        array = jnp.asarray(values, like.dtype)
    except (TypeError, ValueError):
        raise InvalidValueError(f"{name} must be an array of numbers, got {checks.brief(values)}.") from None
    if array.shape != like.shape:
        hint = " For many worlds, use jax.vmap(worlds.step)." if array.shape[1:] == like.shape else ""
        raise InvalidValueError(f"{name} must have the shape {like.shape}, got {array.shape}.{hint}")
    return array
