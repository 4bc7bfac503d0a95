"""A whole picture: the time, a panel for each level, a scale bar and a legend."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from .._reports.plots import round_step
from .._reports.words import counted
from .._state.state import State
from ..errors import InvalidValueError, UnknownNameError
from .canvas import Camera, font
from .census import KINDS, Levels, kinds_of
from .outlines import extent_of
from .palette import rgb
from .panel import Panel, Survey, shortened
from .sources import Moment

_HEAD, _LINE, _LEFT, _RIGHT, _TICKS = 30, 20, 38, 10, 18
"""In pixels: the heading, a line of the legend or a panel's title, and the margins of a panel."""
_BAR = 130
"""The room for the scale bar."""
_FOLLOWED = 20.0
"""The metres that are shown across, around a robot that is followed."""
_GREY = (112, 118, 125)


class Framing(NamedTuple):
    """What to look at, as `render` takes it, and checked."""

    level: str | None
    region: Sequence[float] | None
    follow: str | None
    width: int
    height: int | None


def clock(seconds: float) -> str:
    """As ``--at`` takes it, and in hours and minutes too."""
    text, minutes = f"t = {seconds:.2f}".removesuffix("0") + " s", int(seconds + 0.005) // 60
    return f"{text} ({minutes // 60}:{minutes % 60:02}:{int(seconds + 0.005) % 60:02})" if minutes else text


def _keys(state: State) -> list[tuple[str, str]]:
    """The colour and the words of each entry of the legend."""
    kinds = kinds_of(state)
    present = {KINDS[kind] for kind in np.unique(kinds[kinds >= 0])}
    keys = [(key, key) for key in ("robot", "waiting", "cargo", "route", "collision")]
    if "movable" in present:
        models = np.unique(state.table.model[: state.count][kinds == KINDS.index("movable")]).tolist()
        names = sorted({shortened(state.models[key].name) for key in models})
        keys.append(("movable", ", ".join(names) if len(", ".join(names)) <= 16 else "movable"))
    keys += [(kind, kind) for kind in ("door", "lift", "dispenser", "ingestor") if kind in present]
    return keys + [("charger", "charger")] * bool(state.site.chargers)


class Sheet:
    """The layout is settled by the first moment, so that all frames of an animation share it."""

    def __init__(self, state: State, framing: Framing) -> None:
        self._levels, self._follow, width = Levels(state), framing.follow, framing.width
        self._shown = list(range(len(self._levels.names)))
        if framing.level is not None:
            if framing.level not in self._levels.names:
                raise UnknownNameError.among("level", framing.level, self._levels.names)
            self._shown = [self._levels.names.index(framing.level)]
        if framing.follow is not None:
            if framing.follow not in state.rows:
                raise UnknownNameError.among("object", framing.follow, state.rows)
            self._shown, low, high = [0], np.zeros(2), np.array([_FOLLOWED, _FOLLOWED * 0.625])
        elif framing.region is not None:
            low, high = np.reshape(framing.region, (2, 2))
        else:
            low, high = extent_of(state, self._levels)
            margin = max((high - low).max() / 80, 1.0)
            low, high = low - margin, high + margin
        self._panels = [Panel(self._levels) for _ in self._shown]
        self._title = _LINE * (len(self._levels.names) > 1)
        self._legend, x, y = [], _LEFT + _BAR, 0
        for color, words in _keys(state):
            room = round(font(12).getlength(words)) + 32
            x, y = (_LEFT, y + _LINE) if x + room > width else (x, y)
            self._legend.append((color, words, x, y))
            x += room
        self._foot = y + _LINE + 8
        self._arrange(low.tolist(), high.tolist(), width, framing.height)

    def _arrange(self, low: list[float], high: list[float], width: int, height: int | None) -> None:
        """Choose the number of columns that shows the levels largest."""
        across, deep, count = high[0] - low[0], high[1] - low[1], len(self._shown)
        room, options = (height or width) - _HEAD - self._foot, []
        for columns in range(1, count + 1):
            wide = width // columns - _LEFT - _RIGHT
            tall = room // math.ceil(count / columns) - self._title - _TICKS
            options.append((min(wide / across, tall / deep), columns, wide, tall))
        scale, self._columns, wide, tall = max(options)
        if min(wide, tall) < 40:
            raise InvalidValueError(f"The picture is too small for {counted(count, 'level')}. Give a larger size.")
        tall = tall if height else min(max(math.ceil(deep * scale), 40), tall)
        self._camera = Camera((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, scale, wide, tall)
        self._pitch = width // self._columns, tall + self._title + _TICKS
        needed = _HEAD + self._foot + self._pitch[1] * math.ceil(count / self._columns)
        self.size = width, height or needed + needed % 2

    def corner(self, index: int) -> tuple[int, int]:
        """The top left pixel of a panel."""
        row, column = divmod(index, self._columns)
        return column * self._pitch[0] + _LEFT, _HEAD + row * self._pitch[1] + self._title

    def draw(self, moment: Moment) -> Any:
        survey, state = Survey.of(moment, self._levels), moment.state
        # The camera stays where it was if the object has gone.
        if (followed := None if self._follow is None else state.rows.get(self._follow)) is not None:
            x, y, _ = state.table.position[followed].tolist()
            self._camera, self._shown = self._camera._replace(x=x, y=y), [int(survey.levels[followed])]
        image = Image.new("RGB", self.size, rgb("paper"))
        draw = ImageDraw.Draw(image)
        for index, (panel, level) in enumerate(zip(self._panels, self._shown, strict=True)):
            left, top = self.corner(index)
            image.paste(panel.draw(survey, level, self._camera, followed), (left, top))
            self._axes(draw, left, top)
            if self._title:
                title = f"{shortened(self._levels.names[level])}, at z = {self._levels.elevations[level]:g} m"
                draw.text((left, top - 5), title, rgb("ink"), font(12), "ls")
        robots, time = int((survey.kinds == KINDS.index("robot")).sum()), clock(moment.time)
        counts = f"{counted(robots, 'robot')}, {survey.waiting.sum():,} waiting"
        counts += f", {counted(state.collision_count, 'collision')} so far"
        draw.text((_LEFT, 20), time, rgb("ink"), font(15), "ls")
        if _LEFT + font(15).getlength(time) + font(12).getlength(counts) + 20 < self.size[0]:
            draw.text((self.size[0] - _RIGHT, 20), counts, _GREY, font(12), "rs")
        self._footer(draw)
        return image

    def _axes(self, draw: Any, left: int, top: int) -> None:
        """Coordinates, to choose a region by."""
        camera, step = self._camera, round_step(70 / self._camera.scale)
        bottom = top + camera.height
        draw.rectangle((left - 1, top - 1, left + camera.width, bottom), outline=rgb("lane"))
        for upright, middle, length in ((False, camera.x, camera.width), (True, camera.y, camera.height)):
            reach = (length / 2 - 4) / camera.scale
            for index in range(math.ceil((middle - reach) / step), math.floor((middle + reach) / step) + 1):
                text, offset = f"{index * step:.10g}", (index * step - middle) * camera.scale
                if upright:
                    y = top + length / 2 - offset
                    draw.line((left - 4, y, left - 1, y), _GREY)
                    # A number that is cut off would read as another.
                    if font(10).getlength(text) <= _LEFT - 6:
                        draw.text((left - 6, y), text, _GREY, font(10), "rm")
                else:
                    x = left + length / 2 + offset
                    draw.line((x, bottom, x, bottom + 3), _GREY)
                    draw.text((x, bottom + 5), text, _GREY, font(10), "mt")

    def _footer(self, draw: Any) -> None:
        line, metres = self.size[1] - self._foot + _LINE // 2 + 2, round_step(28 / self._camera.scale)
        end = _LEFT + metres * self._camera.scale
        draw.line((_LEFT, line - 3, _LEFT, line + 3, end, line + 3, end, line - 3), rgb("ink"))
        draw.text((end + 6, line), f"{metres:g} m", rgb("ink"), font(12), "lm")
        for color, words, x, y in self._legend:
            box = x, line + y - 5, x + 10, line + y + 5
            if color == "route":
                draw.line((x - 2, line + y, x + 11, line + y), rgb(color), 2)
            elif color == "collision":
                draw.ellipse(box, outline=rgb(color), width=2)
            else:
                (draw.ellipse if color in ("robot", "waiting", "charger") else draw.rectangle)(box, rgb(color))
            draw.text((x + 16, line + y), words, rgb("ink"), font(12), "lm")
