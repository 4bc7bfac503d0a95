"""The books of the orders that were submitted from outside. Snapshots store them by field name."""

import itertools
from dataclasses import dataclass, field

from .plan import Stream
from .requests import OrderStatus

SUBMITTED = -1
"""The `stream` of such an order."""
FIRST_ID = 10**12
"""Beyond the ids that streams reach."""
MOST_OPEN = MOST_ENDED = 10_000


@dataclass(slots=True)
class Ticket:
    name: str
    terms: Stream
    """A stream of this one order."""


@dataclass(slots=True)
class Desk:
    count: int = 0
    open: dict[int, Ticket] = field(default_factory=dict)
    """By the order's id."""
    ended: dict[str, OrderStatus] = field(default_factory=dict)
    """By name, the latest last."""
    ended_count: int = 0

    def close(self, status: OrderStatus) -> None:
        self.ended[status.name] = status
        self.ended_count += 1
        if len(self.ended) > MOST_ENDED:
            del self.ended[next(iter(self.ended))]

    def ended_since(self, count: int) -> list[OrderStatus]:
        """Those that have ended since `ended_count` was `count`, the oldest first."""
        return list(itertools.islice(reversed(self.ended.values()), self.ended_count - count))[::-1]
