"""A run's results as JSON, CSV and HTML."""

import csv
import io
import json
import os
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from pybullet_fleet_core import FleetError
from pybullet_fleet_core.scenario import (
    Incident,
    Latency,
    LevelMap,
    Orders,
    Results,
    RobotResult,
    Sample,
    Times,
)

SQUARE = ((0, 0, 10, 0), (10, 0, 10, 10), (10, 10, 0, 10), (0, 10, 0, 0))
RESULTS = Results(
    scenario="depot",
    seed=7,
    duration_s=1800.0,
    complete=True,
    timestep=0.1,
    backend="native",
    collision_response="stop",
    orders=Orders(created=40, done=30, waiting=8, in_progress=2),
    latency=Latency(100.0, 90.0, 170.0, 200.0, (0.0, 100.0, 200.0), (20, 10)),
    collisions=0,
    deadlocks=0,
    state_hash="ab" * 32,
    step_ms=0.5,
    real_time_factor=200.0,
    per_robot=(
        RobotResult("a", "lifters", 20, 700.5, Times(900, 300, 600, 0, 0)),
        RobotResult("b", "lifters", 10, 300.0, Times(450, 60, 300, 900, 90)),
    ),
    series=tuple(Sample(60.0 * minute, minute, 8, 1, 0, 1, 0, 0) for minute in range(31)),
    levels=(LevelMap("L1", SQUARE, (("pack", "station", 10, 10),), ((10, 10, 300.0), (0, 0, 60.0))),),
)
EMPTY = replace(
    RESULTS, duration_s=0.0, orders=Orders(), latency=None, step_ms=None, real_time_factor=None, series=(), levels=()
)


def named(name):
    """Results in which everything that a user can name has this name."""
    incidents = (Incident(1.0, (name, "b"), (0.0, 0.0, 0.0), f"{name} waits"),)
    return replace(
        RESULTS,
        scenario=name,
        orders=Orders(created=33, done=30, failed=3),
        failures=((f"{name} is gone", 3),),
        missing=(name,),
        collisions=1,
        deadlocks=1,
        first_collisions=incidents,
        first_deadlocks=incidents,
        standstills=incidents,
        per_robot=(RobotResult(name, name, 30, 1.0, Times(1800)),),
        levels=(LevelMap(name, SQUARE, ((name, name, 0, 0),), ((0, 0, 5.0),)),) * 2,
    )


def rows(text, **options):
    return list(csv.DictReader(io.StringIO(text), **options))


def page(results):
    """The report as a tree. It is well-formed XML but for its `meta` elements, so a stray bracket fails here."""
    return ElementTree.fromstring(re.sub(r"<meta [^>]*>", "", results.to_html()).encode())


def words(element):
    return " ".join(element.itertext())


def test_the_json_has_the_fixed_keys_and_the_totals_over_robots():
    data = json.loads(RESULTS.to_json())
    fixed = {"tasks_done": 30, "distance_m": 1000.5, "collisions": 0, "deadlocks": 0, "step_ms": 0.5}
    assert (fixed | {"real_time_factor": 200, "state_hash": "ab" * 32}).items() <= data.items()
    assert (data["robots"], data["orders_per_hour"], data["orders_per_robot_hour"]) == (2, 60, 30)
    assert data["time_s"] == {"driving": 1350, "waiting": 360, "working": 900, "charging": 900, "idle": 90, "down": 0}
    assert data["waits"][0] == {"level": "L1", "x": 10, "y": 10, "seconds": 300}


def test_the_json_is_strict_whatever_the_figures():
    odd = replace(RESULTS, step_ms=np.float32("nan"), real_time_factor=float("inf"), collisions=np.int64(3))
    data = json.loads(odd.to_json(), parse_constant=pytest.fail)
    assert (data["step_ms"], data["real_time_factor"], data["collisions"]) == (None, None, 3)


def test_the_summary_rows_of_different_runs_gather_under_one_header():
    (head, first), (other_head, second) = RESULTS.to_csv().splitlines(), EMPTY.to_csv().splitlines()
    assert head == other_head
    full, empty = rows("\n".join([head, first, second]))
    assert (full["scenario"], float(full["orders_per_hour"]), float(full["latency_p95_s"])) == ("depot", 60, 170)
    assert (float(empty["orders_per_hour"]), empty["latency_p95_s"], empty["step_ms"]) == (0, "", "")


def test_each_robot_has_a_row_that_names_its_run():
    found = [(row["seed"], row["name"], row["charging_s"]) for row in rows(RESULTS.to_csv(per_robot=True))]
    assert found == [("7", "a", "0"), ("7", "b", "900")]


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t=1", "\r=1", "\uff1d1", "a;=1", 'a",=1', "a\n=1"]
)
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula_to_a_spreadsheet(name, delimiter):
    for text in (named(name).to_csv(), named(name).to_csv(per_robot=True)):
        _, cells = csv.reader(io.StringIO(text), delimiter=delimiter)
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@", "\uff1d"))]


@pytest.mark.parametrize("name", ['Größe, "3"', "倉庫-1", "a-b=c"])
def test_an_ordinary_name_comes_back_from_every_file(name, tmp_path):
    named(name).to_csv(tmp_path / "r.csv", per_robot=True)
    named(name).to_json(tmp_path / "r.json")
    assert rows((tmp_path / "r.csv").read_text(encoding="utf-8"))[0]["name"] == name
    assert json.loads((tmp_path / "r.json").read_bytes())["scenario"] == name


@pytest.mark.parametrize("name", ["<script>x</script>", "</title></svg><img>", '" onload="x', "&lt;", "]]>--><!--"])
def test_a_name_changes_the_text_of_the_report_and_never_its_elements(name):
    plain, marked = page(named("NAME")), page(named(name))
    assert [(each.tag, each.attrib) for each in marked.iter()] == [(each.tag, each.attrib) for each in plain.iter()]
    assert words(marked) == words(plain).replace("NAME", name)


def test_no_output_holds_a_character_that_a_terminal_obeys():
    results = named("a\x1b[2J\x9b\x07\x00\u202e\udc80")
    for text in (results.to_json(), results.to_csv(), results.to_csv(per_robot=True), results.to_html()):
        assert text.replace("\n", "").isprintable()


def test_the_report_needs_nothing_outside_itself():
    assert not re.search(r"<script|<link|<img|src=|href=|url\(|@import", RESULTS.to_html())


def test_the_map_puts_the_longest_wait_where_it_was():
    report = page(RESULTS)
    worst, second = ({key: float(ring.get(key)) for key in ("cx", "cy")} for ring in report.iter("circle"))
    # Ten metres east and ten north: as far right as up.
    assert worst["cx"] - second["cx"] == pytest.approx(second["cy"] - worst["cy"])
    assert worst["cx"] > second["cx"]
    assert "1 (10.0, 10.0) pack 5 min 83.3%" in words(report)


def test_the_plots_are_to_scale():
    rate, _, latency, *_ = page(RESULTS).iter("svg")
    ticks = {each.text: float(each.get("y")) - 4 for each in rate.iter("text") if each.get("text-anchor") == "end"}
    # An order a minute is a level line at 60 an hour.
    assert {float(pair.split(",")[1]) for pair in rate.find("polyline").get("points").split()} == {ticks["60"]}
    tall, short = (float(bar.get("height")) for bar in latency.iter("rect"))
    assert tall == pytest.approx(2 * short)


def test_the_alarm_gives_a_real_cause_of_failure_however_many_others_there_are():
    failed = replace(RESULTS, orders=Orders(9, failed=9), failures=(("Other causes.", 8), ("It was gone.", 1)))
    assert "9 ORDERS FAILED. 1 of them: It was gone." in failed.to_html()


def test_the_report_opens_with_what_went_wrong():
    def alarms(results):
        return [each.text for each in page(results).iter("p") if each.get("class") == "alarm"]

    assert alarms(RESULTS) == []
    found = alarms(replace(named("cart"), complete=False))
    assert [re.match(r"[\dA-Z ]+", text)[0] for text in found] == [
        "INCOMPLETE",
        "1 COLLISION",
        "1 DEADLOCK",
        "2 ROBOTS AT A STANDSTILL ",
        "3 ORDERS FAILED",
        "1 MODEL MISSING",
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"per_robot": ()},
        {"series": (Sample(0, 0, 0, 0, 0, 0, 0, 0),) * 2},
        {"levels": (LevelMap(""), LevelMap("dot", places=(("a", "place", 1, 1),), waits=((1, 1, 0.0),)))},
        {"latency": Latency(0, 0, 0, 0, (0, 0), (1,))},
    ],
)
def test_a_run_with_nothing_in_it_still_has_a_report(changes):
    results = replace(EMPTY, **changes)
    assert "0 created" in words(page(results))
    assert not re.search(r"\b(nan|inf)\b", results.to_html())


def test_a_write_that_fails_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FleetError, match=r"r\.html: No space left"):
        RESULTS.to_html(tmp_path / "r.html")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("r.html", "old")]


def test_a_link_stays_a_link_and_a_pipe_is_not_replaced(tmp_path):
    (tmp_path / "latest.json").symlink_to("run.json")
    assert RESULTS.to_json(tmp_path / "latest.json") == (tmp_path / "run.json").read_text()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FleetError, match="pipe, not a file"):
        RESULTS.to_json(tmp_path / "pipe")
    assert ((tmp_path / "latest.json").is_symlink(), (tmp_path / "pipe").is_fifo()) == (True, True)
