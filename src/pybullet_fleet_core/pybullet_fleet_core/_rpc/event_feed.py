"""The stream of events. Each is encoded once, and only while a client wants its kind."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, get_args

from .._facade.actions import Event
from .._facade.simulation import Simulation
from .._scenarios.desk import Desk
from .._state import records
from ..errors import InvalidValueError
from . import limits
from .capture import Capture, run_of
from .outcomes import command_status, order_status
from .ring import Ring
from .schema import EventKind, field, pb

_OF_THE_CORE: dict[int, records.EventKind] = {EventKind[kind.upper()]: kind for kind in get_args(records.EventKind)}
_FELL_BEHIND = pb.StreamEventsResponse(fell_behind=True).SerializeToString()


class EventFeed:
    """`stream` runs on the network's thread, and the rest on the simulation's."""

    def __init__(self, sim: Simulation, loop: asyncio.AbstractEventLoop, capture: Callable[[], Capture]) -> None:
        self._sim, self._capture = sim, capture
        self.ring = Ring(loop, limits.EVENTS, limits.EVENT_BYTES)
        self._clients = Counter[int]()
        self._wanted = self._heard = frozenset[int]()
        self._subscriptions: list[Callable[[], None]] = []
        self._desk: Desk | None = None
        self._ended = 0

    def update(self) -> None:
        if (wanted := self._wanted) != self._heard:
            self.listen(wanted)
        self.look_at_orders()
        self.ring.announce()

    def listen(self, kinds: frozenset[int]) -> None:
        self.look_at_orders()
        for unsubscribe in self._subscriptions:
            unsubscribe()
        self._heard, sim = kinds, self._sim
        self._subscriptions = [sim.on_event(name, self._hear) for kind, name in _OF_THE_CORE.items() if kind in kinds]
        if EventKind.ORDER_ENDED in kinds:
            self._subscriptions.append(sim.on_event("restored", lambda event: self.look_at_orders()))
        else:
            self._desk = None
        if not kinds:
            self.ring.clear()

    def _add(self, kind: int, tick: int, **fields: Any) -> None:
        event = pb.Event(kind=kind, tick=tick, **fields)
        self.ring.add(field(pb.StreamEventsResponse, "events", event.SerializeToString()), kind)

    def _hear(self, event: Event) -> None:
        command = None if event.action is None else command_status(0, event.names[0], event.action)
        self._add(EventKind[event.kind.upper()], event.tick, names=event.names, command=command)

    def command_ended(self, tick: int, status: dict[str, Any]) -> None:
        if EventKind.COMMAND_ENDED in self._heard:
            self._add(EventKind.COMMAND_ENDED, tick, names=[status["robot"]], command=status)

    def look_at_orders(self) -> None:
        """Tell of those that have ended since the last look. Those of a restored state are no news."""
        if EventKind.ORDER_ENDED not in self._heard:
            return
        desk = run._service.orders.desk if (run := run_of(self._sim)) else None
        if desk is not None:
            for status in desk.ended_since(self._ended) if desk is self._desk else ():
                names = [status.robot] if status.robot else []
                self._add(EventKind.ORDER_ENDED, self._sim.tick, names=names, order=order_status(status))
            self._ended = desk.ended_count
        self._desk = desk

    def _join(self) -> int:
        self.update()
        return self.ring.end

    async def stream(
        self, request: Any, ask: Callable[[Callable[[], Any]], Awaitable[Any]]
    ) -> AsyncGenerator[bytes, None]:
        kinds = set(request.kinds or EventKind)
        if unknown := kinds - set(EventKind):
            raise InvalidValueError(f"There is no kind of event with the number {min(unknown)}.")
        self._clients.update(kinds)
        try:
            self._wanted = frozenset(+self._clients)
            number = await ask(self._join)
            yield b""
            while await self.ring.reaches(number):
                if self.ring.get(number) is None:
                    number, capture = await ask(lambda: (self._join(), self._capture()))
                    yield _FELL_BEHIND + field(pb.StreamEventsResponse, "state", capture.full)
                    continue
                batch = bytearray()
                while len(batch) < limits.EVENT_MESSAGE_BYTES and (item := self.ring.get(number)) is not None:
                    number += 1
                    if item[0] in kinds:
                        batch += item[1]
                if batch:
                    yield bytes(batch)
        finally:
            self._clients.subtract(kinds)
            self._wanted = frozenset(+self._clients)
