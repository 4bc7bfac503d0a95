import shutil

import pytest

from workspace.console import WorkspaceError
from workspace.overlay import Overlay, fingerprint
from workspace.results import Tally
from workspace.suites import colcon_test
from workspace.underlay import find_package

PYTEST = "find_package(ament_cmake_pytest REQUIRED)\nament_add_pytest_test(pytest test)"


@pytest.fixture
def overlay(tmp_path):
    return Overlay(tmp_path / "src", tmp_path / "out")


def add_package(overlay, name, cmake=""):
    package = overlay.sources / name
    package.mkdir(parents=True, exist_ok=True)
    (package / "package.xml").write_text(f"""<package format="3">
        <name>{name}</name><version>0.0.0</version><description>A test</description><license>Apache-2.0</license>
        <maintainer email="nobody@example.invalid">Nobody</maintainer>
        <export><build_type>ament_cmake</build_type></export></package>""")
    (package / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject({name} NONE)\nfind_package(ament_cmake REQUIRED)\n"
        f"{cmake}\nament_package()\n"
    )
    return package


def test_only_a_package_that_failed_is_built_again_and_a_removed_one_goes(overlay, ros_shell, capfd):
    good = add_package(overlay, "good")
    add_package(overlay, "bad", "message(FATAL_ERROR broken)")
    with pytest.raises(WorkspaceError, match="The build failed"):
        overlay.build(ros_shell, "")
    assert find_package("good", overlay.activated(ros_shell))

    add_package(overlay, "bad")
    capfd.readouterr()
    overlay.build(ros_shell, "")
    assert "Building bad\n" in capfd.readouterr().err

    shutil.rmtree(good)
    overlay.build(ros_shell, "")
    assert capfd.readouterr().err == ""
    assert not find_package("good", overlay.activated(ros_shell))
    assert find_package("bad", overlay.activated(ros_shell))


@pytest.mark.parametrize(
    ("file", "rebuilds"),
    [
        ("module.py", False),
        ("test/test_new.py", False),
        ("__pycache__/module.pyc", False),
        ("new.py", True),
        ("setup.py", True),
        ("kernel.cpp", True),
    ],
)
def test_which_edits_need_a_build(tmp_path, file, rebuilds):
    for name in ("module.py", "setup.py", "kernel.cpp"):
        (tmp_path / name).touch()
    before = fingerprint(tmp_path, "")
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("edited")
    assert (fingerprint(tmp_path, "") != before) == rebuilds


def test_colcon_test_counts_tests_and_fails_on_a_failure_or_on_none(overlay, ros_shell):
    tests = add_package(overlay, "tested", PYTEST) / "test"
    tests.mkdir()
    overlay.build(ros_shell, "")

    (tests / "test_it.py").write_text("def test_good(): pass\ndef test_bad(): assert False\n")
    tally = Tally()
    with pytest.raises(WorkspaceError, match="status 1"):
        colcon_test(overlay, ros_shell, tally)
    assert tally == Tally(passed=1, failed=1)

    add_package(overlay, "tested")
    overlay.build(ros_shell, "")
    with pytest.raises(WorkspaceError, match="No test ran in tested"):
        colcon_test(overlay, ros_shell, Tally())


@pytest.mark.parametrize("tally", [Tally(), Tally(skipped=3), Tally(passed=9, failed=1)], ids=str)
def test_a_suite_needs_a_pass_and_no_failure(tally):
    with pytest.raises(WorkspaceError):
        tally.require_success()
