"""What tells one installation from another that might give other results."""

import hashlib
import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from .. import _kernel

Build = dict[str, str]

_LIBRARIES = {
    "numpy": ("scipy",),
    "jax": ("jax", "jaxlib"),
    "pybullet": ("pybullet", "scipy"),
    "mjx": ("jax", "jaxlib", "mujoco-mjx"),
}


def this_build(engines: Iterable[str]) -> Build:
    """As far as it matters to a run with this backend and physics engine."""
    libraries = (library for engine in engines for library in _LIBRARIES.get(engine, ()))
    return {name: _part(name) for name in ("code", "kernel", "Python", "processor", "numpy", "py_trees", *libraries)}


def differences(wanted: Build) -> list[str]:
    """Where this process is not of that build."""
    return [f"{name} {_part(name)} in place of {value}" for name, value in wanted.items() if _part(name) != value]


@cache
def _part(name: str) -> str:
    match name:
        case "code":
            # A release's number says nothing of a checkout that is being worked on.
            return _digest(sorted(Path(__file__).parents[1].rglob("*.py")))
        case "kernel":
            return _digest([Path(_kernel.__file__)])
        case "Python":
            return ".".join(platform.python_version_tuple()[:2])
        case "processor":
            return platform.machine()
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "none"


def _digest(files: Iterable[Path]) -> str:
    # An editor's lock file is a link to nothing.
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files if file.is_file())).hexdigest()[:12]
