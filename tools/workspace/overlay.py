"""A folder of colcon packages, each rebuilt only when its sources change."""

import hashlib
import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from workspace import environment, preflight
from workspace.console import WorkspaceError, run, say
from workspace.environment import Environment
from workspace.folders import Stamp, remove
from workspace.paths import ROOT


@dataclass(frozen=True)
class Overlay:
    sources: Path
    """Holds one folder per package, named as the package."""
    output: Path

    def packages(self) -> list[str]:
        return sorted(manifest.parent.name for manifest in self.sources.glob("*/package.xml"))

    def colcon(self, verb: str) -> list[str | Path]:
        """The start of a colcon command line for these packages."""
        return [
            *("colcon", "--log-base", self.output / "log", verb),
            *("--base-paths", self.sources, "--metas", ROOT / "colcon.meta"),
            *("--build-base", self.output / "build", "--install-base", self.output / "install"),
        ]

    def build(self, env: Mapping[str, str], built_with: str) -> None:
        """Build what is out of date. A change in ``built_with`` puts every package out of date."""
        shared = built_with + (ROOT / "colcon.meta").read_text()
        wanted = {name: fingerprint(self.sources / name, shared) for name in self.packages()}
        stale = [name for name, value in wanted.items() if self._stamp(name).read() != value]
        removed = [path.name for path in self.output.glob("install/*/") if path.name not in wanted]
        if not stale and not removed and self._search_paths.read() is not None:
            return
        self._search_paths.clear()
        for name in removed:
            self._stamp(name).clear()
            remove(self.output / "build" / name)
            remove(self.output / "install" / name)
        try:
            if stale:
                self._build({name: wanted[name] for name in stale}, env)
        finally:
            self._search_paths.write(json.dumps(self._read_setup_script(env)))

    def activated(self, env: Mapping[str, str]) -> Environment:
        """``env`` as after sourcing the install folder, from a record because sourcing takes longer than all else."""
        recorded = self._search_paths.read()
        return environment.prepended(env, json.loads(recorded) if recorded else self._read_setup_script(env))

    @property
    def _search_paths(self) -> Stamp:
        return Stamp(self.output, "search-paths.json")

    def _stamp(self, package: str) -> Stamp:
        return Stamp(self.output, package)

    def _build(self, fingerprints: Mapping[str, str], env: Mapping[str, str]) -> None:
        preflight.require_build_tools()
        say(f"Building {', '.join(fingerprints)}")
        statuses = {name: self.output / "build" / name / "colcon_build.rc" for name in fingerprints}
        for name, status in statuses.items():
            self._stamp(name).clear()
            status.unlink(missing_ok=True)
        python = Path(env["VIRTUAL_ENV"], "bin", "python")
        command = [
            *self.colcon("build"),
            *("--symlink-install", "--continue-on-error", "--packages-select", *fingerprints),
            *("--event-handlers", "desktop_notification-", "terminal_title-"),
            *("--cmake-args", "-GNinja", "--no-warn-unused-cli", "-Wno-dev", f"-DPython3_EXECUTABLE={python}"),
        ]
        try:
            run(command, env, cwd=ROOT)
        except WorkspaceError:
            raise WorkspaceError(f"The build failed. The full logs are in {self.output / 'log/latest_build'}") from None
        finally:
            for name, status in statuses.items():
                if status.exists() and status.read_text().strip() == "0":
                    self._stamp(name).write(fingerprints[name])

    def _read_setup_script(self, env: Mapping[str, str]) -> dict[str, list[str]]:
        install = self.output / "install"
        if not (install / "local_setup.sh").exists():
            return {}
        bare = {"PATH": env["PATH"], "COLCON_CURRENT_PREFIX": str(install)}
        script = '. "$COLCON_CURRENT_PREFIX/local_setup.sh" >&2 && env -0'
        listing = subprocess.run(["sh", "-c", script], env=bare, stdout=subprocess.PIPE, text=True, check=True).stdout
        after = dict(item.split("=", 1) for item in listing.split("\0") if item)
        return {
            name: [path for path in environment.entries(after, name) if Path(path).is_relative_to(self.output)]
            for name in after
            if name.endswith("PATH")
        }


def fingerprint(package: Path, shared: str) -> str:
    """Changes when the package needs building. Python modules are installed as links, so only their names count."""
    digest = hashlib.sha256(shared.encode())
    for folder, subfolders, files in os.walk(package):
        subfolders[:] = sorted(name for name in subfolders if _is_source(name) and name != "test")
        for path in (Path(folder, name) for name in sorted(files) if _is_source(name)):
            digest.update(os.fsencode(path))
            if path.suffix not in (".py", ".pyi") or path.name == "setup.py":
                status = path.stat()
                digest.update(f"{status.st_mtime_ns} {status.st_size}".encode())
    return digest.hexdigest()


def _is_source(name: str) -> bool:
    return not name.startswith(".") and not name.endswith(("__pycache__", ".egg-info", "~"))
