"""Whether an engine is there and can take an object, and warnings about one that is to be dynamic."""

import warnings
from importlib.util import find_spec

from .._backends.dynamics.traction import traction_of
from .._backends.mjx import INSTALL
from .._backends.mjx.shapes import check_shapes
from .._backends.scene import heights_of
from .._models.callers import callers_level
from .._models.description import Model
from .._models.wheels import wheels_of
from .._state.physics import ENGINES
from .._state.state import State
from .._state.table import DIFFERENTIAL, DISABLED, NO_DRIVE, STATIC
from ..errors import FleetWarning, UnsupportedError
from . import checks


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


def warn(message: str) -> None:
    warnings.warn(message, FleetWarning, stacklevel=callers_level())


def warn_of_footing(model: Model, drive: int) -> None:
    """For a robot that is about to be dynamic. An omni drive is taken as meant if the model says how it drives."""
    if drive == NO_DRIVE or model.is_anchored or traction_of(model, drive).wheels:
        return
    if not wheels_of(model):
        bolts = [joint.name for joint in model.joints if joint.parent < 0 and joint.kind == "fixed"]
        if bolts and model.drive is None and model.movable_joints:
            warn(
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
    warn(f"The wheels of {model.name!r} do not drive it, since {why}. It has mass, but glides without traction.")


def warn_if_buried(state: State, model: Model, height: float) -> None:
    """For a dynamic object that is about to be put at `height`."""
    if (ground := state.physics.ground) is not None and height < ground and height + heights_of(model)[1] < ground:
        warn(
            f"A dynamic {model.name!r} at a height of {height:g} m is under the endless ground, at {ground:g} m, and "
            "may be thrown up onto it. Lower sim.physics.ground, or set it to None."
        )
