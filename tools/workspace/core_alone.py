"""The test suites that install the core with pip, outside the checkout and without ROS 2."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workspace import environment
from workspace.console import WorkspaceError, run, say
from workspace.environment import Environment
from workspace.folders import claimed
from workspace.paths import CORE, LOCKS, ROOT, WORKSPACE
from workspace.results import Tally
from workspace.side_env import side_env
from workspace.suites import pytest
from workspace.venvs import Venv


def minimal(tally: Tally) -> None:
    with _installed_wheel("release") as env:
        pytest(CORE / "test", env, tally)


def extras(tally: Tally, marks: str = "extras and not long") -> None:
    with _installed_wheel("extras", lock="extras") as env:
        pytest(CORE / "test", env, tally, "-m", marks)


def long_extras(tally: Tally) -> None:
    extras(tally, "extras and long")


def sanitizers(tally: Tally) -> None:
    with _installed_wheel("sanitized", "cmake.define.FLEET_SANITIZE=ON", "install.strip=false") as env:
        env |= {
            # Python is not linked with either. Without the C++ library up front, ASan cannot intercept a throw.
            "LD_PRELOAD": " ".join(map(_compiler_library, ("libasan.so", "libstdc++.so"))),
            # Python does not free everything at exit.
            "ASAN_OPTIONS": "detect_leaks=0",
            "UBSAN_OPTIONS": "print_stacktrace=1",
        }
        # A report ends the process, and would be lost with it if pytest captured the file descriptors.
        pytest(CORE / "test", env, tally, "--capture=sys")


def git_install() -> None:
    """Install the last commit as a user would: unpinned, and with nothing but what the core declares."""
    with tempfile.TemporaryDirectory() as folder:
        venv = Venv(Path(folder, "venv"))
        venv.create()
        # Older releases of pip refuse a URL without a host.
        url = f"git+file://localhost{ROOT}#subdirectory={CORE.relative_to(ROOT)}"
        venv.pip("install", f"pybullet-fleet-core[all] @ {url}")
        env = venv.activated(environment.without_ros())
        run(["python", ROOT / "tools" / "first_run.py"], env, cwd=Path(folder))


@contextmanager
def _installed_wheel(variant: str, *settings: str, lock: str = "minimal") -> Iterator[Environment]:
    venv = side_env(lock, "oracle")
    build = WORKSPACE / "core-builds" / variant
    with tempfile.TemporaryDirectory() as folder:
        say(f"Building and installing the core's {variant} wheel")
        options = [f"--config-settings={setting}" for setting in (f"build-dir={build / 'cmake'}", *settings)]
        with claimed(build, (LOCKS / f"{lock}.txt").read_text()):
            venv.pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, *options, CORE)
        site = Path(folder, "site")
        venv.pip("install", "--no-deps", "--no-index", "--target", site, *Path(folder).glob("*.whl"))
        env = venv.activated(environment.without_ros())
        yield environment.prepended(env, {"PATH": [site / "bin"], "PYTHONPATH": [site]})


def _compiler_library(name: str) -> str:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    path = subprocess.run([*compiler, f"-print-file-name={name}"], capture_output=True, text=True).stdout.strip()
    if not Path(path).is_absolute():
        raise WorkspaceError(f"{compiler[0]} has no {name}. The sanitizer run needs GCC and its libasan.")
    return path
