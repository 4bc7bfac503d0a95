"""The `Physics` class, and making objects dynamic."""

from __future__ import annotations

import dataclasses
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from .._backends.dynamics.traction import traction_of
from .._backends.mjx import INSTALL
from .._backends.mjx.shapes import check_shapes
from .._backends.scene import heights_of
from .._models.callers import callers_level
from .._models.description import Model, World
from .._models.profiles import PhysicsProfile
from .._models.wheels import wheels_of
from .._state.physics import ENGINES, METHODS, PhysicsState
from .._state.state import State
from .._state.table import DIFFERENTIAL, DISABLED, FARTHEST, NO_DRIVE, STATIC
from ..errors import FleetWarning, InvalidValueError, UnknownNameError, UnsupportedError
from . import checks
from .engine import Engine
from .journal import command


@dataclass(frozen=True)
class Contact:
    """Two objects that met in the last step, of which at least one is dynamic.

    Attributes:
        second: None for the endless ground.
        position: Where, in the world frame.
        normal: A unit vector toward `first`.
        force: Along that, in newtons, as the mean over the step.
        distance: Between the two, which is negative if they overlap.
        support: Whether one only stands on the other, which is no collision.
    """

    first: str
    second: str | None
    position: tuple[float, float, float]
    normal: tuple[float, float, float]
    force: float
    distance: float
    support: bool


def checked_engine(name: str | None) -> str:
    if name is None:
        return ""
    if name not in ENGINES:
        raise UnsupportedError(f"physics={checks.brief(name)} is not available. Use None, 'pybullet' or 'mjx'.")
    if name == "mjx":
        if find_spec("jax") is None or find_spec("mujoco") is None:
            raise UnsupportedError(f"physics='mjx' needs mujoco-mjx, which is not installed: {INSTALL}.")
    elif find_spec(name) is None:
        raise UnsupportedError(f"physics={name!r} needs {name}, which is not installed: pip install {name}.")
    return name


def require_physics(state: State, what: str) -> None:
    if not state.physics.engine:
        raise UnsupportedError(f"{what} needs a physics engine. Make the simulation with physics='pybullet' or 'mjx'.")


def require_buildable(state: State, model: Model, name: str | None = None) -> None:
    """For an object that is about to be dynamic."""
    if state.physics.engine != "mjx":
        from .._backends.bullet.assembly import check_size

        return check_size(model)
    check_shapes(model, name or model.name, static=False, dynamic=True)
    # While there are dynamic bodies, all others are checked as they come.
    if not state.physics.bodies:
        modes = state.table.collision_mode
        for (number, mode), other in {(state.table.model[row], modes[row]): n for n, row in state.rows.items()}.items():
            if mode != DISABLED:
                check_shapes(state.models[number], other, static=mode == STATIC)


def require_meetable(state: State, model: Model, name: str, mode: int) -> None:
    """For an object that is about to have the collision mode `mode`, beside any dynamic bodies."""
    if state.physics.bodies and state.physics.engine == "mjx" and mode != DISABLED:
        check_shapes(model, name, static=mode == STATIC)


def _require_pybullet(physics: PhysicsState, what: str, why: str) -> None:
    if physics.engine == "mjx":
        raise UnsupportedError(f"{what} is not available with physics='mjx', {why}. Use physics='pybullet'.")


def _require_one_worker(physics: PhysicsState, profile: PhysicsProfile) -> None:
    if profile.island_threads > 1:
        what = f"island_threads={profile.island_threads}, in the physics profile {profile.name!r},"
        _require_pybullet(physics, what, "which has no worker processes")


def _checked(profile: PhysicsProfile) -> PhysicsProfile:
    x, y, z = checks.array("gravity", profile.gravity, (3,)).tolist()
    return PhysicsProfile(
        checks.label("A profile's name", profile.name),
        checks.number("step_size", profile.step_size, high=1e3),
        checks.number("real_time_factor", profile.real_time_factor, 0),
        checks.whole("solver_iterations", profile.solver_iterations, 1, 100_000),
        checks.whole("island_threads", profile.island_threads, 1, 256),
        checks.flag("thread_position_correction", profile.thread_position_correction),
        (x, y, z),
    )


def _warn(message: str) -> None:
    warnings.warn(message, FleetWarning, stacklevel=callers_level())


def warn_of_footing(model: Model, drive: int) -> None:
    """For a robot that is about to be dynamic. An omni drive is taken as meant if the model says how it drives."""
    if drive == NO_DRIVE or model.is_anchored or traction_of(model, drive).wheels:
        return
    if not wheels_of(model):
        bolts = [joint.name for joint in model.joints if joint.parent < 0 and joint.kind == "fixed"]
        if bolts and model.drive is None and model.movable_joints:
            _warn(
                f"The joint {bolts[0]!r} does not hold the robot {model.name!r} to the world, so it can fall over. "
                "Name that joint 'fleetsim_anchor' to bolt it down."
            )
        return
    if drive == DIFFERENTIAL:
        why = "they are not all on one axle under its origin"
    elif model.drive is None:
        why = "it was not spawned with drive='differential'"
    else:
        return
    _warn(f"The wheels of {model.name!r} do not drive it, since {why}. It has mass, but glides without traction.")


def warn_if_buried(state: State, model: Model, height: float) -> None:
    """For a dynamic object that is about to be put at `height`."""
    if (ground := state.physics.ground) is not None and height < ground and height + heights_of(model)[1] < ground:
        _warn(
            f"A dynamic {model.name!r} at a height of {height:g} m is under the endless ground, at {ground:g} m, and "
            "may be thrown up onto it. Lower sim.physics.ground, or set it to None."
        )


def _warn_about(profile: PhysicsProfile, found: list[str]) -> None:
    if profile.thread_position_correction and not any("thread_position_correction" in each for each in found):
        found = [*found, "thread_position_correction is set, but that correction runs on each worker's own thread."]
    if found:
        _warn(f"The physics profile {profile.name!r} has settings that are not honoured:\n" + "\n".join(found))


def profile_of(state: State, world: World, name: str | None) -> PhysicsProfile | None:
    """The profile to take from a world that is about to be added, if any. It changes nothing."""
    known = {profile.name: profile for profile in world.profiles}
    if name is not None:
        require_physics(state, "physics_profile")
        if checks.text("physics_profile", name) not in known:
            raise UnknownNameError.among("physics profile", name, known)
    # One that was chosen before is not replaced unasked.
    elif not state.physics.engine or not known or state.physics.profile != PhysicsProfile():
        return None
    profile = known[name] if name is not None else world.profiles[0]
    _require_one_worker(state.physics, profile)
    _warn_about(profile, list(world.profile_warnings.get(profile.name, ())))
    return profile


def take_profiles(physics: PhysicsState, world: World, chosen: PhysicsProfile | None) -> None:
    if physics.engine:
        physics.profiles = list({each.name: each for each in (*physics.profiles, *world.profiles)}.values())
        physics.unhonoured |= {each.name: list(world.profile_warnings.get(each.name, ())) for each in world.profiles}
        physics.profile = chosen or physics.profile


class Physics:
    """The settings and the contacts of a simulation's dynamic bodies: `Simulation.physics`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def _state(self) -> PhysicsState:
        require_physics(self._engine.state, "After the snapshot that was restored, this")
        return self._engine.state.physics

    @property
    def engine(self) -> str:
        """Either "pybullet" or "mjx"."""
        return self._state.engine

    @property
    def profile(self) -> PhysicsProfile:
        """The one in use."""
        return self._state.profile

    @property
    def profiles(self) -> dict[str, PhysicsProfile]:
        """Those of the worlds that were loaded."""
        return {profile.name: profile for profile in self._state.profiles}

    @command()
    def use_profile(self, profile: PhysicsProfile | str | None = None, **changes: Any) -> None:
        """From the next step on, use a profile or one of `profiles`, by default the present one, with `changes`."""
        physics, found = self._state, []
        if isinstance(profile, str):
            if profile not in self.profiles:
                raise UnknownNameError.among("physics profile", profile, self.profiles)
            found = physics.unhonoured.get(profile, [])
            profile = self.profiles[profile]
        elif not isinstance(profile, PhysicsProfile | None):
            raise InvalidValueError(f"profile must be a PhysicsProfile or a name, got {checks.brief(profile)}.")
        known = [field.name for field in dataclasses.fields(PhysicsProfile)]
        for key in changes:
            if key not in known:
                raise UnknownNameError.among("setting of a physics profile", key, known)
        chosen = _checked(dataclasses.replace(profile or physics.profile, **changes))
        _require_one_worker(physics, chosen)
        if profile is not None or "thread_position_correction" in changes:
            _warn_about(chosen, found)
        physics.profile = chosen

    @property
    def collision_method(self) -> str:
        """One of "hybrid", "closest_points" and "contact_points". It can be set."""
        return self._state.method

    @collision_method.setter
    @command()
    def collision_method(self, method: str) -> None:
        physics = self._state
        if checks.choice("collision_method", method, METHODS) == "closest_points":
            _require_pybullet(physics, "collision_method='closest_points'", "which finds no distance between two boxes")
        if method == "contact_points":
            _warn(
                "Contact points arise only where a dynamic body is one of the two, so no collision of a kinematic "
                "object with another, or with scenery, will be reported. 'hybrid' reports both kinds."
            )
        physics.method = str(method)

    @property
    def ground(self) -> float | None:
        """The height of an endless floor that only dynamic bodies meet, at first 0. It can be set, to None too."""
        return self._state.ground

    @ground.setter
    @command()
    def ground(self, height: float | None) -> None:
        self._state.ground = None if height is None else checks.number("ground", height, -FARTHEST)

    @property
    def contacts(self) -> list[Contact]:
        """One for each pair."""
        self._engine.require_live("has no contact forces")
        names = self._engine.state.names
        return [
            Contact(names[each.first], names[each.second] if each.second >= 0 else None, *dataclasses.astuple(each)[2:])
            for each in self._state.contacts
        ]

    def show_window(self) -> None:
        """Open PyBullet's own window. While it is open, the main process is the only worker."""
        _require_pybullet(self._state, "The window", "since it is PyBullet's own")
        self._engine.dynamics.show_window()

    def close(self) -> None:
        """End the worker processes and the window now. Workers start again when a step needs them."""
        self._engine.dynamics.close()
