"""A model's shapes as MuJoCo's geoms, and which shapes MJX cannot take."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._models import hull_vertices
from ..._models.description import Mesh, Model, Shape, Vector
from ...errors import UnsupportedError
from ..dynamics.inertia import THINNEST
from ..dynamics.skeleton import skeleton_of

MOST_CORNERS = 200
"""MJX tests every edge of a hull against every edge of the other."""
_SIDES = 16
_DENT = 1e-4
"""In metres. A mesh whose faces are all this near its hull is convex."""


class Form(NamedTuple):
    """What MJX has to know of a geom when it compiles. The size of a primitive is no part of that."""

    kind: str
    corners: tuple[Vector, ...] = ()
    """Of a mesh's hull."""


PLANE, BOX = Form("plane"), Form("box")


class Geom(NamedTuple):
    form: Form
    size: Vector
    """As MuJoCo counts it."""
    shape: Shape
    """Posed in its segment."""
    segment: int
    friction: float
    meets_planes: bool = True
    meets_solids: bool = True


def geoms_for(shape: Shape, segment: int) -> list[Geom]:
    """MJX has no test of a cylinder against a box or a hull, so it is a prism to all but planes."""
    x, y, z = (max(side, THINNEST) / 2 for side in shape.size)
    geom = Geom(Form(shape.kind), (x, y, z), shape, segment, 1.0 if shape.friction is None else shape.friction)
    if shape.mesh is not None:
        return [geom._replace(form=Form("mesh", tuple(map(tuple, hull_vertices(shape.mesh).tolist()))))]
    if shape.kind == "capsule":
        return [geom._replace(size=(x, max(z - x, 1e-6), 0.0))]
    if shape.kind != "cylinder":
        return [geom]
    angles = [math.tau * side / _SIDES for side in range(_SIDES)]
    corners = tuple((x * math.cos(angle), x * math.sin(angle), end) for end in (-z, z) for angle in angles)
    return [
        geom._replace(size=(x, z, 0.0), meets_solids=False),
        geom._replace(form=Form("mesh", corners), meets_planes=False),
    ]


_geoms: WeakKeyDictionary[Model, tuple[Geom, ...]] = WeakKeyDictionary()


def geoms_of(model: Model) -> tuple[Geom, ...]:
    if model not in _geoms:
        _geoms[model] = tuple(
            geom
            for index, segment in enumerate(skeleton_of(model).segments)
            for piece in segment.pieces
            for shape in piece.shapes
            for geom in geoms_for(shape, index)
        )
    return _geoms[model]


def check_shapes(model: Model, name: str, *, static: bool, dynamic: bool = False) -> None:
    """Refuse an object that MJX cannot simulate, or that its dynamic bodies could not meet."""
    for link in model.links:
        for shape in link.shapes:
            if shape.mask and (fault := _fault(shape, static=static, dynamic=dynamic)):
                cure = "" if dynamic else ", or set its collision_mode to 'disabled' before anything is dynamic"
                raise UnsupportedError(
                    f"With physics='mjx', {name!r} cannot be {'dynamic' if dynamic else 'among dynamic bodies'}: its "
                    f"link {link.name!r} has {fault}. Use physics='pybullet'{cure}."
                )


def _fault(shape: Shape, *, static: bool, dynamic: bool) -> str:
    if shape.kind == "ellipsoid":
        return "an ellipsoid, which MJX cannot test against a box or a mesh"
    if shape.kind == "plane" and dynamic:
        return "a plane, which MJX cannot move"
    return "" if shape.mesh is None else _fault_of_mesh(shape.mesh, static)


@lru_cache(maxsize=256)
def _fault_of_mesh(mesh: Mesh, static: bool) -> str:
    from scipy.spatial import ConvexHull, QhullError

    corners = hull_vertices(mesh)
    if len(corners) > MOST_CORNERS:
        return f"a mesh whose hull has {len(corners)} corners, where MJX can afford {MOST_CORNERS}"
    try:
        planes = ConvexHull(corners).equations
    except QhullError:
        return "a flat mesh, and MJX takes only solids"
    if static:
        # Each face of a convex mesh lies in a face of its hull, and together they cover that.
        triangles = mesh.vertices[mesh.faces]
        depths = -(triangles.mean(axis=1) @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        area = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1).sum() / 2
        if depths.max() > _DENT or area < ConvexHull(corners).area * (1 - 1e-3):
            return "a concave or open mesh, and MJX takes only convex solids"
    return ""
