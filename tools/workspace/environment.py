"""Environment variables, as values that are passed around rather than set on this process."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from workspace.paths import WORKSPACE

Environment = dict[str, str]

_SEARCH_PATHS = (
    "AMENT_PREFIX_PATH",
    "CMAKE_PREFIX_PATH",
    "COLCON_PREFIX_PATH",
    "LD_LIBRARY_PATH",
    "PATH",
    "PYTHONPATH",
)


def entries(env: Mapping[str, str], name: str) -> list[str]:
    return [entry for entry in env.get(name, "").split(os.pathsep) if entry]


def prepended(env: Mapping[str, str], additions: Mapping[str, Iterable[str | Path]]) -> Environment:
    result = dict(env)
    for name, paths in additions.items():
        result[name] = os.pathsep.join(dict.fromkeys([*map(str, paths), *entries(env, name)]))
    return result


def callers() -> Environment:
    """The caller's environment without any workspace of ours, so that a nested call sees what the outer one saw."""
    env = dict(os.environ)
    for name in _SEARCH_PATHS:
        if name in env:
            env[name] = os.pathsep.join(path for path in entries(env, name) if WORKSPACE.name not in Path(path).parts)
    return env


def without_ros() -> Environment:
    """The caller's environment with no way left to import ROS 2."""
    prefixes = ("AMENT_", "COLCON_", "PYTHONPATH", "RMW_", "ROS_")
    return {name: value for name, value in callers().items() if not name.startswith(prefixes)}
