"""Throughput against the size of the fleet, or against what is varied in its place."""

import io
import math
import warnings
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from .._reports.words import printable
from ..errors import UnsupportedError
from .planning import described
from .report import CONFIDENCE, Report, Row
from .varying import ROBOTS, spelt

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STATES = {
    "driving": "#2f7ec7",
    "waiting": "#e8702a",
    "working": "#1a9e77",
    "charging": "#9b6fc4",
    "idle": "#cbd2db",
    "down": "#3b4452",
}
_COLORS = ("#2f7ec7", "#e8702a", "#1a9e77", "#9b6fc4", "#d1435b", "#8c6d31", "#3b4452")
_MARKERS = "osD^vP"
_LEGEND_ROWS = 16


def png(report: Report) -> bytes:
    try:
        import matplotlib
    except ImportError:
        raise UnsupportedError("The plot needs Matplotlib: pip install matplotlib.") from None
    data = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure(report).savefig(data, format="png", dpi=110, bbox_inches="tight")
    return data.getvalue()


def figure(report: Report) -> "Figure":
    """Each combination of the other keys is a series. A single series also shows where the robots' time goes."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    changing = [name for name in report.varied if len({spelt(row["values"][name]) for row in report.summary}) > 1]
    along = min(changing, key=lambda name: (name != ROBOTS, not name.endswith(".count")), default=ROBOTS)
    values = [_value(row, along) for row in report.summary]
    numeric = bool(changing) and all(type(value) in (int, float) for value in values)
    labels = list(dict.fromkeys(map(spelt, values)))

    def place(row: Row) -> float:
        return float(_value(row, along) if numeric else labels.index(spelt(_value(row, along))))

    def series_of(row: Row) -> str:
        return printable(described({name: row["values"][name] for name in changing if name != along}))

    series, runs = defaultdict(list), defaultdict(list)
    for row in report.summary:
        series[series_of(row)].append((place(row), row))
    for run in report.runs:
        if run["status"] == "done":
            runs[series_of(run)].append((place(run), run["orders_per_hour"]))
    with_shares = numeric and len(series) == 1
    drawing = Figure(figsize=(10 if with_shares else 6.5, 4), layout="constrained" if with_shares else None)
    panels = drawing.subplots(1, 1 + with_shares, squeeze=False, sharex=True)[0]
    # Side by side, so that one interval does not hide another.
    gap = 0.008 * (max(values) - min(values)) if numeric else 0.08
    for number, (label, points) in enumerate(series.items()):
        points.sort(key=lambda point: point[0])
        shift = gap * min(1, 6 / len(series)) * (number - (len(series) - 1) / 2)
        _draw_series(panels[0], number, label, points, runs[label], shift, numeric)
    counts = [row["runs"] for row in report.summary]
    seeds = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(max(counts))
    about = f"mean of {seeds} seeds, {CONFIDENCE:.0%} interval" if max(counts) > 1 else "one seed, so no interval"
    panels[0].set_title(f"{printable(report.name)}: {about}", fontsize=11)
    panels[0].set(ylabel="Orders per hour", ylim=(0, max(panels[0].dataLim.y1 * 1.08, 1)), axisbelow=True)
    panels[0].grid(color="#e7ebf0")
    if len(series) > 1:
        columns = math.ceil(len(series) / _LEGEND_ROWS)
        panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9, ncols=columns)
    if with_shares:
        _draw_shares(panels[1], [point for point in series[""] if point[1]["driving_share"] is not None])
    if not numeric:
        slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if sum(map(len, labels)) > 50 else {}
        panels[0].set_xticks(range(len(labels)), list(map(printable, labels)), **slant)
        panels[0].set_xlim(-0.5, len(labels) - 0.5)
    elif all(type(value) is int for value in values):
        panels[0].xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    for axes in panels:
        axes.set_xlabel("Robots" if along == ROBOTS else printable(along))
        axes.spines[["top", "right"]].set_visible(False)
    return drawing


def _value(row: Row, name: str) -> Any:
    return row[ROBOTS] if name == ROBOTS else row["values"][name]


def _draw_series(
    axes: "Axes",
    number: int,
    label: str,
    points: list[tuple[float, Row]],
    runs: list[tuple[float, float]],
    shift: float,
    joined: bool,
) -> None:
    """What is not known is NaN, which leaves a gap."""
    color, marker = _COLORS[number % len(_COLORS)], _MARKERS[number % len(_MARKERS)]
    means, highs = (
        [math.nan if row[key] is None else row[key] for _, row in points]
        for key in ("orders_per_hour", "orders_per_hour_high")
    )
    halves = [high - mean for high, mean in zip(highs, means, strict=True)]
    errors = None if all(map(math.isnan, halves)) else halves
    style: dict[str, Any] = {"marker": marker, "markersize": 5, "linestyle": "-" if joined else "", "capsize": 3}
    axes.errorbar([x + shift for x, _ in points], means, errors, color=color, label=label, **style)
    axes.scatter([x + shift for x, _ in runs], [rate for _, rate in runs], s=8, color=color, alpha=0.35, linewidths=0)


def _draw_shares(axes: "Axes", points: list[tuple[float, Row]]) -> None:
    from matplotlib.ticker import PercentFormatter

    layers = [[row[f"{state}_share"] for _, row in points] for state in _STATES]
    axes.set_title("Share of the robots' time", fontsize=11)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if points:
        drawn = axes.stackplot([x for x, _ in points], layers, colors=list(_STATES.values()))
        axes.legend(drawn[::-1], list(_STATES)[::-1], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        # The layers would take the margin from the panel that shares this axis.
        axes.use_sticky_edges = False
