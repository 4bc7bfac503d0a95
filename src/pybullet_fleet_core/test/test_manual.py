import re
from pathlib import Path

import pytest


def run_examples(name):
    """In order, and each with what those before it have defined."""
    page, names = Path(__file__).resolve().parents[3] / "docs" / name, {}
    if not page.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    examples = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    exec(compile("\n".join(examples), str(page), "exec"), names)
    return names


def test_the_examples_of_the_python_page_run(capsys):
    run_examples("python.md")
    assert "motion" in capsys.readouterr().out


def test_the_example_of_the_open_rmf_page_runs_without_a_collision():
    assert run_examples("open-rmf.md")["sim"].collision_count == 0


def test_the_examples_of_the_actions_page_do_what_they_say():
    names = run_examples("actions.md")
    assert names["rack"].pose.position == pytest.approx((3, 4, 0))
    assert {names[name].status.name for name in ("pick", "reach", "charging")} == {"SUCCEEDED"}
    assert (names["cart"].cargo, names["sim"].collision_count) == ([names["tote"]], 0)


def test_the_example_of_the_lidar_page_does_what_it_says():
    assert run_examples("lidar.md")["scans"].shape == (10, 360)


def test_the_examples_of_the_traffic_page_do_what_they_say():
    assert run_examples("traffic.md")["robot"].distance_driven == pytest.approx(5)


def test_the_examples_of_the_dynamics_page_do_what_they_say(tmp_path, monkeypatch):
    pytest.importorskip("pybullet")
    monkeypatch.chdir(tmp_path)
    assert run_examples("physics.md")["move"].status.name == "SUCCEEDED"


def test_the_examples_of_the_recording_page_do_what_they_say(tmp_path, monkeypatch):
    pytest.importorskip("mcap")
    monkeypatch.chdir(tmp_path)
    names = run_examples("recording.md")
    assert names["retry"].tick == names["sim"].tick
    assert names["retry"].robots[0].distance_driven > names["sim"].robots[0].distance_driven


def test_the_example_of_the_robots_page_writes_urdf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert '<joint name="left_wheel_joint" type="continuous">' in run_examples("robots.md")["urdf"]
