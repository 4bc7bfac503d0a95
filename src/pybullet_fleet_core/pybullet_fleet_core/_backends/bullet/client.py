"""The connection to PyBullet, and the only module that imports it."""

import ctypes
import os
import subprocess
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...errors import UnsupportedError

_WINDOW_PROBE = "import os, pybullet; os._exit(pybullet.connect(pybullet.GUI) < 0)"
_PROBE_SECONDS = 60


@contextmanager
def _silence() -> Iterator[None]:
    """PyBullet prints from C, past `sys.stdout`, and into a buffer that would come out when the process ends."""
    flush = partial(ctypes.CDLL(None).fflush, None)
    flush()
    saved = {}
    with Path(os.devnull).open("wb") as nowhere:
        try:
            for stream in (1, 2):
                # A daemon may have closed it.
                with suppress(OSError):
                    saved[stream] = os.dup(stream)
                    os.dup2(nowhere.fileno(), stream)
            yield
        finally:
            flush()
            for stream, copy in saved.items():
                os.dup2(copy, stream)
                os.close(copy)


@cache
def load() -> Any:
    """The `pybullet` module."""
    try:
        with _silence():
            import pybullet
    except ImportError as error:
        raise UnsupportedError(
            f'physics="pybullet" needs PyBullet ({error}). Install it with: pip install pybullet'
        ) from None
    return pybullet


def _check_display() -> None:
    """PyBullet ends the process if it cannot open its window, so another process tries first."""
    display = os.environ.get("DISPLAY")
    if not display:
        raise UnsupportedError("PyBullet's window needs an X display, and DISPLAY is not set.")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        command = [sys.executable, "-c", _WINDOW_PROBE]
        subprocess.run(command, env=environment, capture_output=True, timeout=_PROBE_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        raise UnsupportedError(
            f"PyBullet cannot open its window on the display {display!r}. It needs an X server with OpenGL."
        ) from None


def _disconnect(module: Any, number: int) -> None:
    with _silence(), suppress(module.error):
        module.disconnect(physicsClientId=number)


class Client:
    """PyBullet's constants, and its functions bound to one connection."""

    def __init__(self, *, window: bool = False) -> None:
        self._module = module = load()
        if window:
            _check_display()
        try:
            with _silence():
                self._number = module.connect(module.GUI if window else module.DIRECT)
                if window:
                    self._set_up_window()
        except module.error as error:
            raise UnsupportedError(f"PyBullet cannot start: {error}") from None
        if self._number < 0:
            raise UnsupportedError("PyBullet has no connection left. Close the physics of simulations that are done.")
        self.close = weakref.finalize(self, _disconnect, module, self._number)
        self.made = 0
        """A measure of the memory that PyBullet has taken since its last reset, and that only a reset gives back."""
        self.window = window

    def _set_up_window(self) -> None:
        self.configureDebugVisualizer(self.COV_ENABLE_GUI, 0)
        # The mouse would pull at bodies, with forces that no recording holds.
        self.configureDebugVisualizer(self.COV_ENABLE_MOUSE_PICKING, 0)
        # Its thread prints when it first draws, which this waits for.
        self.getCameraImage(1, 1, renderer=self.ER_BULLET_HARDWARE_OPENGL)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        if callable(value) and name != "error":
            value = partial(value, physicsClientId=self._number)
        setattr(self, name, value)
        return value
