"""Virtual environments that hold exactly what their lock files pin."""

import re
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from workspace import environment, preflight
from workspace.console import run, say
from workspace.folders import Stamp, remove


class Venv:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.python = path / "bin" / "python"
        self.site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(path)}))

    def activated(self, env: Mapping[str, str]) -> environment.Environment:
        return environment.prepended(env, {"PATH": [self.python.parent]}) | {"VIRTUAL_ENV": str(self.path)}

    def create(self, *, system_site_packages: bool = False) -> None:
        created = Stamp(self.path, "created")
        if created.read() is not None:
            return
        preflight.require_build_tools()
        say(f"Creating the Python environment {self.path}")
        remove(self.path)
        options = ["--system-site-packages"] if system_site_packages else []
        # Not sys.executable: in a nested call that is the Python of an environment which may just have been removed.
        python = Path(sys.base_prefix, "bin", f"python{sysconfig.get_python_version()}")
        run([python, "-m", "venv", *options, self.path], environment.without_ros())
        created.write("")

    def install(self, lock: Path, *pip_options: str) -> None:
        """Install the pins of ``lock``, and uninstall what it pinned earlier but no longer does."""
        pins = lock.read_text()
        installed = Stamp(self.path, lock.name)
        previous = installed.read()
        if previous == pins:
            return
        say(f"Installing the {len(_names(pins))} package(s) pinned in {lock.name}")
        self._forget_half_installed()
        if dropped := _names(previous or "") - _names(pins):
            self.pip("uninstall", "--yes", *sorted(dropped))
        installed.clear()
        self.pip("install", "--no-deps", *pip_options, "--requirement", lock)
        installed.write(pins)

    def pip(self, *arguments: str | Path) -> None:
        env = self.activated(environment.without_ros())
        run([self.python, "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments], env)

    def _forget_half_installed(self) -> None:
        # pip takes any metadata folder for an installed package, but writes INSTALLER only after the package's files.
        for metadata in self.site_packages.glob("*.dist-info"):
            if not (metadata / "INSTALLER").exists():
                remove(metadata)


def _names(pins: str) -> set[str]:
    return set(re.findall(r"^([\w.-]+)==", pins, re.MULTILINE))
