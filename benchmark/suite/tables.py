"""Figures as Markdown."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from .results import Measured, Values

_SAME_WORK = 0.15


def number(value: float) -> str:
    """With three digits that count."""
    value = float(f"{value:.3g}")
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0}f}"


def spread(values: Values) -> str:
    """The median, and the least and the most."""
    if len(values) < 2:
        return middle(values)
    return f"{middle(values)} ({number(min(values))} to {number(max(values))})"


def middle(values: Values) -> str:
    return number(median(values)) if values else ""


def count(values: Values) -> str:
    return f"{median(values):,.0f}" if values else ""


def share(values: Values) -> str:
    return f"{median(values):.1%}" if values else ""


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |".replace("  |", " |") for row in (heads, ["---"] * len(heads), *rows))


Column = tuple[str, Callable[[Values], str]]
"""A figure's name, and how it is shown."""
STEP: Mapping[str, Column] = {"ms per step": ("step_ms", spread)}
WORK: Mapping[str, Column] = {"Metres driven": ("distance_m", count), "Collisions": ("collisions", count)}


def by_case(measured: Measured, columns: Mapping[str, Column], cases: Iterable[str] | None = None) -> str:
    names = [name for name in cases or measured.commands if name in measured.figures]
    rows = [[name, *(show(measured.of(name, figure)) for figure, show in columns.values())] for name in names]
    return table(["Case", *columns], rows)


class Claim(NamedTuple):
    """A figure or a ratio, and its target."""

    title: str
    values: Values
    least: float | None = None
    most: float | None = None
    valid: bool = True
    """False if a run did not do its work. A fleet that stands still is fast too."""

    def verdict(self) -> str:
        if not self.values or (self.least is None and self.most is None):
            return ""
        if not self.valid:
            return "**void**: the work was not done"
        low, high = -math.inf if self.least is None else self.least, math.inf if self.most is None else self.most
        target = f"at most {high:,g}" if self.least is None else f"at least {low:,g}"
        return target if low <= median(self.values) <= high else f"{target}: **missed**"


def claims(*rows: Claim) -> str:
    return table(
        ["", "Measured", "Target"], ([row.title, spread(row.values), row.verdict()] for row in rows if row.values)
    )


def same_work(measured: Measured, first: str, second: str, figure: str = "distance_m") -> bool:
    ratios = measured.ratio(first, second, figure)
    return bool(ratios) and all(1 - _SAME_WORK < ratio < 1 / (1 - _SAME_WORK) for ratio in ratios)
