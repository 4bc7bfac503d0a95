"""Plots as inline SVG."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Floats
from .markup import Markup, element, picture
from .words import figure

_WIDTH, _HEIGHT = 500, 230
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 482, 12, 188
_MOST_BARS = 40


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


class _Axes:
    """From zero to `right` along x, and from zero to a round number above `top` along y."""

    def __init__(self, right: float, top: float) -> None:
        self.right = right if right > 0 else 1.0
        self.x_step = round_step(self.right / 7)
        self.y_step = round_step(max(top / 5, 1))
        self.top = max(1, math.ceil(top / self.y_step - 1e-9)) * self.y_step

    def x(self, value: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * value / self.right

    def y(self, value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * value / self.top

    def points(self, xs: Floats, ys: Floats) -> str:
        return " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))

    def around(self, title: str, x_label: str, marks: Sequence[Markup]) -> Markup:
        parts = [element("text", x_label, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 5, text_anchor="middle")]
        for index in range(round(self.top / self.y_step) + 1):
            y = self.y(index * self.y_step)
            parts.append(element("path", d=f"M{_LEFT},{y:.1f}H{_RIGHT}", class_="grid" if index else "axis"))
            parts.append(element("text", figure(index * self.y_step), x=_LEFT - 8, y=y + 4, text_anchor="end"))
        for index in range(int(self.right / self.x_step + 1e-9) + 1):
            x = self.x(index * self.x_step)
            parts.append(element("path", d=f"M{x:.1f},{_BOTTOM}v4", class_="axis"))
            parts.append(element("text", figure(index * self.x_step), x=x, y=_BOTTOM + 18, text_anchor="middle"))
        return picture(title, _WIDTH, _HEIGHT, *parts, *marks)


def over_time(title: str, seconds: ArrayLike, layers: Sequence[tuple[str, ArrayLike]]) -> Markup:
    """Areas, each a colour and its values, stacked from the first up. A single one is drawn as a line."""
    times = np.asarray(seconds, float)
    unit, scale = _time_unit(times[-1])
    times = times / scale
    tops = np.cumsum([np.asarray(values, float) for _, values in layers], axis=0)
    axes, below, marks = _Axes(times[-1], tops.max()), np.zeros(len(times)), []
    for (color, _), top in zip(layers, tops, strict=True):
        outline = f"{axes.points(times, top)} {axes.points(times[::-1], below[::-1])}"
        marks.append(element("polygon", points=outline, fill=color, fill_opacity=0.92 if len(layers) > 1 else 0.12))
        below = top
    if len(layers) == 1:
        marks.append(element("polyline", points=axes.points(times, below), stroke=layers[0][0], class_="curve"))
    return axes.around(title, f"simulated {unit}", marks)


def durations(title: str, edges: Sequence[float], counts: Sequence[int], color: str) -> Markup:
    """A histogram of times. Uneven or very many bins are shared out among even ones, so that heights compare."""
    used = int(np.flatnonzero(counts).max(initial=0)) + 1
    unit, scale = _time_unit(edges[used])
    borders, heights = np.array(edges[: used + 1], float) / scale, np.array(counts[:used], float)
    if used > _MOST_BARS or not np.allclose(np.diff(borders), borders[1] - borders[0]):
        step = round_step(borders[-1] / _MOST_BARS)
        even = np.arange(math.ceil(borders[-1] / step) + 1.0) * step
        borders, heights = even, np.diff(np.interp(even, borders, np.r_[0, np.cumsum(heights)]).round())
    return _bars(title, unit, borders, heights, color)


def _bars(title: str, x_label: str, borders: Floats, heights: Floats, color: str) -> Markup:
    axes, marks = _Axes(borders[-1], heights.max()), []
    for low, high, count in zip(borders.tolist(), borders[1:].tolist(), heights.tolist(), strict=False):
        if count > 0:
            tip = element("title", f"{figure(low)} to {figure(high)}: {figure(count)}")
            left, top, width = axes.x(low), axes.y(count), axes.x(high) - axes.x(low)
            marks.append(element("rect", tip, x=left, y=top, width=width * 0.92, height=_BOTTOM - top, fill=color))
    return axes.around(title, x_label, marks)


def _time_unit(longest: float) -> tuple[str, int]:
    if longest <= 300:
        return "seconds", 1
    return ("minutes", 60) if longest <= 3 * 3600 else ("hours", 3600)
