"""The sizes that docs/grpc.md states."""

from collections.abc import Sized

from ..errors import InvalidValueError

_MIB = 1 << 20

REQUEST_BYTES = 4 * _MIB
BATCH, POINTS = 10_000, 100_000
REQUEST_ID, NAME = 128, 200
STEPS = 1_000_000
OBJECTS = 100_000
OPEN_COMMANDS = ENDED_COMMANDS = 100_000
WAITING_CALLS, WAITING_BYTES = 1000, 64 * _MIB
ANSWERS, ANSWER_BYTES = 100_000, 64 * _MIB
STREAMS = 64
DELTAS, DELTA_BYTES = 64, 16 * _MIB
EVENTS, EVENT_BYTES, EVENT_MESSAGE_BYTES = 100_000, 16 * _MIB, _MIB


def check_batch(name: str, items: Sized, least: int = 1) -> None:
    if not least <= len(items) <= BATCH:
        raise InvalidValueError(f"{name} must have from {least} to {BATCH:,} items, got {len(items):,}.")
