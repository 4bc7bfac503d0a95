"""When the periodic states are due."""

from collections.abc import Iterable

from ...context import Context

_SECOND = 10**9


class Beat:
    """Nanoseconds that pass with simulation time, and with wall time while that is paused.

    So whoever starts during a pause still learns what there is. The requests that such a state provokes change
    nothing the second time, and none is answered with another state.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._paused_for = 0
        self._read_at: float | None = None

    def read(self, now: float) -> int:
        if self._context.pacer.paused and self._read_at is not None:
            self._paused_for += round((now - self._read_at) * _SECOND)
        self._read_at = now
        return self._context.clock.nanoseconds + self._paused_for


class Rota:
    """Gives each name one turn in each `period` of seconds, evenly spread.

    Sent all at once, the same states would fall out of a subscriber's short queue every time.
    """

    def __init__(self, period: float, names: Iterable[str] = ()) -> None:
        self._period = max(round(period * _SECOND), 1)
        self.names = list(names)
        self._beat: int | None = None

    def due(self, beat: int) -> list[str]:
        """Whose turn has come since the last call. Turns that were missed are not made up for."""
        before, self._beat = self._beat, beat
        count = len(self.names)
        if before is None or not count:
            return []
        first, end = before * count // self._period, beat * count // self._period
        if first == end:
            return []
        return [self.names[turn % count] for turn in range(max(first, end - count), end)]

    def skip(self, beat: int) -> None:
        """Let the turns up to `beat` pass, at no cost for each."""
        self._beat = beat
