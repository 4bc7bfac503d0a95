"""Which scenario the simulation runs."""

from typing import TYPE_CHECKING

from pybullet_fleet_core import Event, Simulation

if TYPE_CHECKING:
    from pybullet_fleet_core.scenario import Run


class RunningScenario:
    """`run` is that of the parameter, or of the last snapshot that was loaded. None if there is none."""

    def __init__(self, sim: Simulation, *, from_start: bool) -> None:
        self._sim = sim
        self.run: Run | None = None
        sim.on_event("restored", self._look)
        if from_start:
            self._look()

    def _look(self, event: Event | None = None) -> None:
        from pybullet_fleet_core.scenario import Run

        self.run = Run.of(self._sim)
