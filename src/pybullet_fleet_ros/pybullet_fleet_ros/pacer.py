"""When the next step is due."""

import math

_LONGEST_BACKLOG = 0.25
"""Wall seconds of lateness that are made up for. More is written off, so that a stall is not followed by a sprint."""


class Pacer:
    """Spaces the steps in wall time, without drift."""

    def __init__(self) -> None:
        self.paused = False
        self._previous: float | None = None

    def wait(self, now: float, period: float) -> float:
        """Wall seconds until a step is due. Zero means now, and books that step."""
        if self.paused:
            self._previous = None
            return math.inf
        if self._previous is None:
            self._previous = now
        due = self._previous + period
        if now < due:
            return due - now
        self._previous = max(due, now - _LONGEST_BACKLOG) if period else now
        return 0.0
