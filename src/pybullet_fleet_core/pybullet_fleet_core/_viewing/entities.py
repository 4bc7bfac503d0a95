"""Rerun's entities: their paths, and sending what one shows only when that has changed."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import rerun as rr
from numpy.typing import NDArray

TIMELINE, EVENTS, LEVELS, LIFTS = "time", "/events", "/levels", "/lifts"


class Labels:
    """Parts of paths for names from users' files: plain, and never the same for two things."""

    def __init__(self) -> None:
        self._given: dict[Hashable, str] = {}
        self._taken: dict[str, int] = {}

    def of(self, thing: Hashable, name: str) -> str:
        if thing not in self._given:
            # Rerun keeps parts that begin with two underscores for itself.
            label = stem = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")[:60] or "unnamed"
            while label in self._taken:
                self._taken[stem] += 1
                label = f"{stem}-{self._taken[stem]}"
            self._given[thing], self._taken[label] = label, 1
        return self._given[thing]


class Entities:
    """What the viewer has been told."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self._levels = Labels()
        self._shown: dict[str, Sequence[NDArray[Any]]] = {}

    def level(self, name: str) -> str:
        return f"{LEVELS}/{self._levels.of(name, name)}"

    def show(
        self, path: str, data: Sequence[NDArray[Any]], content: Callable[..., Any], look: Callable[[], Any]
    ) -> None:
        """Have `path` show ``content(*data)``, or nothing if `data` is empty. ``look()`` is sent when it appears."""
        before = self._shown.get(path)
        if not len(data[0]):
            self.clear(path)
        elif before is None or not all(map(np.array_equal, before, data)):
            self.stream.log(path, *([look()] if before is None else []), content(*data), strict=True)
            self._shown[path] = data

    def clear(self, path: str) -> None:
        # A mesh without any pose would be drawn once, at the origin.
        if self._shown.pop(path, None) is not None:
            self.stream.log(path, rr.Clear(recursive=False))

    def clear_all(self) -> None:
        for path in list(self._shown):
            self.clear(path)
