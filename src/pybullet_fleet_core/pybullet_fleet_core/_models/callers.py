"""Where a warning belongs."""

import inspect
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def callers_level() -> int:
    """The stack level of the first code outside this package, so that a warning points at the user's line."""
    level, frame = 0, inspect.currentframe()
    while frame and Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
        level, frame = level + 1, frame.f_back
    return level
