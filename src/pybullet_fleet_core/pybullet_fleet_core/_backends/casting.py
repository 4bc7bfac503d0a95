"""How far beams get in a scene."""

from ..geometry import Floats
from .beams import Beams
from .hull_faces import hull_faces
from .interface import SimBackend
from .scene import Scene


def cast(backend: SimBackend, scene: Scene, beams: Beams) -> Floats:
    """Shape (lidars, beams): the distance to the first surface within reach, or infinity.

    A solid is seen only from outside, and a static mesh's triangle from both sides.
    """
    hulls = hull_faces(scene)
    if backend.name == "numpy":
        from .reference.lidar import cast_beams

        return cast_beams(scene, hulls, beams)
    from .._kernel import scan

    tables = vars(scene.state.table), vars(scene), vars(scene.parts), vars(scene.statics)
    return scan(*tables, vars(hulls), vars(beams), backend.threads)
