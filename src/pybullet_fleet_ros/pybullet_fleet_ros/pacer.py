"""When the next step is due."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_LONGEST_BACKLOG = 0.25
"""Wall seconds of lateness that are made up for. More is written off, so that a stall is not followed by a sprint."""


@dataclass(eq=False)
class _Request:
    count: int
    done: Callable[[int], None]
    progress: Callable[[int], None] | None
    taken: int = 0


class Pacer:
    """Spaces the steps in wall time, without drift. During a pause it allows those that were requested.

    Attributes:
        stopped: Whether it was paused by a reset, and has not stepped, or been paused or resumed, since.
        quitting: Whether the node was asked to end.
        ended: Calls that are to be made once every topic has shown the present state.
    """

    def __init__(self) -> None:
        self.stopped = self.quitting = False
        self.ended: list[Callable[[], None]] = []
        self._paused = False
        self._previous: float | None = None
        self._requests: deque[_Request] = deque()

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._paused, self.stopped = paused, False
        if not paused:
            self.end_requests()

    @property
    def stepping(self) -> bool:
        """Whether requested steps are left to take."""
        return bool(self._requests)

    @property
    def starting(self) -> bool:
        """Whether the next step is the first of a request."""
        return bool(self._requests) and not self._requests[0].taken

    def request_steps(
        self, count: int, done: Callable[[int], None], progress: Callable[[int], None] | None = None
    ) -> Callable[[], None]:
        """Take steps during a pause, as fast as possible, after those that were requested earlier.

        `done` is called once, and later, with the number taken. By then the last one's messages are out. There are
        fewer if the returned function was called, if the node was or is not paused, or if it cannot go on.
        `progress` is called with that number after each step.
        """
        request = _Request(count, done, progress)
        self._requests.append(request)
        if count <= 0 or not self._paused or self.quitting:
            self._end(request)
        return lambda: self._end(request)

    def end_requests(self) -> None:
        while self._requests:
            self._end(self._requests[0])

    def halt(self) -> None:
        """Pause, and take no more of the requested steps either."""
        self.paused = True
        self.end_requests()

    def _end(self, request: _Request) -> None:
        if request in self._requests:
            self._requests.remove(request)
            self.ended.append(lambda: request.done(request.taken))

    def stepped(self) -> None:
        """Count the step that `wait` allowed, if it was a requested one."""
        if self._requests:
            request, self.stopped = self._requests[0], False
            request.taken += 1
            if request.progress is not None:
                request.progress(request.taken)
            if request.taken >= request.count:
                self._end(request)

    def wait(self, now: float, period: float) -> float:
        """Wall seconds until a step is due. Zero means now, and books that step."""
        if self._paused:
            self._previous = None
            # Who waits for an answer is shown the state that it speaks of, before time goes on.
            return 0.0 if self._requests and not self.ended else math.inf
        if self._previous is None:
            self._previous = now
        due = self._previous + period
        if now < due:
            return due - now
        self._previous = max(due, now - _LONGEST_BACKLOG) if period else now
        return 0.0
