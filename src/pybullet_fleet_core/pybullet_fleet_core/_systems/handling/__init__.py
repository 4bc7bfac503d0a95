"""Goods handling: joints, picking and dropping, and conveyors."""

from ..._backends.scene import Scene
from ..._state.table import Ints


def take_signal(scene: Scene, row: int, bits: int) -> None:
    """The backend has signalled something about an object that has no drive."""


def displaced(scene: Scene, rows: Ints) -> None:
    """Take note that `rows` were teleported, or changed their collision mode."""


def forget(scene: Scene, rows: Ints) -> None:
    """Drop all that refers to objects that are about to be removed."""
