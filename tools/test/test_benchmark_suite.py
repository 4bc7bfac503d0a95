"""The benchmark's own machinery. Nothing here judges a speed."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import wilcoxon

from benchmark import page
from benchmark.noise import change
from benchmark.rounds import BenchmarkError
from benchmark.suite import results
from benchmark.suite.experiments import EXPERIMENTS
from benchmark.suite.plan import Case, Experiment
from benchmark.suite.running import Runner
from benchmark.suite.tables import STEP, Claim, by_case, number
from workspace.paths import ROOT


def noisy_pairs(random, pairs, factor):
    """A machine whose speed drifts by half, with 5% of jitter, that stalls in one run of ten."""
    drift = random.uniform(1, 1.5, pairs)
    noise = random.lognormal(0, 0.05, (2, pairs)) * np.where(random.random((2, pairs)) < 0.1, 2, 1)
    return (drift * noise[0]).tolist(), (drift * noise[1] * factor).tolist()


def verdict(random, factor):
    old, new = noisy_pairs(random, 40, factor)
    looks = [change(old[:pairs], new[:pairs]).verdict(0.05) for pairs in (10, 20, 30, 40)]
    return next((look for look in looks if look != "unsure"), "unsure")


def test_noise_is_not_taken_for_a_slowdown_and_a_slowdown_is_not_taken_for_noise():
    random = np.random.default_rng(0)
    assert "worse" not in [verdict(random, factor) for factor in (1.0, 0.8) * 150]
    slowed = [verdict(random, 1.25) for _ in range(200)]
    assert slowed.count("worse") > 180
    assert slowed.count("fine") < 3


@pytest.mark.parametrize("pairs", [10, 20, 40])
def test_the_interval_ends_where_scipys_signed_rank_test_begins_to_reject(pairs):
    old, new = noisy_pairs(np.random.default_rng(pairs), pairs, 1.1)
    low, _, high = change(old, new)

    def chance(ratio):
        return wilcoxon(np.log(np.divide(new, old) / ratio), method="exact").pvalue

    assert max(chance(low * (1 - 1e-9)), chance(high * (1 + 1e-9))) <= 0.01
    assert min(chance(low * (1 + 1e-9)), chance(high * (1 - 1e-9))) > 0.01


def test_too_few_pairs_prove_nothing():
    assert change([1.0] * 5, [9.0] * 5).verdict(0.05) == "unsure"


def test_a_target_is_judged_by_the_median_and_only_if_the_work_was_done():
    assert Claim("", [1, 6, 7], least=5).verdict() == "at least 5"
    assert Claim("", [1, 4, 70], least=5).verdict() == "at least 5: **missed**"
    assert Claim("", [1, 6, 7], most=5).verdict() == "at most 5: **missed**"
    assert "void" in Claim("", [9], least=5, valid=False).verdict()


def test_numbers_have_three_digits():
    assert list(map(number, (0, 0.012345, 9.996, 123.4, 98765))) == ["0", "0.0123", "10.0", "123", "98,800"]


def test_a_case_that_fails_or_cannot_run_is_reported_and_the_rest_go_on(tmp_path, capsys):
    cases = {
        "broken": Case("core --robots 4 --backend abacus"),
        "absent": Case("gazebo", needs=lambda: "it is away"),
        "cubes": Case("core --robots 4"),
        "once": Case("core --robots 2", rounds=1),
    }
    experiment, runner = Experiment("Trial", cases, lambda run: [by_case(run, STEP)]), Runner()
    results.save(tmp_path / "r.json", {"trial": runner.run(experiment, 2)})
    measured = results.load(tmp_path / "r.json")["trial"]
    assert runner.failed
    assert "abacus" in capsys.readouterr().err
    # 11 s at up to 2 m/s and 1 m/s² are 20 m, and every second cube drives.
    assert (measured.of("cubes", "distance_m"), measured.of("once", "distance_m")) == ([40, 40], [20])
    report = experiment.report(measured)
    assert "Not run, as it failed: broken." in report
    assert "Not run, as it is away: absent." in report


def test_the_suite_writes_json_with_the_hardware_and_keeps_what_it_did_not_run(tmp_path):
    file = tmp_path / "r.json"
    results.save(file, {"grid": results.Measured(7, figures={"a": {"b": [1.5]}})})
    command = [sys.executable, "-m", "benchmark", "access", "--rounds", "1", "--json", file]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    experiments = json.loads(file.read_text())["experiments"]
    assert experiments["grid"]["figures"] == {"a": {"b": [1.5]}}
    assert experiments["access"]["machine"]["cores"] >= 1
    assert list(experiments["access"]["figures"]) == ["Handles", "A group", "Bare PyBullet"]
    assert "| A group |" in done.stdout


def test_a_file_of_something_else_is_refused(tmp_path):
    (tmp_path / "r.json").write_text("[1]")
    with pytest.raises(BenchmarkError, match="cannot be read"):
        results.load(tmp_path / "r.json")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_of_which_nothing_could_run_still_reports(name):
    measured = results.Measured(1, "", "", {}, not_run=dict.fromkeys(EXPERIMENTS[name].cases, "it failed"))
    assert "Not run, as it failed" in EXPERIMENTS[name].report(measured)


def test_the_pages_show_the_published_figures_of_every_experiment():
    measured = results.load(page.PUBLISHED)
    for file in page.PAGES:
        assert page.filled(file.read_text(), measured) == file.read_text(), "Run `make bench-page`."
    assert [name for name in EXPERIMENTS if f"figures: {name} " not in page.PAGES[0].read_text()] == []
    assert [name for name, each in measured.items() if "it failed" in each.not_run.values()] == []
