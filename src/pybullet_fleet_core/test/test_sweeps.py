"""What a sweep checks, keeps and reports. None of it needs Ray, since the runs are in the folder already."""

import csv
import json
import math
import re
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scenario_files import STORE, write
from sweep_scenes import HALL, MESH, hall, single_hash

from pybullet_fleet_core import FleetWarning
from pybullet_fleet_core._cli import main
from pybullet_fleet_core._sweeps import builds, plot
from pybullet_fleet_core._sweeps.folder import opened
from pybullet_fleet_core._sweeps.planning import Request, plan
from pybullet_fleet_core._sweeps.report import Report, interval
from pybullet_fleet_core._sweeps.working import run_pack

SPEED = "fleets.courier.limits.max_speed"


@pytest.fixture(autouse=True)
def without_ray(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "ray", None)


@pytest.fixture
def scenario(tmp_path):
    return hall(tmp_path / "site")


def finish(scenario, *vary, **options):
    """Do a sweep's runs as its workers would."""
    with tempfile.TemporaryFile() as packs, opened(Path("scenario.sweep")) as folder:
        sweep = plan(Request(str(scenario), vary, **options), packs)
        for case in sweep.cases:
            if case.key not in folder.kept:
                folder.keep(case, run_pack(sweep.pack(case), sweep.backend))
        return Report(sweep, folder.kept)


def sweep(capsys, scenario, *options):
    status = main(["sweep", str(scenario), *options])
    return status, *capsys.readouterr()


def statuses(capsys, scenario, *options):
    return [run["status"] for run in json.loads(sweep(capsys, scenario, "--json", *options)[1])["runs"]]


def test_every_combination_gives_what_the_file_would_with_those_values(scenario, tmp_path):
    runs = finish(scenario, "fleets[0].count=1,2", f"{SPEED}=0.5,1", seeds=2, seed=7).runs
    wanted = [
        single_hash(hall(tmp_path / "site", count, speed), seed=seed)
        for count in (1, 2)
        for speed in (0.5, 1.0)
        for seed in (7, 8)
    ]
    assert [run["state_hash"] for run in runs] == wanted
    assert len(set(wanted)) == 8


def test_a_value_can_be_a_list_and_lie_in_a_section_that_the_file_lacks(tmp_path):
    runs = finish(write(tmp_path, STORE), "fleets.0.battery.initial=[0.3, 0.5],0.9", duration=5).runs
    for run, initial in zip(runs, ([0.3, 0.5], 0.9), strict=True):
        fleets = [{**STORE["fleets"][0], "battery": {"initial": initial}}]
        assert run["state_hash"] == single_hash(write(tmp_path, STORE, fleets=fleets), duration=5)


def test_a_value_under_an_alias_changes_in_the_named_place_alone(tmp_path):
    def file(first, second):
        fleets = [
            {"name": name, "model": "rack_lifter", "count": 1, "limits": limits}
            for name, limits in (("a", first), ("b", second))
        ]
        return write(tmp_path, STORE, fleets=fleets)

    both = {"max_speed": 1.0}
    assert "*id001" in file(both, both).read_text()
    (run,) = finish(file(both, both), "fleets.b.limits.max_speed=0.5", duration=5).runs
    assert run["state_hash"] == single_hash(file(both, {"max_speed": 0.5}), duration=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vary robot=1,2", "--vary robot: a scenario has no such key. Closest: robots,"),
        ("--vary fleets.0.limits.max_sped=1", f"Closest: {SPEED},"),
        ("--vary max_speed=1", f"Closest: {SPEED},"),
        ("--vary duration=1", "Closest: settings.duration,"),
        ("--vary settings.duration.x=1", "Closest: settings.duration,"),
        ("--vary x-base.speed=1", "no such key"),
        ("--vary fleets.corier.count=1", "called 'corier'. Known: courier."),
        ("--vary orders.1.per_hour=1", "called '1'. Known: 0."),
        ("--vary faults.0.at=1", "the scenario has no faults"),
        ("--vary dispatch.rule=nearest,oldset", "With dispatch.rule=oldset, seed=0: "),
        (f"--vary {SPEED}=1,fast", "max_speed must be a number, not 'fast'"),
        ("--vary robots=1,50", "With robots=50, seed=0: "),
        ("--vary robots=1,2.5", "With robots=2.5"),
        ("--vary robots=null", "With robots=null"),
        ("--vary orders.0.to=0_0,nowhere", "called 'nowhere'"),
        ("--vary robots", "KEY=VALUE,VALUE"),
        ("--vary robots=", "has no values"),
        ("--vary robots=1,,2", "cannot read '1,,2'"),
        ("--vary robots=1,2,1", "has the value 1 twice"),
        ("--vary fleets.0.count=1 --vary fleets.courier.count=2", "set the same value"),
        ("--vary robots=1,2 --robots 3", "set the same value"),
        ("--vary settings.seed=1,2", "--seeds"),
        ("--vary backend=native,numpy", "with --backend"),
        ("--seeds 0", "--seeds"),
        ("--jobs 0", "--jobs"),
        ("--address http://head", "HOST:PORT"),
        ("--out site/hall.world", "is a file"),
    ],
)
def test_a_fault_in_any_combination_is_named_before_anything_runs(scenario, capsys, options, message):
    status, out, err = sweep(capsys, scenario, *options.split())
    assert (status, out) == (1, "")
    assert message in err
    assert not Path("scenario.sweep").exists()


def test_a_value_that_changes_nothing_is_pointed_out(scenario):
    with pytest.warns(FleetWarning, match="description=a and description=b are the very same run"):
        finish(scenario, "description=a,b", duration=1)


def test_without_ray_the_error_says_how_to_get_it(scenario, capsys):
    status, _, err = sweep(capsys, scenario)
    assert status == 1
    assert "pip install 'ray>=" in err


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("hall.world", HALL.format(x=2)),
        ("models/pillar/pillar.obj", MESH.replace("v 0 0 1", "v 0 0 2")),
        ("graph.yaml", ("4.0", "4.5")),
        ("scenario.yaml", ("always_waiting: 5", "always_waiting: 6")),
    ],
    ids=["world", "mesh", "graph", "scenario"],
)
def test_results_of_files_that_have_changed_are_not_used(scenario, capsys, file, text):
    finish(scenario)
    path = scenario.parent / file
    before = path.read_text()
    path.write_text(text if isinstance(text, str) else before.replace(*text))
    assert statuses(capsys, scenario) == ["not run"]
    assert not Path("scenario.sweep/throughput.png").exists()
    path.write_text(f"{before}\n")
    assert statuses(capsys, scenario) == ["done"]


def test_results_of_another_duration_backend_or_build_are_not_used(scenario, capsys, monkeypatch):
    finish(scenario)
    assert statuses(capsys, scenario, "--duration", "41") == statuses(capsys, scenario, "--backend", "numpy")
    assert statuses(capsys, scenario, "--backend", "numpy") == ["not run"]
    part = builds._part
    monkeypatch.setattr(builds, "_part", lambda name: "another" if name == "kernel" else part(name))
    assert statuses(capsys, scenario) == ["not run"]


def test_a_torn_last_line_costs_only_its_own_run(scenario, capsys):
    finish(scenario, seeds=2)
    journal = Path("scenario.sweep/finished.jsonl")
    journal.write_bytes(journal.read_bytes()[:-40])
    assert statuses(capsys, scenario, "--seeds", "3") == ["done", "not run", "not run"]
    finish(scenario, seeds=3)
    assert statuses(capsys, scenario, "--seeds", "3") == ["done"] * 3


def test_a_folder_that_is_in_use_or_has_other_files_of_those_names_is_refused(scenario, capsys):
    with opened(Path("scenario.sweep")):
        assert "Another sweep is writing" in sweep(capsys, scenario)[2]
    Path("site/runs.csv").write_text("mine")
    assert "runs.csv would be overwritten" in sweep(capsys, scenario, "--out", "site")[2]
    assert Path("site/runs.csv").read_text() == "mine"


def test_intervals_are_those_of_a_table_of_student_s_t():
    assert interval([1, 3]) == pytest.approx((2, 2 - 12.706, 2 + 12.706), abs=1e-3)
    half = 2.776 * math.sqrt(2.5 / 5)
    assert interval([1, 2, 3, 4, 5]) == pytest.approx((3, 3 - half, 3 + half), abs=1e-3)
    assert (interval([4]), interval([])) == ((4, None, None), (None, None, None))


def test_the_table_the_files_and_the_json_tell_the_same(scenario, capsys):
    options = ("--vary", "robots=1,2", "--vary", f"{SPEED}=0.5,1", "--seeds", "2")
    finish(scenario, *options[1:4:2], seeds=2)
    status, out, _ = sweep(capsys, scenario, *options, "--json")
    content = json.loads(out)
    runs, summary = (
        list(csv.DictReader(Path(f"scenario.sweep/{name}.csv").read_text().splitlines()))
        for name in ("runs", "summary")
    )
    assert (status, content["complete"]) == (0, True)
    assert [run["state_hash"] for run in runs] == [run["state_hash"] for run in content["runs"]]
    assert [(row["robots"], row[SPEED]) for row in summary] == [("1", "0.5"), ("1", "1"), ("2", "0.5"), ("2", "1")]
    means = np.reshape([int(run["tasks_done"]) * 90 for run in runs], (4, 2)).mean(axis=1).tolist()
    assert min(means) > 0
    assert [float(row["orders_per_hour"]) for row in summary] == means
    assert [row["orders_per_hour"] for row in content["summary"]] == means
    lines = sweep(capsys, scenario, *options)[1].splitlines()[-4:]
    assert [float(line.split()[3]) for line in lines] == means


def test_the_plot_has_a_series_for_each_other_value_with_its_intervals(scenario, capsys):
    pytest.importorskip("matplotlib")
    report = finish(scenario, f"{SPEED}=0.5,1", "robots=2,1", seeds=2)
    (axes,) = plot.figure(report).axes
    assert axes.get_xlabel() == "Robots"
    assert [series.get_label() for series in axes.containers] == [f"{SPEED}=0.5", f"{SPEED}=1"]
    bars = [segment for series in axes.containers for segment in series[2][0].get_segments()]
    rows = [report.summary[at] for at in (1, 0, 3, 2)]
    wanted = [[(row["robots"], row[f"orders_per_hour_{end}"]) for end in ("low", "high")] for row in rows]
    np.testing.assert_allclose(bars, wanted, atol=0.01)


@pytest.mark.parametrize(
    ("vary", "label"),
    [((), "Robots"), (("dispatch.rule=nearest,oldest",), "dispatch.rule"), ((f"{SPEED}=0.5,1",), SPEED)],
)
def test_one_seed_is_plotted_against_whatever_is_varied(scenario, capsys, vary, label):
    pytest.importorskip("matplotlib")
    axes = plot.figure(finish(scenario, *vary)).axes[0]
    assert (axes.get_xlabel(), axes.containers[0].has_yerr) == (label, False)
    status, out, _ = sweep(capsys, scenario, *(f"--vary={each}" for each in vary))
    assert (status, "±" in out) == (0, False)
    assert Path("scenario.sweep/throughput.png").read_bytes().startswith(b"\x89PNG")


def test_the_sweeps_of_the_manual_pass_every_check(capsys):
    page = Path(__file__).resolve().parents[3] / "docs/sweeps.md"
    if not page.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    commands = re.findall(r"(?m)^fleetsim sweep (.*)", page.read_text(encoding="utf-8"))
    assert commands
    for command in commands:
        assert "error: Sweeps need Ray" in sweep(capsys, *shlex.split(command), "--seeds", "1")[2]
