"""What holds for all the bodies of a step."""

import math
from typing import NamedTuple

from ..._models.profiles import PhysicsProfile


class Setup(NamedTuple):
    timestep: float
    profile: PhysicsProfile
    method: str
    margin: float
    ground: float | None

    @property
    def substeps(self) -> int:
        """The fewest equal parts of the step that are no longer than the profile's step size, but for rounding."""
        return max(1, math.ceil(self.timestep / self.profile.step_size - 1e-6))

    @property
    def substep(self) -> float:
        return self.timestep / self.substeps
