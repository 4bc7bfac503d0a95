"""What the readers share during one load."""

from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ModelError
from .description import Mesh
from .limits import MAX_PARTS
from .markup import Element
from .meshes import MeshCache
from .parts import Part
from .resources import Finder

Color = tuple[float, float, float, float]


@dataclass
class Reading:
    """The caches, the budget and the findings of one load."""

    finder: Finder
    meshes: MeshCache = field(default_factory=MeshCache)
    notes: dict[str, str] = field(default_factory=dict)
    included: dict[Path, Part | None] = field(default_factory=dict)
    """By what an include's URI led to. None stands for a light or an actor."""
    including: list[Path] = field(default_factory=list)
    """The files that are being read, outermost first."""
    parts: int = 0

    def spend(self, element: Element, parts: int) -> None:
        """Count records. A few files that each include the next twice would otherwise fill the memory."""
        self.parts += parts
        if self.parts > MAX_PARTS:
            raise element.error(f"the models have more than the limit of {MAX_PARTS:,} links, shapes and joints.")

    def mesh(self, at: Element, uri: str, scale: tuple[float, ...], submesh: str = "", centred: bool = False) -> Mesh:
        """The collision mesh that the element `at` names."""
        path = self.finder.need(uri, at, "collision mesh")
        try:
            return self.meshes.get(path, scale, submesh, centred)
        except ModelError as error:
            raise at.error(str(error), problem=error.problem, uri=error.uri) from error


def color_of(text: str) -> Color | None:
    """Three or four numbers as a colour. A bad colour changes no simulation, so it is no error."""
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        return None
    if len(values) not in (3, 4) or not all(0 <= value <= 1 for value in values):
        return None
    return values[0], values[1], values[2], (*values, 1.0)[3]


def match_colors(visuals: list[Color | None], collision_count: int) -> list[Color | None]:
    """A colour for each collision of a link: of its twin where visuals and collisions pair up, else the first."""
    first = next(filter(None, visuals), None)
    return [color or first for color in visuals] if len(visuals) == collision_count else [first] * collision_count
