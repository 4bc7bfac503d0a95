"""The fleetsim command."""

import json
from pathlib import Path

import numpy as np
import pytest

from pybullet_fleet_core._cli import main

CASES = sorted(path.parent.name for path in Path(__file__).resolve().parents[4].glob("shared/cases/*/expected.json"))
SLIDER = """<robot name="r"><link name="a"/><link name="b"/><link name="c"/>
<joint name="j" type="prismatic"><parent link="a"/><child link="b"/><limit lower="0" upper="1"/></joint>
<joint name="k" type="continuous"><parent link="a"/><child link="c"/><mimic joint="j"/></joint></robot>"""


@pytest.fixture
def inspect(capsys):
    def run(*arguments):
        status = main(["inspect", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def slider(tmp_path):
    (tmp_path / "r.urdf").write_text(SLIDER)
    return tmp_path / "r.urdf"


@pytest.mark.parametrize("name", CASES or ["none"])
def test_each_loader_case_gives_its_expected_values(inspect, shared, name):
    case = shared / "cases" / name
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    if expected["entry"].endswith(".xacro"):
        pytest.importorskip("xacro")
    options = [f"--resource-path={case / path}" for path in expected.get("resource_paths", [])]
    options += [f"--joint={joint}={value}" for joint, value in expected.get("joint_positions", {}).items()]
    status, out, err = inspect(case / expected["entry"], "--strict", "--json", *options)
    if "error_mentions" in expected:
        assert (status, out) == (1, "")
        assert all(word.lower() in err.replace(str(case), "").lower() for word in expected["error_mentions"])
        return
    assert (status, err) == (0, "")
    report = json.loads(out)
    assert report["links"].keys() == expected["links"].keys()
    for link, pose in expected["links"].items():
        found = report["links"][link]
        sign = np.sign(np.dot(found["quat_xyzw"], pose["quat_xyzw"]))
        np.testing.assert_allclose(found["xyz"], pose["xyz"], atol=1e-4)
        np.testing.assert_allclose(np.multiply(found["quat_xyzw"], sign), pose["quat_xyzw"], atol=1e-4)
    for joint, values in expected.get("joints", {}).items():
        assert report["joints"][joint] == {key: pytest.approx(value, abs=1e-4) for key, value in values.items()}
    for model, box in expected.get("aabb", {}).items():
        np.testing.assert_allclose(report["aabb"][model], box, atol=5e-3)
    assert expected.get("static", {}).items() <= report["static"].items()


def test_warnings_stay_out_of_the_json_and_strict_makes_them_fatal(inspect, tmp_path):
    include = "<include><uri>model://no_such_chair</uri><name>chair</name><static>true</static></include>"
    (tmp_path / "w.world").write_text(f"<sdf version='1.7'><world name='w'>{include}</world></sdf>")
    status, out, err = inspect(tmp_path / "w.world", "--json")
    assert (status, json.loads(out)["missing"]) == (0, ["chair"])
    assert err.startswith("fleetsim: warning: ")
    assert inspect(tmp_path / "w.world", "--json", "--strict")[:2] == (1, "")


def test_the_summary_has_a_row_for_each_model(inspect):
    status, out, _ = inspect("diff_robot")
    assert status == 0
    assert " ".join(out.splitlines()[1].split()).startswith(
        "diff_robot robot (differential) 0.00 0.00 0.00 0.60 x 0.45"
    )
    assert "robots: 1" in out


def test_a_joint_option_moves_the_link(inspect, slider):
    assert json.loads(inspect(slider, "--json", "--joint", "r::j=0.25")[1])["links"]["r::b"]["xyz"] == [0.25, 0, 0]


@pytest.mark.parametrize(("joint", "cause"), [("r::x=1", "Known: r::j, r::k"), ("r::k=1", "mimics 'j'")])
def test_a_joint_that_cannot_be_set_is_one_line_of_error(inspect, slider, joint, cause):
    status, out, err = inspect(slider, "--joint", joint)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


@pytest.mark.parametrize("joint", ["r::j", "r::j=nan", "r::j=0,5", "=1"])
def test_a_malformed_joint_option_is_a_usage_error(inspect, slider, joint):
    with pytest.raises(SystemExit) as stop:
        inspect(slider, "--joint", joint)
    assert stop.value.code == 2


def test_a_missing_file_is_one_line_of_error(inspect, tmp_path):
    assert inspect(tmp_path / "no.sdf") == (1, "", f"fleetsim: error: {tmp_path / 'no.sdf'}: there is no such file.\n")
