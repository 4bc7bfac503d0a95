"""The life of a worker process."""

import contextlib
import os
import socket
from typing import TYPE_CHECKING, NamedTuple

from ..._models.description import Model
from ...errors import FleetError
from .channel import Channel
from .setup import Setup

if TYPE_CHECKING:
    from ..bullet.world import World


class Order(NamedTuple):
    setup: Setup
    fresh: bool
    """Whether to forget all bodies first."""
    models: dict[int, Model | None]
    """Those that are new to the worker, and None for those that are gone."""


def new_world(*, window: bool = False) -> "World":
    # A simulation without dynamic bodies needs no physics engine.
    from ..bullet.world import World

    return World(window=window)


def serve(line: int, memory: int) -> None:
    """Answer each order with the contacts and the times, or with a `FleetError`, until the main process hangs up."""
    channel = Channel(socket.socket(fileno=line), os.fdopen(memory, "r+b", buffering=0))
    channel.line.setblocking(True)
    world: World | None = None
    models: dict[int, Model] = {}
    with contextlib.suppress(ConnectionError):
        while True:
            batch, order = channel.receive()
            if order.models:
                models = {key: model for key, model in (models | order.models).items() if model is not None}
            if order.fresh and world is not None:
                world.reset()
            answer: object
            try:
                world = world or new_world()
                answer = world.step(order.setup, batch.bodies, batch.joints, models)
            except FleetError as error:
                answer = error
            channel.send(batch, answer)
