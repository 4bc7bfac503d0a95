"""The models and worlds that are known by name: ours, those of installed packs, and well-known ones from elsewhere."""

import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from .builtin import DATA

Kind = Literal["model", "world"]

PACK_GROUP = "pybullet_fleet.packs"
MODEL_FILES = ("model.config", "model.sdf", "model.urdf", "model.urdf.xacro")
"""What makes a folder a model, in order of preference."""

# Name, kind, file in pybullet_data, and the licence that comes with the file, or else PyBullet's own.
_PYBULLET: tuple[tuple[str, Kind, str, str], ...] = (
    ("husky", "model", "husky/husky.urdf", "BSD-3-Clause"),
    ("kuka", "model", "kuka_iiwa/model.urdf", "BSD"),
    ("kuka_iiwa", "model", "kuka_iiwa/model.urdf", "BSD"),
    ("panda", "model", "franka_panda/panda.urdf", "Apache-2.0"),
    ("r2d2", "model", "r2d2.urdf", "Zlib"),
    ("racecar", "model", "racecar/racecar.urdf", "Zlib"),
    ("wsg50", "model", "gripper/wsg50_one_motor_gripper_new_free_base.sdf", "Zlib"),
    ("kiva_shelf", "world", "kiva_shelf/model.sdf", "Zlib"),
    ("samurai", "world", "samurai.urdf", "Zlib"),
    ("stadium", "world", "stadium.sdf", "Zlib"),
)
_RMF_ROBOTS = ("Caddy", "CleanerBotA", "CleanerBotE", "DeliveryRobot", "HospitalRobot", "TinyRobot")
_RMF_MAPS = ("airport_terminal", "battle_royale", "campus", "clinic", "hotel", "office", "triple_H")
_AWS_WORLDS = ("no_roof_small_warehouse", "small_warehouse")
_RMF_ROBOT_HINT = "Install the ROS package rmf_demos_assets: apt install ros-jazzy-rmf-demos-assets."
_RMF_MAP_HINT = "Build rmf_demos_maps from https://github.com/open-rmf/rmf_demos with colcon, and source the result."
_AWS_HINT = (
    "Clone the branch ros2 of https://github.com/aws-robotics/aws-robomaker-small-warehouse-world, "
    "and give that folder as a resource path."
)


@dataclass(frozen=True)
class Entry:
    """One name, and where it is if it is installed."""

    name: str
    kind: Kind
    source: str
    licence: str
    path: Path | None
    root: Path | None = None
    """The installed folder that holds it and its meshes. None if it lies on a search path."""
    hint: str = ""
    """How to install it."""


@dataclass(frozen=True)
class Pack:
    """A folder that holds ``models/NAME/`` and ``worlds/NAME/NAME.world``."""

    source: str
    licence: str
    root: Path

    def entries(self) -> Iterator[Entry]:
        for folder in sorted(self.root.glob("models/*/")):
            if is_model(folder):
                yield Entry(folder.name, "model", self.source, self.licence, folder, self.root)
        for name in world_names([self.root / "worlds"]):
            yield Entry(name, "world", self.source, self.licence, find_world(name, [self.root / "worlds"]), self.root)


def is_model(path: Path) -> bool:
    """Whether `path` is a file, or a folder that holds a model."""
    return any(os.path.isfile(file) for file in (path, *(path / name for name in MODEL_FILES)))  # noqa: PTH113


def _package_folder(module: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(next(iter(spec.submodule_search_locations))) if spec and spec.submodule_search_locations else None


def installed_packs() -> list[Pack]:
    """The packs that Python packages register, each by an entry point that names the package holding its files."""
    # Installing a package changes its folder's time.
    return _packs_in(tuple((at, Path(at).stat().st_mtime_ns) for at in sys.path if os.path.exists(at)))  # noqa: PTH110


@lru_cache(maxsize=1)
def _packs_in(_folders: tuple[tuple[str, int], ...]) -> list[Pack]:
    # Importing this takes as long as loading a small world, and most loads never get here.
    from importlib import metadata

    packs = []
    for point in sorted(metadata.entry_points(group=PACK_GROUP), key=lambda point: point.name):
        if point.dist is not None and (root := _package_folder(point.module)):
            about = point.dist.metadata
            licences = about.get_all("License-Expression") or about.get_all("License") or ["unknown"]
            packs.append(Pack(point.dist.name, str(licences[0]).strip().partition("\n")[0], root))
    return packs


def _world_folders(folders: Iterable[Path]) -> list[Path]:
    """A resource path is often the `models` folder beside the worlds, or the package that holds both."""
    roots = [root for folder in folders for root in (folder, *[folder.parent] * (folder.name == "models"))]
    return list(dict.fromkeys(root / below for root in roots for below in ("", "worlds", "maps")))


def find_world(name: str, folders: Iterable[Path]) -> Path | None:
    """The world file of that name in one of `folders`, directly or in a folder of the same name."""
    files = (
        at / below / f"{name}{ending}"
        for at in _world_folders(folders)
        for below in ("", name)
        for ending in (".world", ".sdf")
    )
    return next((file for file in files if os.path.isfile(file)), None)  # noqa: PTH113


def world_names(folders: Iterable[Path]) -> list[str]:
    """The names that `find_world` finds."""
    folders = list(folders)
    stems = {Path(child).stem for at in _world_folders(folders) for child in children(at)}
    return sorted(stem for stem in stems if find_world(stem, folders))


def children(folder: Path) -> list[str]:
    """The names in a folder, or none if it cannot be read."""
    try:
        return sorted(child.name for child in folder.iterdir())
    except (OSError, ValueError):
        return []


def ros_share(package: str, prefixes: Iterable[Path]) -> Path | None:
    """The share folder of a package in the ament index."""
    marker = f"share/ament_index/resource_index/packages/{package}"
    return next((at / "share" / package for at in prefixes if os.path.isfile(at / marker)), None)  # noqa: PTH113


def entries(folders: Sequence[Path], prefixes: Sequence[Path], packs: Sequence[Pack]) -> Iterator[Entry]:
    """All known names, ours first. `folders` are the search paths, `prefixes` those of ament."""
    for pack in (Pack("built in", "Apache-2.0", DATA), *packs):
        yield from pack.entries()

    data = _package_folder("pybullet_data")
    for name, kind, file, licence in _PYBULLET:
        path = data / file if data and (data / file).is_file() else None
        yield Entry(name, kind, "pybullet_data", licence, path, data, "Install PyBullet: pip install pybullet.")

    assets = ros_share("rmf_demos_assets", prefixes)
    for name in _RMF_ROBOTS:
        found = (at / name for at in (*folders, *([assets / "models"] if assets else [])) if is_model(at / name))
        yield Entry(name, "model", "rmf_demos_assets", "Apache-2.0", next(found, None), assets, _RMF_ROBOT_HINT)
    for package, licence, names, hint in (
        ("rmf_demos_maps", "Apache-2.0", _RMF_MAPS, _RMF_MAP_HINT),
        ("aws_robomaker_small_warehouse_world", "MIT-0", _AWS_WORLDS, _AWS_HINT),
    ):
        share = ros_share(package, prefixes)
        for name in names:
            path = find_world(name, [*folders, *([share] if share else [])])
            yield Entry(name, "world", package, licence, path, share, hint)
