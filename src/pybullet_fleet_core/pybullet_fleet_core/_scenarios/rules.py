"""Dispatch rules: the built-in ones, and the checks around a user's own."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._facade import checks
from .._facade.handles import Agent
from .._models.description import Vector
from ..errors import InvalidValueError
from ..geometry import Floats

Pairs: TypeAlias = list[tuple[int, int]]
"""Each is the index of an order and that of a robot."""


@dataclass(frozen=True, slots=True)
class Order:
    """A waiting order, as a dispatcher sees it.

    Attributes:
        id: It is the same in every round, and no other order of the run has it.
        kind: "goods_to_person", "delivery" or "push".
        stream: Which entry of the file's ``orders`` it comes from, counted from 0. -1 for one that was submitted.
        created: In seconds of simulation time.
        waited: Seconds since then.
        origin: The place of its rack or item.
        destination: The station or place that this goes to.
        name: That of an order that was submitted. Otherwise empty.
    """

    id: int
    kind: str
    stream: int
    created: float
    waited: float
    origin: str
    destination: str
    origin_position: Vector
    destination_position: Vector
    name: str = ""


Dispatcher: TypeAlias = Callable[[list[Order], list[Agent], Any], Iterable[tuple[Order, Agent]]]


def nearest(costs: Floats) -> Pairs:
    """The cheapest pair of a row and a column, then the cheapest of the rest, and so on."""
    if costs.shape[0] > costs.shape[1]:
        return [(row, column) for column, row in nearest(costs.T)]
    heap = list(zip(costs.min(axis=1).tolist(), range(len(costs)), costs.argmin(axis=1).tolist(), strict=True))
    heapq.heapify(heap)
    taken, pairs = np.zeros(costs.shape[1]), []
    while heap:
        _, row, column = heapq.heappop(heap)
        if taken[column]:
            column = int((costs[row] + taken).argmin())
            heapq.heappush(heap, (costs.item(row, column), row, column))
        else:
            taken[column] = np.inf
            pairs.append((row, column))
    return pairs


def oldest(costs: Floats) -> Pairs:
    """Each row in turn gets the cheapest column that is left."""
    taken, pairs = np.zeros(costs.shape[1]), []
    for row in range(min(costs.shape)):
        column = int((costs[row] + taken).argmin())
        taken[column] = np.inf
        pairs.append((row, column))
    return pairs


RULES = {"nearest": nearest, "oldest": oldest}


def ask(dispatcher: Dispatcher, orders: Sequence[Order], robots: Sequence[Agent], state: Any) -> Pairs:
    """Call a user's dispatcher. If any part of its answer is wrong, none of it counts."""
    answer = checks.listed("The dispatcher's answer", dispatcher(list(orders), list(robots), state))
    offered: list[dict[Any, int]] = [{each: index for index, each in enumerate(side)} for side in (orders, robots)]
    pairs = []
    for pair in answer:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not (is_pair and isinstance(pair[0], Order) and isinstance(pair[1], Agent)):
            raise InvalidValueError(
                f"The dispatcher must answer with pairs of an order and a robot, got {checks.brief(pair)}."
            )
        for each, left, name in zip(pair, offered, (f"order {pair[0].id}", repr(pair[1].name)), strict=True):
            if each not in left:
                raise InvalidValueError(f"The dispatcher named {name} twice, or was not offered it in this round.")
        pairs.append((offered[0].pop(pair[0]), offered[1].pop(pair[1])))
    return pairs
