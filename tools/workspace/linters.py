"""The static checks."""

from pathlib import Path

from workspace import environment
from workspace.assembly import Workspace
from workspace.console import run
from workspace.paths import ROOT, SOURCES
from workspace.side_env import side_env
from workspace.underlay import Wheels


def ruff() -> None:
    _run("ruff", "check", ".")
    _run("ruff", "format", "--diff", ".")


def mypy() -> None:
    _run("mypy", *(name for name in ("src", "tools", "benchmark", "examples") if any((ROOT / name).rglob("*.py"))))


def imports() -> None:
    _run("lint-imports", "--no-cache", "--no-logo", python_path=sorted(SOURCES.glob("*/")))


def _run(*command: str, python_path: list[Path] | None = None) -> None:
    workspace = Workspace()
    if isinstance(workspace.ros, Wheels):
        workspace.install()
        venv = workspace.venv
    else:
        # The environment on a sourced ROS 2 has an older NumPy, whose types would give another verdict.
        venv = side_env("lint")
    env = environment.prepended(venv.activated(environment.without_ros()), {"PYTHONPATH": python_path or []})
    run(command, env, cwd=ROOT)
