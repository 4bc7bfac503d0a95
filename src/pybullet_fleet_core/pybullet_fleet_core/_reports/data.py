"""Results for other programs: JSON and CSV."""

import csv
import io
import json
import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from .results import STATES, Results
from .words import printable

_RUN = (
    *("scenario", "robots", "seed", "duration_s", "complete", "timestep", "backend", "collision_response"),
    *("tasks_done", "orders_per_hour", "orders_per_robot_hour", "distance_m", "collisions", "deadlocks"),
    *("robots_standing", "step_ms", "real_time_factor", "state_hash"),
)
_DETAILS = (
    *("orders", "latency", "time_s", "missing"),
    *("first_collisions", "first_deadlocks", "standstills", "per_robot", "series"),
)
_ORDERS = ("created", "waiting", "in_progress", "failed")
_LATENCY = ("mean_s", "median_s", "p95_s", "max_s")


def as_json(results: Results) -> str:
    """A line for each key, and for each record of a list: short enough to read, and easy to compare."""
    content = {key: _plain(getattr(results, key)) for key in (*_RUN, *_DETAILS)}
    content["failures"] = [_plain({"cause": cause, "orders": count}) for cause, count in results.failures]
    content["waits"] = [
        _plain({"level": level.name, "x": x, "y": y, "seconds": seconds})
        for level in results.levels
        for x, y, seconds in level.waits
    ]
    lines = []
    for key, value in content.items():
        if value and isinstance(value, list):
            items = ",\n".join(f"    {json.dumps(item, allow_nan=False)}" for item in value)
            lines.append(f'  "{key}": [\n{items}\n  ]')
        else:
            lines.append(f'  "{key}": {json.dumps(value, allow_nan=False)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def summary_row(results: Results) -> dict[str, Any]:
    """The single figures, as plain values. The keys are the same for every run."""
    times = results.time_s
    row = {key: getattr(results, key) for key in _RUN}
    row |= {f"orders_{key}": getattr(results.orders, key) for key in _ORDERS}
    row |= {f"latency_{key}": getattr(results.latency, key, None) for key in _LATENCY}
    row |= {f"{state}_s": getattr(times, state) for state in STATES}
    row["missing_models"] = len(results.missing)
    return dict(_plain(row))


def summary_csv(results: Results) -> str:
    row = summary_row(results)
    return csv_table(list(row), [list(row.values())])


def robots_csv(results: Results) -> str:
    run = ("scenario", "robots", "seed")
    own = ("name", "fleet", "tasks_done", "distance_m")
    rows = (
        [getattr(part, key) for part, keys in ((results, run), (robot, own), (robot.time_s, STATES)) for key in keys]
        for robot in results.per_robot
    )
    return csv_table([*run, *own, *(f"{state}_s" for state in STATES)], rows)


def csv_table(heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(_cell, heads))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return _plain(value)
    # A spreadsheet runs what starts like a formula, in quotes too, and may split cells at semicolons.
    return ";".join(
        f"'{part}" if unicodedata.normalize("NFKC", part).lstrip(' "').startswith(("=", "+", "-", "@")) else part
        for part in printable(value).split(";")
    )


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
