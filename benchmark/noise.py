"""Telling a real change from the machine's noise."""

import math
from typing import Literal, NamedTuple

import numpy as np

_RISK = 0.005
"""The chance that an end of the interval is on the wrong side of the true ratio."""


class Change(NamedTuple):
    """New over old: the estimate, and an interval around it."""

    low: float
    ratio: float
    high: float

    def verdict(self, tolerance: float) -> Literal["worse", "fine", "unsure"]:
        return "worse" if self.low > 1 + tolerance else "fine" if self.high <= 1 + 3 * tolerance else "unsure"


def _outliers(pairs: int) -> int:
    """How many of the averages of two ratios may lie beyond an end of the interval: Wilcoxon's critical value."""
    ways = np.ones(1)
    for rank in range(1, pairs + 1):
        ways = np.pad(ways, (0, rank)) + np.pad(ways, (rank, 0))
    return int((np.cumsum(ways) <= _RISK * 2.0**pairs).sum()) - 1


def change(old: list[float], new: list[float]) -> Change:
    """From runs in pairs, by Hodges and Lehmann's estimate. It asks only that noise is as likely on either side."""
    logs = np.log(np.divide(new, old))
    first, second = np.triu_indices(len(logs))
    averages, skipped = np.exp(np.sort(logs[first] + logs[second]) / 2).tolist(), _outliers(len(logs))
    if skipped < 0:
        return Change(0.0, float(np.median(averages)), math.inf)
    return Change(averages[skipped], float(np.median(averages)), averages[-1 - skipped])
