"""The device's copies of the host's arrays, padded to a few sizes so that few programs are compiled."""

from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from ..._state.table import COLUMNS, Ints
from ..parts import Parts
from ..scene import Scene
from .collider import Statics
from .vectors import Array


def bucket(count: int, least: int) -> int:
    """The size to pad `count` items to: `least` times a power of four up to 1,024, and a power of two from there."""
    while least < count:
        least *= 4 if least < 1024 else 2
    return least


def padded(array: NDArray[Any], size: int, fill: Any = 0) -> NDArray[Any]:
    """Always a copy, since on the CPU a device array can share the memory that it is made from."""
    grown = np.empty((size, *array.shape[1:]), dtype=array.dtype)
    grown[: len(array)], grown[len(array) :] = array, fill
    return grown


def pieces_of(scene: Scene, rows: Ints) -> tuple[Ints, Ints]:
    """For each part of any of `rows`, the index of its row among them and its own in the scene's parts."""
    solid = np.flatnonzero(scene.kit[rows] >= 0)
    part, owner = scene.part_rows(rows[solid])
    return solid[owner], part


def statics_of(scene: Scene, least: int) -> Statics:
    """On the host. Padding costs a step nothing here, since these are only looked up in."""
    parts: Parts = scene.statics
    vertices = np.concatenate([parts.vertices, scene.parts.vertices])
    size = bucket(len(parts.shape), least)
    tables = (padded(table, size) for table in (parts.shape, parts.frame, scene.static_owner))
    tree, corners = padded(scene.tree, 2 * size), padded(vertices, bucket(len(vertices), 4 * least))
    shape, frame, owner = tables
    return Statics(shape, frame, owner, tree, np.int32(len(scene.tree) // 2), corners, np.int32(len(parts.vertices)))


class Mirror:
    """Commands and systems write into the host's arrays without notice, so a change is found by comparing bytes."""

    def __init__(self) -> None:
        self._copies: dict[str, tuple[bytes, Array]] = {}
        self._sources: tuple[object, ...] = (None, None)
        self._statics: Statics

    def put(self, name: str, array: NDArray[Any], size: int, fill: Any = 0) -> Array:
        """`array` on the device. It is sent only if it differs from what is there under that name."""
        content, (known, copy) = array.tobytes(), self._copies.get(name, (None, ()))
        if content != known or len(copy) != size:
            copy = jax.device_put(padded(array, size, fill))
            self._copies[name] = content, copy
        return copy

    def columns(self, scene: Scene, names: tuple[str, ...], size: int) -> list[Array]:
        table, count = scene.state.table, scene.state.count
        return [self.put(name, getattr(table, name)[:count], size, COLUMNS[name].default) for name in names]

    def fetch(self, scene: Scene, columns: dict[str, Array]) -> None:
        """Write columns that the device has computed into the table, and keep them there for the next step."""
        for name, copy in columns.items():
            column = getattr(scene.state.table, name)[: scene.state.count]
            column[:] = np.asarray(copy)[: len(column)]
            self._copies[name] = column.tobytes(), copy

    def statics(self, scene: Scene) -> Statics:
        # Neither is ever changed in place.
        sources = scene.statics, scene.parts.vertices
        if any(new is not old for new, old in zip(sources, self._sources, strict=True)):
            self._sources, self._statics = sources, jax.device_put(statics_of(scene, 4096))
        return self._statics
