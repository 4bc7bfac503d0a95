"""Keeping Ctrl-C from landing in the middle of a step."""

import threading
from collections.abc import Callable

try:
    from .._kernel import call_uninterrupted
except ImportError:
    # A source tree that was never built can still run the NumPy backend.
    def call_uninterrupted(work: Callable[[], object], /) -> None:
        work()


def uninterrupted(work: Callable[[], object]) -> None:
    """Call `work`, and let a Ctrl-C that comes meanwhile take effect only afterwards."""
    # Python raises KeyboardInterrupt in the main thread alone.
    if threading.get_ident() == threading.main_thread().ident:
        call_uninterrupted(work)
    else:
        work()
