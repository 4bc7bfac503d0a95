"""What a model is, before it is added."""

from dataclasses import dataclass
from typing import Literal

from .._models.description import Placement
from .._models.loading import is_last_resort, load_placement
from .._state.state import State
from ..errors import UnknownNameError
from . import checks, spawning


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What a model's file says that it is.

    Attributes:
        name: The name in the file.
        kind: "static" if it is marked so or welded to the world. "robot" if it has a drive, or has movable joints and
            is no door or lift. Otherwise "movable".
    """

    name: str
    kind: Literal["robot", "static", "movable"]


def model_info(state: State, source: checks.PathLike, folders: list[checks.PathLike], trusted: bool) -> ModelInfo:
    try:
        found = load_placement(source, folders, trusted=trusted)
    except UnknownNameError:
        found = None
    if found is None or is_last_resort(found.model):
        # The name may be that of a model in the simulation.
        present = spawning.find_model(state, source, folders, trusted)
        found = Placement(present.name, present)
    model = found.model
    if found.is_scenery:
        return ModelInfo(found.name, "static")
    drives = model.drive or model.readonly or (model.movable_joints and not (found.device or found.doors))
    return ModelInfo(found.name, "robot" if drives else "movable")
