import re
from pathlib import Path

import pytest

import pybullet_fleet_core

DOCS = Path(__file__).resolve().parents[3] / "docs"
in_a_checkout = pytest.mark.skipif(not DOCS.exists(), reason="the tests are not in a checkout of the repository")


def run_examples(name):
    """In order, and each with what those before it have defined."""
    page, names = DOCS / name, {}
    if not page.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    examples = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    exec(compile("\n".join(examples), str(page), "exec"), names)
    return names


@in_a_checkout
def test_each_link_between_the_pages_leads_to_a_page_and_a_heading():
    texts = {
        page.resolve(): re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
        for page in (DOCS.parent / "README.md", *DOCS.glob("*.md"))
    }
    anchors = {
        page: {
            "",
            *(re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in re.findall(r"\n#+ (.*)", text)),
        }
        for page, text in texts.items()
    }
    links = [
        (page.name, (page.parent / (name or page.name)).resolve(), anchor)
        for page, text in texts.items()
        for name, anchor in re.findall(r"\]\(([\w./-]+\.md)?(?:#([^)]+))?\)", text)
    ]
    assert links
    assert [(name, page.name, anchor) for name, page, anchor in links if anchor not in anchors.get(page, ())] == []


@in_a_checkout
def test_the_package_and_the_python_page_list_each_public_module():
    page = (DOCS / "python.md").read_text(encoding="utf-8").partition("\n## ")[0]
    modules = {file.stem for file in Path(pybullet_fleet_core.__file__).parent.glob("[a-z]*.py")}
    assert set(re.findall(r"`([a-z]\w*)`", pybullet_fleet_core.__doc__)) == modules
    assert set(re.findall(r"`([a-z]\w*)`", page)) == {"pybullet_fleet_core", *modules}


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
