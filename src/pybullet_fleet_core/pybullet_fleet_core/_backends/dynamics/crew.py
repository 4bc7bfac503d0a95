"""The workers together. The main process is number 0."""

from collections.abc import Mapping
from time import perf_counter
from typing import TYPE_CHECKING

from ..._models.description import Model
from ..._state.timers import Timers
from .batch import Batch, Records
from .serving import new_world
from .setup import Setup
from .workers import Worker

if TYPE_CHECKING:
    from ..bullet.world import World


class Crew:
    """Each is started when it first has work."""

    def __init__(self) -> None:
        self.window = False
        self._world: World | None = None
        self._workers: dict[int, Worker] = {}

    def show_window(self) -> None:
        if not self.window:
            world = new_world(window=True)
            self.close()
            self._world, self.window = world, True

    def limit(self, count: int) -> None:
        """End the workers from number `count` on."""
        for number in [number for number in self._workers if number >= count]:
            self._workers.pop(number).close()

    def forget(self) -> None:
        """Have all start from empty worlds, so that what they did before has no bearing on what follows."""
        for worker in self._workers.values():
            worker.fresh = True
        if self._world is not None:
            self._world.reset()

    def close(self) -> None:
        self.limit(0)
        if self._world is not None:
            self._world.close()
        self._world, self.window = None, False

    def solve(
        self, setup: Setup, shares: dict[int, Batch], models: Mapping[int, Model], timers: Timers
    ) -> list[tuple[Batch, Records]]:
        """For each of `shares`, which are by rising worker: how it ends the step, and its contacts."""
        try:
            busy = [self._worker(number) for number in shares if number]
            for worker in busy:
                worker.begin(setup, shares[worker.number], models)
            results = []
            if 0 in shares:
                self._world = self._world or new_world()
                results.append((shares[0], *self._world.step(setup, shares[0].bodies, shares[0].joints, models)))
            if busy:
                idle = perf_counter()
                results += [worker.finish() for worker in busy]
                timers.add("physics/wait", perf_counter() - idle)
        except BaseException:
            # Some may be in the middle of the step, and the others have gone past it.
            self.limit(0)
            self.forget()
            raise
        for number, (_, _, times) in zip(shares, results, strict=True):
            for stage, seconds in times.items():
                timers.add(f"physics/{stage}", seconds)
                timers.add(f"worker {number}/{stage}", seconds)
        return [(batch, contacts) for batch, contacts, _ in results]

    def _worker(self, number: int) -> Worker:
        if number not in self._workers or not self._workers[number].close.alive:
            self._workers[number] = Worker(number)
        return self._workers[number]
