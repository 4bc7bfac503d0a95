"""What links look like. Nothing simulated depends on it, so it is read only when asked for, and never is an error."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..errors import ModelError
from ..geometry import Pose
from .description import Shape, Visual
from .markup import Element
from .resources import Finder


@dataclass(frozen=True, eq=False)
class VisualReader:
    """Gives a link's visuals, or none unless URDF can show them all: half a robot would mislead.

    Attributes:
        look: The pose in the link's frame and the colour of a ``<visual>``.
        primitive: The shape of a box, a sphere and the like.
    """

    elements: list[Element]
    finder: Finder
    look: Callable[[Element], tuple[Pose, tuple[float, float, float, float] | None]]
    primitive: Callable[[Element], Shape]

    def __call__(self) -> tuple[Visual, ...]:
        try:
            return tuple(map(self._read, self.elements))
        except ModelError:
            return ()

    def __reduce__(self) -> tuple[object, ...]:
        # A physics worker that is sent the model has no use for its XML.
        return partial, (tuple,)

    def _read(self, visual: Element) -> Visual:
        pose, color = self.look(visual)
        mesh = visual.need("geometry").first("mesh")
        if mesh is None:
            return Visual(replace(self.primitive(visual), pose=pose, color=color))
        if mesh.text_of("submesh", "name") not in ("", "__default__"):
            raise mesh.error("URDF cannot name a part of a mesh.")
        x, y, z = 1.0, 1.0, 1.0
        if mesh.get("scale"):
            x, y, z = mesh.numbers(3, "scale")
        elif scale := mesh.first("scale"):
            x, y, z = scale.numbers(3)
        uri = self.finder.ros_uri(mesh.get("filename") or mesh.need("uri").word(), mesh.document.path)
        if uri is None:
            raise mesh.error("the mesh was not found.")
        return Visual(Shape("mesh", pose=pose, color=color), uri, (x, y, z))
