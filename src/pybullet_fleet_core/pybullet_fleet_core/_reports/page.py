"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from . import plots, summary
from .floor_map import floor_maps
from .markup import Markup, element, legend, table
from .results import STATES, Incident, Results, Sample
from .words import counted, figure, length, point, span

_BLUE = "#2f7ec7"
_STATE_COLORS = dict(zip(STATES, (_BLUE, "#e8702a", "#1a9e77", "#9b6fc4", "#cbd2db", "#3b4452"), strict=True))
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)
_RATE_INTERVALS = 24
_ROBOTS_SHOWN = 20


def as_html(results: Results) -> str:
    style = Markup(Path(__file__).with_name("report.css").read_text(encoding="utf-8"))
    head = element("head", _HEAD, element("title", f"{results.scenario}: results"), element("style", style))
    maps = floor_maps(results.levels, (*results.first_collisions, *results.first_deadlocks, *results.standstills))
    body = element(
        "body",
        element("h1", results.scenario),
        element("p", summary.setting(results), class_="setting"),
        *(element("p", alarm, class_="alarm") for alarm in summary.alarms(results)),
        _headlines(results),
        element("div", *_order_plots(results), *_robot_plots(results), class_="plots"),
        _card("Where robots wait", "All robots' waits for one another and for equipment.", *maps) if maps else "",
        _incidents("Collisions", results.collisions, results.first_collisions),
        _incidents("Deadlocks", results.deadlocks, results.first_deadlocks),
        _standstills(results),
        _failures(results),
        _robots(results),
        _card("Missing models", "", table(["Model"], ([name] for name in results.missing))) if results.missing else "",
        element("p", f"Steps of {results.timestep:g} s: {summary.speed(results)}.", class_="note"),
        element("p", f"State hash {results.state_hash}", class_="note"),
    )
    return f"<!DOCTYPE html>\n{element('html', head, body, lang='en')}\n"


def _card(title: str, note: str, *content: str) -> Markup:
    return element("section", element("h2", title), element("p", note, class_="note") if note else "", *content)


def _nothing(why: str) -> Markup:
    return element("p", why, class_="nothing")


def _headlines(results: Results) -> Markup:
    latency, waiting = results.latency, summary.time_shares(results)["waiting"]
    tiles = [
        ("Orders per hour", figure(results.orders_per_hour), f"{figure(results.orders_per_robot_hour)} per robot"),
        ("Orders done", f"{results.orders.done:,}", f"of {results.orders.created:,} created"),
        ("Median latency", span(latency.median_s), f"95% in {span(latency.p95_s)}")
        if latency
        else ("Median latency", "none", "no order is done"),
        ("Waiting", f"{waiting:.1%}", "of the robots' time"),
        ("Collisions", f"{results.collisions:,}", f"in {length(results.distance_m)} driven"),
        ("Deadlocks", f"{results.deadlocks:,}", ""),
    ]
    bad = {"Collisions": results.collisions, "Deadlocks": results.deadlocks}
    boxes = [
        element("div", name, element("b", value, class_="bad" if bad.get(name) else ""), note)
        for name, value, note in tiles
    ]
    return element("div", *boxes, class_="tiles")


def _series(results: Results) -> Sequence[Sample]:
    """From the start of the run to its end: the nearest sample stands in there, with the true count of orders."""
    series = list(results.series)
    if series and series[0].time_s > 0:
        series.insert(0, replace(series[0], time_s=0.0, orders_done=0))
    if series and series[-1].time_s < results.duration_s:
        series.append(replace(series[-1], time_s=results.duration_s, orders_done=results.orders.done))
    return series


def _order_plots(results: Results) -> list[Markup]:
    series, latency = _series(results), results.latency
    rate = backlog = _nothing("The run is too short to plot.")
    if len(series) > 1:
        times = np.array([sample.time_s for sample in series])
        done = np.array([sample.orders_done for sample in series])
        # Between two samples so few orders end that their rate would be mostly noise.
        intervals = max(min(_RATE_INTERVALS, len(series) // 3, results.orders.done // 8), 1)
        ends = np.linspace(0, len(series) - 1, intervals + 1).round().astype(int)
        rates = np.diff(done[ends]) * 3600 / np.maximum(np.diff(times[ends]), 1e-9)
        rate = plots.over_time("Orders per hour", times[ends].repeat(2)[1:-1], [(_BLUE, rates.repeat(2))])
        backlog = plots.over_time("Orders waiting", times, [(_BLUE, [sample.orders_waiting for sample in series])])
    spread = _nothing("No order is done.")
    if latency and latency.counts:
        spread = plots.durations("Order latency", latency.edges_s, latency.counts, _BLUE)
    about = f"Orders by the time from creation to completion: {summary.latency(results)}."
    return [
        _card("Orders per hour", f"{figure(results.orders_per_hour)} over the whole run, its start included.", rate),
        _card("Orders waiting for a robot", f"{summary.order_counts(results)}.", backlog),
        _card("Order latency", about if latency else "", spread),
    ]


def _robot_plots(results: Results) -> list[Markup]:
    series, shares = _series(results), summary.time_shares(results)
    states = _nothing("The run is too short to plot.")
    if len(series) > 1:
        layers = [(color, [getattr(sample, state) for sample in series]) for state, color in _STATE_COLORS.items()]
        states = plots.over_time("Robots in each state", [sample.time_s for sample in series], layers)
    key = legend((color, f"{state} {shares[state]:.1%}") for state, color in _STATE_COLORS.items())
    return [_card("What robots do", "Robots in each state, and its share of their time.", key, states)]


def _incidents(title: str, count: int, firsts: Sequence[Incident]) -> str:
    if not firsts:
        return ""
    rows = [(f"{each.time_s:,.1f} s", point(*each.position), summary.who(each)) for each in firsts]
    note = f"The first {len(firsts):,} of {count:,}." if count > len(firsts) else ""
    return _card(title, note, table(("Time", "x, y, z in m", "Who"), rows, words=3))


def _standstills(results: Results) -> str:
    rows = [(f"{each.time_s:,.0f} s", point(*each.position), summary.why(each)) for each in results.standstills]
    note = "Robots that at the end were down, had waited for two minutes, or had a tree that failed."
    return _card("Standstills", note, table(("Since", "x, y, z in m", "Cause"), rows, words=3)) if rows else ""


def _failures(results: Results) -> str:
    rows = [(cause, f"{count:,}") for cause, count in summary.failures(results)]
    return _card("Failed orders", "", table(("Cause", "Orders"), rows)) if rows else ""


def _robots(results: Results) -> str:
    if not results.per_robot:
        return ""
    heads = ("Robot", "Fleet", "Orders", "Metres", *(state.capitalize() for state in STATES))
    rows = []
    for robot in sorted(results.per_robot, key=lambda robot: -robot.time_s.waiting):
        seconds = [getattr(robot.time_s, state) for state in STATES]
        shares = (f"{value / (sum(seconds) or 1):.1%}" for value in seconds)
        rows.append((robot.name, robot.fleet, f"{robot.tasks_done:,}", f"{robot.distance_m:,.0f}", *shares))
    parts = [table(heads, rows[:_ROBOTS_SHOWN], words=2)]
    if others := rows[_ROBOTS_SHOWN:]:
        parts.append(
            element("details", element("summary", counted(len(others), "more robot")), table(heads, others, 2))
        )
    return _card("Robots", "Those that waited longest come first.", *parts)
