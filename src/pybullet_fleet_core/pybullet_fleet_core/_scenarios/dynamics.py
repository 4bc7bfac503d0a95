"""A scenario's physics: its engine and profile, and which objects are dynamic."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from .._facade.physics_checks import checked_engine
from .._facade.simulation import Simulation
from .._models.yaml_files import Keys
from .._state.table import STATIC
from ..errors import InvalidValueError
from .source import Source

_PROFILE = (
    *("step_size", "real_time_factor", "solver_iterations"),
    *("island_threads", "thread_position_correction", "gravity"),
)


def new_simulation(source: Source, profile: str | None) -> Simulation:
    """`profile` is the caller's, in place of the file's."""
    spec = source.data.get("physics")
    options = {key: value for key, value in source.data["settings"].items() if key != "duration"}
    if spec is None:
        if profile is not None:
            raise InvalidValueError(f"{source.path} has no 'physics', so it cannot use the profile {profile!r}.")
        return Simulation(**options)
    with source.blame("physics", "engine"):
        checked_engine(spec["engine"])
    sim = Simulation(**options, physics=spec["engine"])
    if sim.physics is not None and (profile is not None or "profile" in spec):
        # With one chosen, loading the world neither takes its default profile nor warns about that.
        sim.physics.use_profile(name="to be chosen")
    return sim


def configure(source: Source, sim: Simulation, profile: str | None) -> None:
    """Once the world is loaded, since the profiles are its own."""
    if (physics := sim.physics) is None:
        return
    spec = source.data["physics"]
    if (name := spec.get("profile") if profile is None else profile) is not None:
        with source.blame("physics", "profile") if profile is None else nullcontext():
            physics.use_profile(name)
    for key in filter(spec.__contains__, _PROFILE):
        with source.blame("physics", key):
            physics.use_profile(**{key: spec[key]})
    physics.collision_method, physics.ground = spec["collision_method"], spec["ground"]
    if "dynamic" in spec:
        state = sim._engine.state
        fixed = {*state.site.workcells, *state.site.fixture_rows()}
        loose = [
            name for name, row in state.rows.items() if row not in fixed and state.table.collision_mode[row] != STATIC
        ]
        names = source.places(("physics", "dynamic"), loose, "object that can be dynamic")
        set_body(source, sim, ("physics",), {"dynamic": True}, names)


def require_physics(source: Source, keys: Keys, spec: Mapping[str, Any]) -> None:
    """For the entry of a fleet or an object."""
    for key in () if "physics" in source.data else ("dynamic", "friction"):
        if spec.get(key, False) is not False:
            raise source.error((*keys, key), f"{key!r} needs a physics engine. Add 'physics: {{}}' to the file.")


def set_body(source: Source, sim: Simulation, keys: Keys, spec: Mapping[str, Any], names: Sequence[str]) -> None:
    """Give these objects what such an entry says of their bodies."""
    for key in ("dynamic", "mass", "friction"):
        if spec.get(key, False) is not False:
            with source.blame(*keys, key):
                for name in names:
                    setattr(sim[name], key, spec[key])
