"""Pausing and stepping, and the pace of a server that runs its own loop."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, Protocol

from .._facade import checks
from .._facade.simulation import Simulation
from ..errors import FleetError, UnsupportedError
from . import limits
from .schema import pb

_LONGEST_BACKLOG = 0.25
"""Wall seconds of lateness that are made up for. More is written off, so that a stall is not followed by a sprint."""


class Pacer(Protocol):
    """What decides when a simulation steps."""

    paused: bool

    def request_steps(self, count: int, done: Callable[[int], None]) -> Callable[[], None]:
        """While paused, take these steps, and then call ``done(steps taken)``. Returns a function that ends them."""


class OwnPacer:
    """For one request of steps at a time."""

    def __init__(self) -> None:
        self.paused = False
        self.owed = self._taken = 0
        self._done: Callable[[int], None] | None = None
        self._previous: float | None = None

    def request_steps(self, count: int, done: Callable[[int], None]) -> Callable[[], None]:
        self.owed, self._taken, self._done = count, 0, done
        return self._finish

    def _finish(self) -> None:
        done, self._done, self.owed = self._done, None, 0
        if done is not None:
            done(self._taken)

    def wait(self, now: float, period: float) -> float:
        """Wall seconds until a step is due. Zero means now, and books that step."""
        if self.paused:
            self._previous = None
            return 0.0 if self.owed else math.inf
        self._finish()
        due = now if self._previous is None else self._previous + period
        if now < due:
            return due - now
        self._previous = max(due, now - _LONGEST_BACKLOG)
        return 0.0

    def stepped(self) -> None:
        if self.owed:
            self.owed, self._taken = self.owed - 1, self._taken + 1
            if not self.owed:
                self._finish()


class Timekeeper:
    """Submitted calls run at the start of a step that is decided already. So these wait for its end, in `update`."""

    def __init__(self, sim: Simulation, pacer: Pacer, publish: Callable[[], None]) -> None:
        self._sim, self._pacer, self._publish = sim, pacer, publish
        self._turns: deque[tuple[Callable[[Future[bytes]], None], Future[bytes]]] = deque()
        self._cancel: Callable[[], None] | None = None

    def clock(self) -> Any:
        return pb.Clock(tick=self._sim.tick, time=self._sim.time, paused=self._pacer.paused)

    def pause(self, request: Any) -> Future[bytes]:
        return self._later(partial(self._set_paused, True, pb.PauseResponse))

    def resume(self, request: Any) -> Future[bytes]:
        return self._later(partial(self._set_paused, False, pb.ResumeResponse))

    def step(self, request: Any) -> Future[bytes]:
        count = checks.whole("steps", request.steps, 1, limits.STEPS) if request.HasField("steps") else 1
        return self._later(partial(self._step, count))

    def _later(self, work: Callable[[Future[bytes]], None]) -> Future[bytes]:
        self._turns.append((work, answer := Future[bytes]()))
        return answer

    def update(self) -> None:
        while self._turns:
            work, answer = self._turns.popleft()
            try:
                work(answer)
            except FleetError as error:
                answer.set_exception(error)

    def end_steps(self) -> None:
        cancel, self._cancel = self._cancel, None
        if cancel is not None:
            cancel()

    def _set_paused(self, paused: bool, response: Any, answer: Future[bytes]) -> None:
        self.end_steps()
        self._pacer.paused = paused
        self._publish()
        answer.set_result(response(clock=self.clock()).SerializeToString())

    def _step(self, count: int, answer: Future[bytes]) -> None:
        if not self._pacer.paused:
            raise UnsupportedError("The simulation is running. Pause it before a Step.")
        if self._cancel is not None:
            raise UnsupportedError("Another Step is under way. Wait for it, or end it with a Pause.")

        def done(taken: int) -> None:
            if self._cancel is mine:
                self._cancel = None
            try:
                self._publish()
            finally:
                answer.set_result(pb.StepResponse(clock=self.clock(), steps_taken=taken).SerializeToString())

        mine = None
        mine = self._pacer.request_steps(count, done)
        self._cancel = None if answer.done() else mine
