"""The core, built for one of the side environments from the working tree or from a commit."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .rounds import ROOT, BenchmarkError

CORE = Path("src", "pybullet_fleet_core")
OUTPUT = ROOT / ".workspace" / "benchmark"


def output_of(command: Sequence[str | Path], env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout.strip()


def side_python(name: str) -> str:
    return output_of([ROOT / "tools" / "side-env", name]).splitlines()[-1]


def environment(python: str, site: Path | None = None) -> dict[str, str]:
    """One in which `python` finds no other core than that in `site`."""
    path = os.pathsep.join([str(Path(python).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, "PYTHONPATH": str(site or "")}


def _install(python: str, source: Path, site: Path, build: Path) -> Path:
    print(f"Building the core for {site.parent.name}", file=sys.stderr)
    partial = site.with_name("partial")
    for folder in (site, partial):
        shutil.rmtree(folder, ignore_errors=True)
    options = ["--no-deps", "--no-build-isolation", f"--config-settings=build-dir={build}", f"--target={partial}"]
    output_of([python, "-m", "pip", "install", "--disable-pip-version-check", *options, source], environment(python))
    return partial.rename(site)


def build_working_tree(python: str, name: str) -> Path:
    """Returns the folder to import it from. `name` is that of the environment, whose last build is reused."""
    return _install(python, ROOT / CORE, OUTPUT / name / "site", OUTPUT / name / "cmake")


def build_commit(python: str, commit: str) -> Path:
    """Likewise, for a full commit hash."""
    site = OUTPUT / commit[:12] / "site"
    if site.is_dir():
        return site
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "core.tar")
        output_of(["git", "archive", f"--output={archive}", commit, CORE])
        output_of(["tar", "-xf", archive, "-C", folder])
        return _install(python, folder / CORE, site, Path(folder, "cmake"))
