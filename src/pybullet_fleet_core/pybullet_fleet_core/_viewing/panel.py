"""One level from above."""

from typing import Any, NamedTuple

import numpy as np
from PIL import ImageDraw

from .._reports.words import printable
from .._state.model_store import digest_of
from .._state.state import State
from .._state.table import Flags, Ints
from ..geometry import Floats, quat_to_yaw
from .canvas import Camera, Canvas, font
from .census import BELOW, HEADROOM, KINDS, Levels, Strips, colliding, heights, is_waiting, kinds_of, lanes_of
from .footprints import footprints
from .outlines import on_level, outlines, placed
from .palette import rgb
from .sources import Moment

_SMALLEST = 2.5
"""The radius, in pixels, that a robot or a workcell has at least."""
_ARROW = np.array([0.7, -0.4 + 0.48j, -0.15, -0.4 - 0.48j])
"""For a robot whose nearest side is 1 from its middle."""
_MOST_NAMES, _LONGEST_NAME = 20, 32


def shortened(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


class Survey(NamedTuple):
    """What all panels need to know of a moment. The arrays have an item for each row."""

    state: State
    kinds: Ints
    levels: Ints
    waiting: Flags
    hit: Ints
    """The rows that are in a collision."""
    routes: Strips

    @classmethod
    def of(cls, moment: Moment, levels: Levels) -> "Survey":
        state = moment.state
        on = levels.at(state.table.position[: state.count, 2] + heights(state)[:, 0])
        hit, routes = colliding(state, moment.contacts), Strips(state, moment.routes, levels)
        return cls(state, kinds_of(state), on, is_waiting(state), hit, routes)


class Panel:
    """It keeps the building's shapes, and their picture while the camera stands."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._plan_key: object = None
        self._shapes: dict[str, list[Floats]] = {}
        self._ground: Canvas | None = None

    def _background(self, survey: Survey, level: int, camera: Camera) -> Canvas:
        state, scenery = survey.state, survey.kinds == KINDS.index("static")
        table, rows, chargers = state.table, np.flatnonzero(scenery), state.site.charger_points()
        arrays = table.position[rows], table.orientation[rows], state.joints.data[state.joints.indices(rows)], chargers
        models = [digest_of(state.models[key]) for key in table.model[rows].tolist()]
        key = level, state.traffic.network, models, [array.tobytes() for array in arrays]
        if key != self._plan_key:
            lanes, self._plan_key, self._ground = lanes_of(state), key, None
            self._shapes = {"floor": [], "static": [], "lane": [lanes[self._levels.at(lanes[:, 0, 2]) == level]]}
            for parts in placed(state, scenery, static=True):
                for kind, found in zip(
                    ("floor", "static"), on_level(parts, self._levels.elevations[level]), strict=True
                ):
                    self._shapes[kind] += outlines(found) if len(found.shape) else ()
        if self._ground is None or self._ground.camera != camera:
            self._ground = canvas = Canvas(camera)
            for polygons in self._shapes["floor"]:
                canvas.polygons(polygons, "floor")
            canvas.segments(self._shapes["lane"][0], "lane", min(camera.scale / 20, 2))
            canvas.discs(chargers[self._levels.at(chargers[:, 2]) == level], "charger", max(0.3 * camera.scale, 1.5))
            for polygons in self._shapes["static"]:
                # A wall's faces are upright, and have no area from above.
                canvas.polygons(polygons, "static", edge=1)
        return self._ground

    def draw(self, survey: Survey, level: int, camera: Camera, followed: int | None) -> Any:
        canvas, state = Canvas(camera, self._background(survey, level, camera)), survey.state
        here, elevation, position = survey.levels == level, self._levels.elevations[level], state.table.position
        lifts = np.flatnonzero(survey.kinds == KINDS.index("lift"))
        for _, polygons in footprints(state, lifts, (elevation + BELOW, elevation + HEADROOM)):
            canvas.polygons(polygons, "lift")
        radii = np.zeros(state.count)
        for kind in KINDS[KINDS.index("door") : KINDS.index("robot")]:
            if kind == "cargo":
                width = min(max(camera.scale / 12, 0.5), 2)
                canvas.lines(*survey.routes.on(level), "route", width)
                if followed is not None:
                    canvas.lines(*survey.routes.on(level, followed), "robot", width + 1)
            rows = np.flatnonzero(here & (survey.kinds == KINDS.index(kind)))
            for some, polygons in footprints(state, rows):
                canvas.polygons(polygons, kind, edge=2 * (kind == "door"))
                _widen(radii, some, polygons, position)
            if kind in ("dispenser", "ingestor"):
                canvas.discs(position[rows], kind, _SMALLEST + 1)
        robots = np.flatnonzero(here & (survey.kinds == KINDS.index("robot")))
        _draw_robots(canvas, survey, robots, radii)
        hit = survey.hit[here[survey.hit]]
        for radius in np.unique(sizes := np.round(np.maximum(radii[hit] * camera.scale, _SMALLEST) + 5)):
            canvas.discs(position[hit[sizes == radius]], "collision", radius, ring=2)
        image, seen = canvas.finished(), robots[camera.sees(position[robots])]
        named = [] if followed is None or not here[followed] else [followed]
        _write_names(image, camera, state, named + seen.tolist() * (len(seen) <= _MOST_NAMES), radii)
        return image


def _widen(radii: Floats, rows: Ints, polygons: Floats, position: Floats) -> None:
    reach = np.sqrt(((polygons - position[rows, None, :2]) ** 2).sum(axis=2).max(axis=1))
    radii[rows] = np.maximum(radii[rows], reach)


def _draw_robots(canvas: Canvas, survey: Survey, robots: Ints, radii: Floats) -> None:
    state, scale = survey.state, canvas.camera.scale
    position, inner, middle = state.table.position, np.zeros(state.count), np.zeros((state.count, 2))
    for rows, polygons in footprints(state, robots):
        for color, which in (("robot", ~survey.waiting[rows]), ("waiting", survey.waiting[rows])):
            canvas.polygons(polygons[which], color)
        _widen(radii, rows, polygons, position)
        sides = (polygons + np.roll(polygons, 1, axis=1)) / 2 - polygons.mean(axis=1, keepdims=True)
        # The arrow goes on the part that has most room for it.
        roomier = (room := np.linalg.norm(sides, axis=2).min(axis=1)) > inner[rows]
        inner[rows[roomier]], middle[rows[roomier]] = room[roomier], polygons[roomier].mean(axis=1)
    small = robots[radii[robots] * scale < _SMALLEST]
    for color, which in (("robot", ~survey.waiting[small]), ("waiting", survey.waiting[small])):
        canvas.discs(position[small[which]], color, _SMALLEST)
    cargo = np.flatnonzero((survey.kinds == KINDS.index("cargo")) & np.isin(state.table.carrier[: state.count], robots))
    # A load that its robot would hide goes on top.
    for _, polygons in footprints(state, cargo[radii[cargo] < radii[state.table.carrier[cargo]]]):
        canvas.polygons(polygons, "cargo")
    large = robots[inner[robots] * scale > _SMALLEST]
    arrows = _ARROW * (inner[large] * np.exp(1j * quat_to_yaw(state.table.orientation[large])))[:, None]
    canvas.polygons(np.stack([arrows.real, arrows.imag], axis=2) + middle[large, None], "paper")


def _write_names(image: Any, camera: Camera, state: State, rows: list[int], radii: Floats) -> None:
    """Above each robot, or else below it, unless another name is there."""
    draw, letters = ImageDraw.Draw(image), font(11)
    taken: list[tuple[float, float, float]] = []
    for row in dict.fromkeys(rows):
        text, (x, y) = shortened(state.names[row]), camera.pixels(state.table.position[row])
        half, gap = letters.getlength(text) / 2 + 2, max(radii[row] * camera.scale, _SMALLEST) + 10
        x = min(max(x, half), camera.width - half)
        for height in (y - gap, y + gap)[int(y - gap < 7) :]:
            if all(abs(x - at) > half + room or abs(height - other) > 13 for at, other, room in taken):
                taken.append((x, height, half))
                draw.text((x, height), text, rgb("ink"), letters, "mm", stroke_width=1, stroke_fill=rgb("paper"))
                break
