"""Checks of the machine, made before a long step would fail with a cryptic message."""

import importlib.util
import os
import platform
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from workspace.console import WorkspaceError
from workspace.paths import ROOT

_PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"


def require_build_tools() -> None:
    """Raise one error that lists all that is missing."""
    missing = []
    for variable, default, what in (("CC", "cc", "a C compiler"), ("CXX", "c++", "a C++ compiler")):
        compiler = shlex.split(os.environ.get(variable) or default)[0]
        if not shutil.which(compiler):
            missing.append(f"{what}: {compiler} was not found (apt install build-essential)")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append(f"Python's headers (apt install {_PYTHON}-dev)")
    if not importlib.util.find_spec("ensurepip"):
        missing.append(f"Python's venv module (apt install {_PYTHON}-venv)")
    if missing:
        raise WorkspaceError("This machine lacks" + "".join(f"\n  - {item}" for item in missing))


def require_plain_path() -> None:
    """Raise if the checkout lies where colcon's set-up scripts and search paths would fail, some of them silently."""
    if re.search(r"[\s:;]", str(ROOT)):
        raise WorkspaceError(
            f"ROS 2's build tools do not work in a path with a space, colon or semicolon. Move the checkout: {ROOT}"
        )


def require_wheel_platform() -> None:
    """Raise unless the ROS 2 wheels exist for this machine."""
    advice = "Install ROS 2 Jazzy and source it, or use the core alone: pip install ./src/pybullet_fleet_core"
    system, machine = platform.system(), platform.machine()
    if (system, machine) != ("Linux", "x86_64"):
        raise WorkspaceError(
            f"No ROS 2 is sourced, and its wheels exist only for Linux on x86_64, not {system} on {machine}. {advice}"
        )
    libc, version = platform.libc_ver()
    if libc != "glibc" or [int(part) for part in version.split(".")[:2]] < [2, 28]:
        raise WorkspaceError(f"No ROS 2 is sourced, and its wheels need glibc 2.28 or newer. {advice}")
    if sys.version_info >= (3, 14):
        raise WorkspaceError(
            f"No ROS 2 is sourced, and its wheels exist only for Python 3.11 to 3.13, not {_PYTHON}. "
            "Name one of those in PYTHON, as in: make demo PYTHON=python3.12"
        )
