"""The models and worlds that come with the package."""

from functools import cache
from pathlib import Path
from typing import Literal

from ..errors import UnknownNameError

DATA = Path(__file__).absolute().parent.parent / "data"
MODELS = DATA / "models"
WORLDS = DATA / "worlds"
STOCK = DATA / "stock"
"""Our own `ground_plane` and `sun`. Most worlds include these two, since every Gazebo has them."""
RESERVED = ("cube", "diff_robot", "omni_robot", "warehouse")
"""These always mean ours. Any other name of ours is a last resort, so that adding one never replaces a user's model."""


@cache
def builtin_names(kind: Literal["model", "world"] = "model") -> tuple[str, ...]:
    """The names of the built-in models or worlds."""
    return tuple(sorted(path.name for path in (WORLDS if kind == "world" else MODELS).glob("*") if path.is_dir()))


def builtin_world_path(name: str) -> Path:
    """The SDF file of a built-in world. Its navigation graph is ``nav_graphs/0.yaml`` in the same folder."""
    if name not in builtin_names("world"):
        raise UnknownNameError.among("built-in world", name, builtin_names("world"))
    return WORLDS / name / f"{name}.world"
