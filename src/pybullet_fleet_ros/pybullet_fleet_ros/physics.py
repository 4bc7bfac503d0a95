"""The parameters of dynamics, and the steps that the physics engine failed to take."""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase

from rclpy.node import Node
from rclpy.parameter import Parameter

from pybullet_fleet_core import FleetError, Simulation
from pybullet_fleet_core.errors import InvalidValueError, UnknownNameError, UnsupportedError

from .parameters import Parameters

PARAMETERS = ("physics", "physics_profile", "island_threads", "collision_method", "dynamic", "physics_window")


def configure(sim: Simulation, parameters: Parameters) -> None:
    """Apply all of `PARAMETERS` but the engine and the profile, which go with loading the world."""
    if (physics := sim.physics) is None:
        for name in PARAMETERS:
            if getattr(parameters, name):
                whose = "scenario" if parameters.scenario else "resumed run" if parameters.resume else ""
                cause = f"the {whose} has no physics" if whose else "the parameter physics is not set"
                raise InvalidValueError(f"The parameter {name} has no effect, since {cause}.")
        return
    if parameters.physics not in ("", physics.engine):
        raise InvalidValueError(
            f"The parameter physics is {parameters.physics!r}, but the resumed run has {physics.engine!r}."
        )
    if parameters.island_threads:
        physics.use_profile(island_threads=parameters.island_threads)
    if parameters.collision_method:
        physics.collision_method = parameters.collision_method
    for pattern in parameters.dynamic:
        _make_dynamic(sim, pattern)
    if parameters.physics_window:
        physics.show_window()


def _make_dynamic(sim: Simulation, pattern: str) -> None:
    """A pattern as wide as * passes over scenery and equipment. It is an error only if it finds nothing else."""
    objects, refusals = {each.name: each for each in sim.objects}, list[FleetError]()
    names = [pattern] if pattern in objects else [name for name in objects if fnmatchcase(name, pattern)]
    for name in names:
        try:
            objects[name].dynamic = True
        except UnsupportedError as error:
            refusals.append(error)
    if len(refusals) == len(names):
        cause = refusals[0] if refusals else UnknownNameError.among("object", pattern, objects)
        raise InvalidValueError(f"The parameter dynamic: {cause}")


def take_pace(node: Node, sim: Simulation, given: Collection[str]) -> None:
    """The profile's real-time factor becomes the parameter's value, unless that was given."""
    if sim.physics is not None and "real_time_factor" not in given:
        node.set_parameters([Parameter("real_time_factor", value=sim.physics.profile.real_time_factor)])


@dataclass
class Failures:
    """Of the physics engine, such as a worker that died. The dynamic bodies stand still for such a step."""

    count: int = 0
    last: str = ""
    in_a_row: int = 0
