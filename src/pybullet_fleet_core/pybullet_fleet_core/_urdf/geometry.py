"""Shapes as the geometry that URDF has: boxes, cylinders, spheres and mesh files."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._models.description import Mesh, Shape, Visual
from ..errors import InvalidValueError
from ..geometry import Pose

_RINGS, _SECTORS = 12, 24
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def in_urdf_terms(visual: Visual, folder: Path) -> Iterator[Visual]:
    """The same volume. A mesh that has no file gets one in `folder`. A plane has no volume, and is left out."""
    shape = visual.shape
    width, _, height = shape.size
    if shape.kind == "capsule":
        yield Visual(replace(shape, kind="cylinder", size=(width, width, height - width)))
        for side in (-0.5, 0.5):
            cap = shape.pose * Pose((0.0, 0.0, side * (height - width)))
            yield Visual(replace(shape, kind="sphere", size=(width, width, width), pose=cap))
    elif shape.kind == "ellipsoid":
        yield Visual(replace(shape, kind="mesh"), _saved(_ball(), folder), shape.size)
    elif shape.mesh is not None:
        yield Visual(shape, _saved(shape.mesh, folder))
    elif shape.kind != "plane":
        yield visual


def _ball() -> Mesh:
    """One metre across."""
    ring, sector = np.divmod(np.arange((_RINGS + 1) * _SECTORS), _SECTORS)
    down, around = np.pi * ring / _RINGS, 2 * np.pi * sector / _SECTORS
    vertices = np.column_stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]) / 2
    here = np.arange(_RINGS * _SECTORS)
    beside = here - here % _SECTORS + (here + 1) % _SECTORS
    upper = np.column_stack([here, beside + _SECTORS, beside])[_SECTORS:]
    lower = np.column_stack([here, here + _SECTORS, beside + _SECTORS])[:-_SECTORS]
    return Mesh(vertices, np.vstack([upper, lower]).astype(np.int32))


def _saved(mesh: Mesh, folder: Path) -> str:
    """The URI of a binary STL file, which is named by its content."""
    file = folder.absolute() / f"{mesh.digest[:32]}.stl"
    facets, corners = np.zeros(len(mesh.faces), _FACET), mesh.vertices[mesh.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets["corners"] = corners
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    data = struct.pack("<80xI", len(facets)) + facets.tobytes()
    try:
        if not file.is_file() or file.stat().st_size != len(data):
            folder.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    except OSError as error:
        raise InvalidValueError(f"Cannot write a mesh into {str(folder)!r}: {error.strerror}.") from None
    return file.as_uri()


def attributes_of(shape: Shape) -> dict[str, float | tuple[float, ...]]:
    """Of the element of a box, a cylinder or a sphere."""
    if shape.kind == "box":
        return {"size": shape.size}
    return {"radius": shape.size[0] / 2, **({"length": shape.size[2]} if shape.kind == "cylinder" else {})}
