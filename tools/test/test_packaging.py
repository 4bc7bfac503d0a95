import subprocess
import tomllib
from xml.etree import ElementTree

from workspace.paths import CORE, ROOT, SOURCES


def test_plain_colcon_sees_exactly_the_four_packages():
    command = ["colcon", "--log-base", "/dev/null", "list", "--names-only"]
    names = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    assert names == [f"pybullet_fleet_{name}" for name in ("bringup", "core", "msgs", "ros")]


def test_pip_and_all_packages_state_one_version():
    versions = {ElementTree.parse(manifest).findtext("version") for manifest in SOURCES.glob("*/package.xml")}
    assert versions == {tomllib.loads((CORE / "pyproject.toml").read_text())["project"]["version"]}


def test_the_extra_all_brings_every_optional_part_that_works_with_numpy_1():
    extras = tomllib.loads((CORE / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    parts = [needs for name, needs in extras.items() if name not in ("all", "test", "jax", "learn", "mjx")]
    assert set(extras["all"]) == set().union(*parts)


def test_the_wheel_carries_the_project_s_licence():
    assert (CORE / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
