"""Ending cleanly on Ctrl-C and SIGTERM."""

import signal
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class StopSignal:
    """Turns the first signal into a flag and ignores the rest: ``ros2 launch`` and the terminal each send one.

    Attributes:
        received: The number of the signal, or 0.
        interrupts: Whether the signal also raises `SystemExit`, for long work that does not look at the flag.
    """

    def __init__(self, *, interrupts: bool = False) -> None:
        self.received = 0
        self.interrupts = interrupts
        for number in _SIGNALS:
            # nohup's choice stands.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._handle)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if not self.received:
            self.received = number
            if self.interrupts:
                raise SystemExit(0)

    def ignore_further(self) -> None:
        """Call this before exiting. Python drops its handlers on the way out, and a signal would then kill."""
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)
