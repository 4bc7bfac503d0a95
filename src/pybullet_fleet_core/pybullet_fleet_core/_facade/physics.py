"""The `Physics` class."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

from .._models.description import World
from .._models.profiles import PhysicsProfile
from .._state.physics import METHODS, PhysicsState
from .._state.state import State
from .._state.table import FARTHEST
from ..errors import InvalidValueError, UnknownNameError, UnsupportedError
from . import checks
from .engine import Engine
from .journal import command
from .physics_checks import require_physics, warn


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


def _warn_about(profile: PhysicsProfile, found: list[str]) -> None:
    if profile.thread_position_correction and not any("thread_position_correction" in each for each in found):
        found = [*found, "thread_position_correction is set, but that correction runs on each worker's own thread."]
    if found:
        warn(f"The physics profile {profile.name!r} has settings that are not honoured:\n" + "\n".join(found))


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
            warn(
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
