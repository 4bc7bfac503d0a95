"""The arms workload, in the standard library alone so that the peer's environment can import it too."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter

MODEL = Path(__file__).parents[1] / "src/pybullet_fleet_core/pybullet_fleet_core/data/models/arm/model.urdf"
JOINTS = ("waist", "shoulder", "elbow", "wrist")
SPACING = 3.0
_SWINGS = (3.0, 1.6, 1.6, 2.3)
_STEPS_A_SWING = 20


def arm_places(count: int) -> list[tuple[float, float, float]]:
    side = math.ceil(math.sqrt(count))
    return [(SPACING * (index % side), SPACING * (index // side), 0.0) for index in range(count)]


def time_swings(
    swings: int,
    aim: Callable[[dict[str, float]], object],
    step: Callable[[], object],
    angles: Callable[[], Sequence[float]],
) -> None:
    """Swing all joints of all arms to and fro, so that none ever stands."""
    stepping = aiming = turned = 0.0
    for swing in range(swings + 1):
        before, began = angles(), perf_counter()
        aim({name: angle * (-1) ** swing for name, angle in zip(JOINTS, _SWINGS, strict=True)})
        aimed = perf_counter()
        for _ in range(_STEPS_A_SWING):
            step()
        # The first is the warm-up.
        if swing:
            stepping, aiming = stepping + perf_counter() - aimed, aiming + aimed - began
            turned += sum(abs(end - start) for start, end in zip(before, angles(), strict=True))
    steps = swings * _STEPS_A_SWING
    times = {"step_ms": stepping * 1000 / steps, "command_ms": aiming * 1000 / swings}
    # PyBullet leaves its last warning without a line break.
    print("\n" + json.dumps({**times, "radians_a_step": turned / steps}))
