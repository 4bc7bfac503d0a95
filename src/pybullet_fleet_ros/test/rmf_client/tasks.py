"""Tasks are generators that yield while they wait, so that several robots can work in one thread."""

import time

_RETRY = 1.0
"""Seconds between an adapter's repeats. They are wall seconds at any real-time factor."""


def until(condition, repeating=None):
    """Wait for `condition`, calling `repeating` at once and then every wall second."""
    due = time.monotonic()
    while True:
        if repeating and time.monotonic() >= due:
            repeating()
            due = time.monotonic() + _RETRY
        if condition():
            return
        yield


def in_turn(*tasks):
    for task in tasks:
        yield from task
