"""The public way to a model's frames and URDF."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from .._facade import checks
from .._facade.handles import SimObject
from .._models.description import Model
from ..errors import InvalidValueError
from .tree import tree_of
from .writer import write_urdf


class Description:
    """A model as a tree of frames whose root, ``base_link``, is the model's own frame. Get one from `describe`.

    Attributes:
        frames: All but the root, parents first. The movable ones are in the order of `SimObject.joint_positions`.
        links: The frame of each link, by the name that the link has in the model.
    """

    def __init__(self, model: Model, reserved: tuple[str, ...]) -> None:
        self._model, self._tree = model, tree_of(model, reserved)
        self.frames, self.links = self._tree.frames, self._tree.names

    def urdf(self, mesh_folder: checks.PathLike) -> str:
        """URDF with a link for each frame. Meshes that have no file of their own are written into `mesh_folder`."""
        (folder,) = checks.paths("mesh_folder", [mesh_folder])
        return write_urdf(self._model, self._tree, Path(folder).expanduser())


def describe(item: SimObject, reserved: Iterable[str] = ()) -> Description:
    """The description of an object's model. No frame is called ``odom``, or by one of the `reserved` names."""
    if not isinstance(item, SimObject):
        raise InvalidValueError(f"Expected an object, got {checks.brief(item)}.")
    return _description(item._engine.state.model_of(item._row), tuple(reserved))


# Snapshots hold no visuals. While a model is kept here, a restore finds it again with them.
_description = lru_cache(maxsize=256)(Description)
