"""The stream of states. Each delta is worked out and encoded once, whatever the number of clients."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from .._facade.simulation import Simulation
from . import limits
from .capture import Capture
from .pacing import Pacer
from .ring import Ring
from .schema import field, pb

_FELL_BEHIND = pb.StreamStateResponse(fell_behind=True).SerializeToString()


class StateFeed:
    """`stream` runs on the network's thread, and the rest on the simulation's."""

    def __init__(self, sim: Simulation, pacer: Pacer, loop: asyncio.AbstractEventLoop, rate: float) -> None:
        self._sim, self._pacer, self._period = sim, pacer, 1 / rate if rate else 0.0
        self.ring = Ring(loop, limits.DELTAS, limits.DELTA_BYTES)
        self._clients, self._due = 0, 0.0
        self._latest: tuple[Capture, int] | None = None
        """With the number of the delta that follows it."""

    def capture(self) -> Capture:
        return Capture(self._sim, self._pacer.paused, self._latest[0] if self._latest else None)

    def update(self, *, at_once: bool = False) -> None:
        if self._clients:
            if (now := time.monotonic()) >= self._due or at_once:
                self._due = now + self._period
                self._publish()
        elif self._latest is not None:
            self._latest = None
            self.ring.clear()

    def _publish(self) -> tuple[Capture, int]:
        capture = self.capture()
        if self._latest is not None and (delta := capture.since(self._latest[0])) is not None:
            self.ring.add(field(pb.StreamStateResponse, "state", delta))
        self._latest = capture, self.ring.end
        self.ring.announce()
        return self._latest

    async def stream(
        self, request: Any, ask: Callable[[Callable[[], Any]], Awaitable[Any]]
    ) -> AsyncGenerator[bytes, None]:
        self._clients += 1
        try:
            capture, number = await ask(self._publish)
            yield field(pb.StreamStateResponse, "state", capture.full)
            while await self.ring.reaches(number):
                if (item := self.ring.get(number)) is not None:
                    number += 1
                    yield item[1]
                elif self._latest is not None:
                    capture, number = self._latest
                    yield field(pb.StreamStateResponse, "state", capture.full) + _FELL_BEHIND
        finally:
            self._clients -= 1
