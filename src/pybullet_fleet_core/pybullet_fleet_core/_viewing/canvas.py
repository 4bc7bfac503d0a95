"""Drawing in metres on one of Pillow's images."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from .._state.table import Flags, Ints
from ..geometry import Floats
from .palette import rgb

FINE = 2
"""Pillow does not smooth edges, so a canvas has this many dots to the pixel each way."""


class Camera(NamedTuple):
    """The point in the middle, the pixels to a metre, and the size in pixels. North is up."""

    x: float
    y: float
    scale: float
    width: int
    height: int

    def pixels(self, points: NDArray[Any]) -> Floats:
        """From the top left corner."""
        offsets: Floats = (points[..., :2] - np.array([self.x, self.y])) * (self.scale, -self.scale)
        offsets += (self.width / 2, self.height / 2)
        return offsets

    def sees(self, points: NDArray[Any]) -> Flags:
        pixels = self.pixels(points)
        return np.asarray(((pixels >= 0) & (pixels <= (self.width, self.height))).all(axis=-1))


@cache
def font(size: int) -> Any:
    try:
        # It has far more letters than Pillow's own.
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:
        return ImageFont.load_default(size)


class Canvas:
    """Colours are keys of the palette, and widths are in pixels."""

    def __init__(self, camera: Camera, over: "Canvas | None" = None) -> None:
        self.camera = camera
        size = camera.width * FINE, camera.height * FINE
        self._image: Any = over._image.copy() if over else Image.new("RGB", size, rgb("paper"))
        self._draw = ImageDraw.Draw(self._image)

    def finished(self) -> Any:
        return self._image.reduce(FINE)

    def _in_view(self, shapes: NDArray[Any], margin: float) -> list[list[float]]:
        """The dots of those among `shapes`, (n, corners, 2 or 3), that may be seen."""
        dots = self.camera.pixels(shapes) * FINE
        if not len(dots):
            return []
        low, high = dots.min(axis=1) - margin * FINE, dots.max(axis=1) + margin * FINE
        seen = ((high >= 0) & (low <= self._image.size)).all(axis=1)
        flat: list[list[float]] = np.floor(dots[seen]).reshape(-1, 2 * dots.shape[1]).tolist()
        return flat

    def polygons(self, polygons: Floats, color: str, *, edge: float = 0.0) -> None:
        fill, width = rgb(color), round(edge * FINE)
        for corners in self._in_view(polygons, edge):
            self._draw.polygon(corners, fill)
            if width:
                self._draw.line(corners + corners[:2], fill, width)

    def segments(self, ends: NDArray[Any], color: str, width: float) -> None:
        fill, dots = rgb(color), max(round(width * FINE), 1)
        for line in self._in_view(ends, width):
            self._draw.line(line, fill, dots)

    def lines(self, counts: Ints, points: NDArray[Any], color: str, width: float) -> None:
        """`points` has those of one line after another."""
        starts = np.delete(np.arange(len(points)), np.cumsum(counts) - 1)
        self.segments(np.stack([points[starts], points[starts + 1]], axis=1), color, width)

    def discs(self, centres: NDArray[Any], color: str, radius: float, *, ring: float = 0.0) -> None:
        """With `ring`, only a rim of that width."""
        style = {"outline": rgb(color), "width": round(ring * FINE)} if ring else {"fill": rgb(color)}
        reach = radius * FINE - 0.5
        for x, y in self._in_view(centres[:, None], radius):
            self._draw.ellipse((x - reach, y - reach, x + reach, y + reach), **style)
