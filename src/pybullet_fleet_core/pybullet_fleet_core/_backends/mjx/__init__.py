"""Dynamics in MuJoCo MJX. Only `shapes` and `mjcf` can be imported before `import_mjx` has succeeded."""

import contextlib
import io
from collections.abc import Callable, Mapping
from functools import cache

from ..._models.description import Model
from ..._state.timers import Timers
from ...errors import UnsupportedError
from ..dynamics.batch import Batch, Records
from ..dynamics.setup import Setup

INSTALL = "pip install 'mujoco-mjx==4.2.*', in a virtual environment, since it brings NumPy 2"

Solve = Callable[[Setup, dict[int, Batch], Mapping[int, Model], Timers], list[tuple[Batch, Records]]]


@cache
def import_mjx() -> None:
    try:
        # It prints that it has not found Warp, which is of no use here.
        with contextlib.redirect_stdout(io.StringIO()):
            import mujoco.mjx  # noqa: F401
    except ImportError as error:
        raise UnsupportedError(f"physics='mjx' cannot be loaded: {error}. Install it with {INSTALL}.") from error


def load_mjx() -> Solve:
    import_mjx()
    from .engine import solve

    return solve
