"""A level from above, with the spots where robots waited."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle

import numpy as np

from .markup import Markup, element, legend, picture, table
from .plots import round_step
from .results import Incident, LevelMap
from .words import counted, figure, point, span

_WIDTH, _MARGIN = 1040, 40
_HEAT = ("#fee3a2", "#fdb863", "#f57c35", "#d7301f", "#7f0000")
_HEAT_SIZES = (0.5, 0.62, 0.75, 0.88, 1.0)
_HEAT_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)
"""Of the longest wait, up to which each colour reaches. A few queues dwarf the rest, so the steps are ratios."""
_KIND_COLORS = {
    "station": "#0b5cad",
    "charger": "#00875f",
    "rack": "#c3cad4",
    "place": "#64748b",
    "lift": "#8e4fb0",
    "door": "#0e9bb5",
}
_OTHER_COLORS = ("#c2559b", "#334155")
_UNLABELLED = ("rack", "charger")
_MOST_LABELS, _LONGEST_LABEL, _RANKED = 30, 22, 5

_Spot = tuple[float, float, float]


class _View:
    """Metres to pixels, with y up and the same scale both ways."""

    def __init__(self, level: LevelMap) -> None:
        lanes = np.array(level.lanes, float).reshape(-1, 4)
        others = [place[2:] for place in level.places] + [wait[:2] for wait in level.waits]
        corners = np.vstack([lanes.reshape(-1, 2), np.array(others, float).reshape(-1, 2)])
        low, high = corners.min(axis=0), corners.max(axis=0)
        width, depth = np.maximum(high - low, 4.0).tolist()
        tallest = 820 if len(lanes) > 300 else 520
        self.scale: float = min((_WIDTH - 4 * _MARGIN) / width, (tallest - 2 * _MARGIN) / depth, 60.0)
        self.height: float = depth * self.scale + 2 * _MARGIN
        self._middle: list[float] = ((low + high) / 2).tolist()
        lengths = np.hypot(*(lanes[:, 2:] - lanes[:, :2]).T)
        pitch = float(np.median(lengths)) if len(lengths) else 1.0
        self.dot = min(max(pitch * self.scale, 6.0), 22.0)
        """The room, in pixels, that a node has to itself."""

    def at(self, x: float, y: float) -> tuple[float, float]:
        return _WIDTH / 2 + (x - self._middle[0]) * self.scale, self.height / 2 - (y - self._middle[1]) * self.scale

    def move(self, x: float, y: float) -> str:
        return "{:.1f},{:.1f}".format(*self.at(x, y))

    def dots(self, points: Iterable[Sequence[float]], color: str, size: float, shape: str) -> Markup:
        """All in one path, since ten thousand elements make a page slow."""
        path = "".join(f"M{self.move(x, y)}h.01" for x, y, *_ in points)
        return element("path", d=path, stroke=color, stroke_width=size, stroke_linecap=shape)


def floor_maps(levels: Sequence[LevelMap], incidents: Sequence[Incident]) -> list[Markup]:
    """A map of each level, all on one scale of colours, each with a table of its worst spots."""
    views = [(level, _View(level)) for level in levels if level.lanes or level.places or level.waits]
    spots = [_spots(level, view) for level, view in views]
    longest = max((each[0][2] for each in spots if each), default=0.0)
    parts = []
    for (level, view), waits in zip(views, spots, strict=True):
        if len(views) > 1:
            parts.append(element("h3", level.name))
        # A level has no height to tell which incidents are on it.
        parts += _one_map(level, view, waits, longest, incidents if len(views) == 1 else ())
        parts.append(_worst(level, waits) if waits else element("p", "No robot waited here.", class_="note"))
    return parts


def _spots(level: LevelMap, view: _View) -> list[_Spot]:
    """The waits, longest first. One that another would hide is added to it."""
    reach = 0.6 * view.dot / view.scale
    cells: dict[tuple[int, int], list[float]] = {}
    for x, y, seconds in sorted(level.waits, key=lambda wait: -wait[2]):
        if seconds > 0:
            cells.setdefault((round(x / reach), round(y / reach)), [x, y, 0.0])[2] += seconds
    return sorted(((x, y, seconds) for x, y, seconds in cells.values()), key=lambda spot: -spot[2])


def _one_map(
    level: LevelMap, view: _View, waits: list[_Spot], longest: float, incidents: Sequence[Incident]
) -> list[Markup]:
    both_ways = dict.fromkeys((min(lane[:2], lane[2:]), max(lane[:2], lane[2:])) for lane in level.lanes)
    lanes = "".join(f"M{view.move(*start)}L{view.move(*end)}" for start, end in both_ways)
    marks = [element("path", d=lanes, class_="lanes", stroke_width=max(view.dot / 14, 0.6))]
    heat = []
    for color, size, low, high in zip(_HEAT, _HEAT_SIZES, (0.0, *_HEAT_SHARES), _HEAT_SHARES, strict=False):
        within = [spot for spot in waits if low * longest < spot[2] <= high * longest]
        marks.append(view.dots(within, color, view.dot * size, "round"))
        heat.append((color, f"up to {span(high * longest)}"))
    places, kinds = _places(level, view)
    marks += places
    for incident in incidents:
        marks.append(
            element("path", d=f"M{view.move(*incident.position[:2])}m-5,-5l10,10m0,-10l-10,10", class_="cross")
        )
    taken: list[tuple[float, float]] = []
    for rank, spot in enumerate(waits[:_RANKED], 1):
        x, y = view.at(*spot[:2])
        marks.append(element("circle", cx=x, cy=y, r=view.dot / 2 + 1, class_="ring"))
        x, y = x + view.dot / 2 + 2, y + view.dot / 2 + 9
        while any(abs(x - other[0]) < 10 and abs(y - other[1]) < 13 for other in taken):
            x += 10
        taken.append((x, y))
        marks.append(element("text", str(rank), x=x, y=y, class_="label rank"))
    metres = round_step(50 / view.scale)
    marks.append(element("path", d=f"M12,{view.height - 14:.0f}v5h{metres * view.scale:.1f}v-5", class_="axis"))
    marks.append(element("text", f"{figure(metres)} m", x=18, y=view.height - 14))
    keys = [legend(heat, "round")] if waits else []
    about = "Crosses mark the first collisions and deadlocks, and the standstills."
    note = [element("p", about, class_="note")] if incidents else []
    return [*keys, legend(kinds), picture("Map of where robots wait", _WIDTH, view.height, *marks), *note]


def _places(level: LevelMap, view: _View) -> tuple[list[Markup], list[tuple[str, str]]]:
    """The marks of the named places, and their legend. The rarest kinds get labels, as far as there is room."""
    by_kind = defaultdict(list)
    for name, kind, x, y in level.places:
        by_kind[kind].append((x, y, name))
    marks: list[Markup] = []
    labels, kinds, spare, room = [], [], cycle(_OTHER_COLORS), _MOST_LABELS
    boxes: list[tuple[float, float, float]] = []
    for kind, places in sorted(by_kind.items(), key=lambda item: len(item[1])):
        color = _KIND_COLORS.get(kind) or next(spare)
        size = view.dot * 0.45 if kind == "rack" else max(view.dot * 0.45, 4.5)
        marks.insert(0, view.dots([place[:2] for place in places], color, size, "square"))
        kinds.append((color, f"{kind or 'other'} ({len(places):,})"))
        if kind in _UNLABELLED or len(places) > room:
            continue
        room -= len(places)
        for *position, name in places:
            text = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
            (x, y), half = view.at(*position), 3.4 * len(text)
            if all(abs(x - box[0]) > half + box[2] or abs(y - box[1]) > 13 for box in boxes):
                boxes.append((x, y, half))
                labels.append(element("text", text, x=x, y=y - view.dot / 2 - 3, text_anchor="middle", class_="label"))
    return [*marks, *labels], kinds


def _worst(level: LevelMap, waits: list[_Spot]) -> Markup:
    total, rows = math.fsum(spot[2] for spot in waits), []
    for rank, (x, y, seconds) in enumerate(waits[:_RANKED], 1):
        nearest = min(((math.dist((x, y), place[2:]), place[0]) for place in level.places), default=None)
        near = "" if nearest is None else nearest[1] + f", {nearest[0]:.1f} m away" * (nearest[0] >= 0.5)
        rows.append((str(rank), point(x, y), near, span(seconds), f"{seconds / total:.1%}"))
    return table((f"Worst of {counted(len(waits), 'spot')}", "x, y in m", "Nearest place", "Waited", "Share"), rows, 3)
