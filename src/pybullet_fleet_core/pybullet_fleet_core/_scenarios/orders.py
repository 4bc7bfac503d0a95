"""The orders of a run: how they arrive, and the books that account for each of them."""

import bisect
import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from .._reports.results import OTHER_CAUSES
from ..geometry import Floats
from .desk import SUBMITTED, Desk
from .plan import Plan, Stream
from .requests import OrderStatus

ORDER_STREAMS, STARTS, SCATTER = 1, 2, 3
"""Tags that keep the random streams of a scenario apart, from each other and from `Simulation.random`."""
WINDOW = 1000
"""The most waiting orders of one stream that exist as records. Those behind them are only counted."""
ATTEMPTS = 5
_BLOCK = 256
_CAUSES = 20
_NEARLY = 1.5
"""On a square grid, this takes in the diagonal neighbours."""
_NO_MORE = 1e18
"""A time that is never reached. Snapshots hold finite numbers only."""


@dataclass(slots=True)
class OrderRecord:
    created: float
    id: int
    stream: int
    origin: int
    destination: int
    failures: int = 0
    fetched: bool = False
    """Whether its robot has the load, and so is no longer bound for the origin."""


@dataclass(slots=True)
class Cursor:
    """A position in a stream: how many orders lie before it, and when the next one arrives."""

    count: int
    time: float


@dataclass(slots=True)
class Feed:
    """An order's time and places follow from its number, so a backlog is just the gap between two cursors."""

    arrived: Cursor
    drawn: Cursor
    waiting: int = 0
    """Of those that are drawn."""


@dataclass(slots=True)
class Books:
    feeds: list[Feed]
    waiting: list[OrderRecord] = field(default_factory=list)
    """The oldest first."""
    done: int = 0
    failed: dict[str, int] = field(default_factory=dict)
    """By cause."""
    due: float = 0.0
    """When `Orders.arrive` next has something to do."""


@lru_cache(maxsize=32)
def _block(seed: int, stream: int, number: int) -> Floats:
    sequence = np.random.SeedSequence(seed, spawn_key=(ORDER_STREAMS, stream, number))
    return np.random.Generator(np.random.PCG64(sequence)).random((_BLOCK, 3))


def _draws(plan: Plan, stream: int, number: int) -> list[float]:
    """For one order, three numbers from 0 up to 1: for its time, its origin and its destination."""
    draws: list[float] = _block(plan.seed, stream, number // _BLOCK)[number % _BLOCK].tolist()
    return draws


def _arrival(plan: Plan, index: int, number: int, previous: float) -> float:
    stream = plan.streams[index]
    if stream.per_hour:
        time = previous - math.log1p(-_draws(plan, index, number)[0]) * 3600 / stream.per_hour
        return time if time < stream.end else _NO_MORE
    return stream.times[number] if number < len(stream.times) else _NO_MORE


def open_books(plan: Plan) -> Books:
    firsts = [_arrival(plan, index, 0, stream.start) for index, stream in enumerate(plan.streams)]
    return Books([Feed(Cursor(0, time), Cursor(0, time)) for time in firsts])


def _age(order: OrderRecord) -> tuple[float, int]:
    return order.created, order.id


def _places(plan: Plan, stream: Stream, first: float, second: float) -> tuple[int, int]:
    origin, choices = stream.origins[int(first * len(stream.origins))], stream.destinations
    if stream.pushes:
        choices = [place for place in choices if place != origin]
        distances = np.linalg.norm(plan.positions[choices] - plan.positions[origin], axis=1)
        choices = np.array(choices)[distances <= _NEARLY * distances.min()].tolist()
    # Both lists are sorted, so the origin can be left out without a copy.
    own = bisect.bisect_left(choices, origin)
    if own == len(choices) or choices[own] != origin:
        return origin, choices[int(second * len(choices))]
    index = int(second * (len(choices) - 1))
    return origin, choices[index + (index >= own)]


class Orders:
    """An order is in `Books.waiting`, or behind it, or with exactly one robot, or counted as done or failed."""

    def __init__(self, plan: Plan, books: Books, desk: Desk) -> None:
        self._plan, self.books, self.desk = plan, books, desk

    def stream_of(self, order: OrderRecord) -> Stream:
        return self.desk.open[order.id].terms if order.stream == SUBMITTED else self._plan.streams[order.stream]

    @property
    def created(self) -> int:
        return self.desk.count + sum(feed.arrived.count for feed in self.books.feeds)

    @property
    def waiting(self) -> int:
        return len(self.books.waiting) + sum(each.arrived.count - each.drawn.count for each in self.books.feeds)

    def arrive(self, now: float) -> None:
        """Let in the orders whose time has come, and fill up what is to be always waiting."""
        self.books.due = _NO_MORE
        for index, (stream, feed) in enumerate(zip(self._plan.streams, self.books.feeds, strict=True)):
            if stream.backlog and stream.start <= now < stream.end:
                feed.arrived.count += max(0, stream.backlog - feed.waiting)
            while feed.arrived.time <= now:
                self._advance(index, feed.arrived)
            while feed.drawn.count < feed.arrived.count and feed.waiting < WINDOW:
                number, created = feed.drawn.count, now if stream.backlog else feed.drawn.time
                places = _places(self._plan, stream, *_draws(self._plan, index, number)[1:])
                self.put_back(OrderRecord(created, number * len(self.books.feeds) + index, index, *places))
                self._advance(index, feed.drawn)
            self.books.due = min(self.books.due, feed.arrived.time)

    def _advance(self, index: int, cursor: Cursor) -> None:
        cursor.count += 1
        cursor.time = _arrival(self._plan, index, cursor.count, cursor.time)

    def take(self, order: OrderRecord) -> None:
        """Take an order out of those that wait."""
        del self.books.waiting[bisect.bisect_left(self.books.waiting, _age(order), key=_age)]
        if order.stream != SUBMITTED:
            self.books.feeds[order.stream].waiting -= 1

    def put_back(self, order: OrderRecord) -> None:
        bisect.insort(self.books.waiting, order, key=_age)
        if order.stream != SUBMITTED:
            self.books.feeds[order.stream].waiting += 1

    def complete(self, order: OrderRecord, now: float, robot: str) -> None:
        """Count an order that nothing holds any more as done."""
        self.books.done += 1
        self._close(order, "done", now, robot, "")

    def _close(self, order: OrderRecord, state: str, now: float, robot: str, cause: str) -> None:
        if order.stream == SUBMITTED:
            self.desk.close(OrderStatus(self.desk.open.pop(order.id).name, state, order.created, now, robot, cause))

    def fail(self, order: OrderRecord, cause: str, now: float, robot: str = "", state: str = "failed") -> None:
        """Likewise, as failed."""
        self._close(order, state, now, robot, cause)
        failed = self.books.failed
        cause = cause if cause in failed or len(failed) < _CAUSES else OTHER_CAUSES
        failed[cause] = failed.get(cause, 0) + 1
