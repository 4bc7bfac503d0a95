from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def call_uninterrupted(work: Callable[[], object], /) -> None: ...

class Kernel:
    def __init__(self, timestep: float, margin: float, stop: bool, threads: int) -> None: ...
    def move(
        self,
        table: dict[str, Any],
        waypoints: dict[str, Any],
        scene: dict[str, Any],
        parts: dict[str, Any],
        statics: dict[str, Any],
        signals: NDArray[np.uint8],
        tick: int,
    ) -> int: ...
    def collide(self) -> NDArray[np.int64]: ...
