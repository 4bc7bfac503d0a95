"""What Rerun shows besides the objects: lanes, chargers, routes, names, and marks for waits and collisions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import rerun as rr
from numpy.typing import NDArray

from .._models.network import Network
from .._reports.words import printable
from .._state.state import State
from .._state.table import Ints
from .._systems.routes import Routes
from ..geometry import Floats
from .census import KINDS, Levels, Strips, colliding, is_waiting, lanes_of
from .entities import Entities
from .palette import rgb

_MOST_LINES = 100
"""With more routes than this, they are sent once a second."""


def _lines(counts: Ints, points: NDArray[Any]) -> Any:
    # Rerun would convert a list of lines one by one.
    corners = rr.components.Position3DBatch(points).as_arrow_array()
    kind = rr.components.LineStrip3DBatch([]).as_arrow_array().type
    starts = np.append(0, np.cumsum(counts)).astype(np.int32)
    return rr.LineStrips3D.from_fields(strips=pa.ListArray.from_arrays(starts, corners, type=kind))


def _points(positions: NDArray[Any]) -> Any:
    return rr.Points3D.from_fields(positions=positions)


def _look(archetype: Any, color: str, pixels: float, **fields: Any) -> Callable[[], Any]:
    """With a size on the screen, so that a mark is seen from any distance."""
    return lambda: archetype.from_fields(colors=[rgb(color)], radii=[-pixels], **fields)


def _name_tags(names: list[str]) -> Any:
    """An instance of a mesh has no name. A dot shows one under the pointer, and shows a robot under its load."""
    return _look(rr.Points3D, "robot", 1.5, labels=list(map(printable, names)), show_labels=False)()


def _raised(points: NDArray[Any], height: float) -> NDArray[np.float32]:
    return np.asarray(np.add(points, (0.0, 0.0, height)), dtype=np.float32)


class Overlays:
    """Follows the overlays on one set of levels."""

    def __init__(self, entities: Entities, levels: Levels) -> None:
        self._show, self._clear, self._levels = entities.show, entities.clear, levels
        self._names: dict[int, list[str]] = {}
        self._paths = [entities.level(name) for name in levels.names]
        self._network: Network | None = None
        self._chargers: dict[str, Any] = {}
        self._routes_due = -np.inf

    def send_plan(self, state: State) -> None:
        """The lanes and the chargers."""
        if state.traffic.network is self._network and state.site.chargers == self._chargers:
            return
        self._network, self._chargers = state.traffic.network, dict(state.site.chargers)
        lanes, chargers = lanes_of(state), state.site.charger_points()
        for level, path in enumerate(self._paths):
            ends = _raised(lanes[self._levels.at(lanes[:, 0, 2]) == level], 0.02)
            data = np.full(len(ends), 2), ends.reshape(-1, 3)
            self._show(
                f"{path}/lanes", data, _lines, partial(rr.LineStrips3D.from_fields, colors=[0x8C9096FF], radii=0.02)
            )
            here = _raised(chargers[self._levels.at(chargers[:, 2]) == level], 0.02)
            look = partial(rr.Points3D.from_fields, colors=[rgb("charger")], radii=0.15)
            self._show(f"{path}/chargers", [here], _points, look)

    def send_routes(self, state: State, sample: Callable[[], Routes], time: float, *, last: bool) -> None:
        if time < self._routes_due and not last:
            return
        routes = sample()
        self._routes_due = time + (len(routes.rows) > _MOST_LINES) * (1 - 1e-6)
        strips, look = Strips(state, routes, self._levels), _look(rr.LineStrips3D, "route", 0.75)
        for level, path in enumerate(self._paths):
            counts, points = strips.on(level)
            self._show(f"{path}/routes", (counts, _raised(points, 0.05)), _lines, look)

    def send_marks(self, state: State, kinds: Ints, spans: Floats, contacts: Ints) -> None:
        """`spans` has the heights of each row's lowest and highest point."""
        table, tops = state.table, spans[:, 1].copy()
        cargo = np.flatnonzero(kinds == KINDS.index("cargo"))
        np.maximum.at(tops, table.carrier[cargo], tops[cargo])

        def above(rows: Ints, height: float) -> NDArray[np.float32]:
            return _raised(np.column_stack([table.position[rows, :2], tops[rows]]), height)

        robots, waiting = np.flatnonzero(kinds == KINDS.index("robot")), np.flatnonzero(is_waiting(state))
        groups = [(rows, self._levels.at(spans[rows, 0])) for rows in (robots, waiting, colliding(state, contacts))]
        for level, path in enumerate(self._paths):
            robots, waiting, hit = (rows[levels == level] for rows, levels in groups)
            self._show(f"{path}/waiting", [above(waiting, 0.1)], _points, _look(rr.Points3D, "waiting", 3))
            self._show(f"{path}/collisions", [above(hit, 0.2)], _points, _look(rr.Points3D, "collision", 7))
            if (names := list(map(state.names.__getitem__, robots.tolist()))) != self._names.get(level):
                self._names[level] = names
                self._clear(f"{path}/names")
            self._show(f"{path}/names", [above(robots, 0.02)], _points, partial(_name_tags, names))
