"""The settings that a physics engine takes a step with."""

from typing import NamedTuple

from ..._models.profiles import PhysicsProfile


class Setup(NamedTuple):
    timestep: float
    profile: PhysicsProfile
    method: str
    margin: float
    ground: float | None
