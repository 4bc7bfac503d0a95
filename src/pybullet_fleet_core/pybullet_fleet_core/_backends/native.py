"""The C++ backend. The kernel works on the state's own arrays, with the GIL released."""

from .._kernel import Kernel
from .._state.state import State
from .._state.table import Ints
from .interface import SimBackend


class NativeBackend(SimBackend):
    name = "native"

    def __init__(self, state: State, threads: int) -> None:
        super().__init__(state, threads)
        settings = state.settings
        stop = settings.collision_response == "stop"
        self._kernel = Kernel(settings.timestep, settings.collision_margin, stop, threads)

    def step_physics(self) -> int:
        state, scene = self.state, self.scene
        # Passed anew each step, because any of these arrays is replaced when it grows.
        tables = vars(state.table), vars(state.waypoints), vars(scene), vars(scene.parts), vars(scene.statics)
        return self._kernel.move(*tables, self.signals, state.tick)

    def detect_collisions(self) -> Ints:
        return self._kernel.collide()
