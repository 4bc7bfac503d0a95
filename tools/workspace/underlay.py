"""The ROS 2 that the workspace is built on: the sourced one, or else Jazzy's community wheels."""

import re
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from workspace import environment, preflight
from workspace.console import WorkspaceError
from workspace.environment import Environment
from workspace.folders import write_if_changed
from workspace.paths import LOCKS
from workspace.venvs import Venv


def find_package(name: str, env: Mapping[str, str]) -> Path | None:
    """The install prefix of a ROS package, from the ament index."""
    for prefix in map(Path, environment.entries(env, "AMENT_PREFIX_PATH")):
        if (prefix / "share/ament_index/resource_index/packages" / name).exists():
            return prefix
    return None


class Sourced:
    name = "sourced"

    def __init__(self, prefix: Path) -> None:
        self.origin = str(prefix)

    def check(self) -> None:
        if subprocess.run([sys.executable, "-c", "import rclpy.node"], capture_output=True).returncode != 0:
            raise WorkspaceError(
                f"ROS 2 is sourced from {self.origin}, but {sys.executable} cannot import its rclpy. "
                "Name the Python that ROS 2 was built for in PYTHON, as in: make demo PYTHON=/usr/bin/python3"
            )

    def install(self, venv: Venv) -> None:
        # ROS 2's own Python dependencies are system packages.
        venv.create(system_site_packages=True)
        # pip would settle for a system colcon or pytest of the pinned version, and those run on the system's Python.
        venv.install(LOCKS / "sourced.txt", "--force-reinstall")

    def activated(self, venv: Venv, env: Mapping[str, str]) -> Environment:
        return venv.activated(env)


class Wheels:
    name = "wheels"
    origin = "PyPI"

    def check(self) -> None:
        preflight.require_wheel_platform()

    def install(self, venv: Venv) -> None:
        venv.create()
        venv.install(LOCKS / "wheels.txt")
        _point_cmake_at_our_headers(venv)
        # colcon warns about a prefix that has none.
        write_if_changed(venv.path / "local_setup.sh", "")

    def activated(self, venv: Venv, env: Mapping[str, str]) -> Environment:
        paths = {
            "AMENT_PREFIX_PATH": [venv.path],
            "CMAKE_PREFIX_PATH": [venv.path],
            "LD_LIBRARY_PATH": [venv.path / "lib", *sorted(venv.site_packages.glob("ros_*.libs"))],
        }
        return {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            **environment.prepended(venv.activated(env), paths),
            "ROS_DISTRO": "jazzy",
            "ROS_PYTHON_VERSION": "3",
            "ROS_VERSION": "2",
            # Otherwise the wheels restart every Python once, to set the library path that is already set here.
            "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1",
        }


def detect(env: Mapping[str, str]) -> Sourced | Wheels:
    prefix = find_package("rclpy", env)
    return Sourced(prefix) if prefix else Wheels()


def _point_cmake_at_our_headers(venv: Venv) -> None:
    """The wheels' CMake files name the Python and NumPy include folders of the machine that built them."""
    ours = f'"{sysconfig.get_path("include")};{venv.site_packages / "numpy/_core/include"}"'
    for export in venv.path.glob("share/*/cmake/*__rosidl_generator_pyExport.cmake"):
        write_if_changed(export, re.sub(r'"/opt/python/[^"]*"', lambda _: ours, export.read_text()))
