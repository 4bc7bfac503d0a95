"""Mesh files as `Mesh` records."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..errors import ModelError, UnknownNameError
from ..geometry import Floats
from .description import Mesh
from .limits import MAX_MESH_BYTES, MAX_TRIANGLES, MAX_VALUE, MIN_SIZE
from .mesh_collada import read_collada
from .mesh_formats import Groups, read_gltf, read_obj, read_stl, transformed
from .resources import absolute
from .text import read_bytes

_READERS: dict[str, Callable[[bytes, Path], Groups]] = {
    ".obj": read_obj,
    ".stl": read_stl,
    ".dae": read_collada,
    ".gltf": read_gltf,
    ".glb": read_gltf,
}


def load_mesh(path: str | os.PathLike[str], scale: Iterable[float] = (1.0, 1.0, 1.0)) -> Mesh:
    """The triangles of an OBJ, STL, COLLADA or glTF file. A negative `scale` mirrors. Raises `ModelError`."""
    try:
        file, (x, y, z) = absolute(path), map(float, scale)
    except (TypeError, ValueError, OverflowError):
        raise ModelError(f"A mesh takes a path and a scale of 3 numbers, got {path!r} and {scale!r}.") from None
    return MeshCache().get(file, (x, y, z))


class MeshCache:
    """The meshes of one load. Each file is read once, and equal uses of it share one `Mesh`."""

    def __init__(self) -> None:
        self._files: dict[Path, Groups] = {}
        self._meshes: dict[tuple[object, ...], Mesh] = {}
        self._triangle_count = 0

    def get(self, path: Path, scale: tuple[float, ...], submesh: str = "", centred: bool = False) -> Mesh:
        """The file's mesh, or only the named part of it, which can be `centred` on its bounding box."""
        key = (path, scale, submesh, centred)
        if key not in self._meshes:
            if not all(MIN_SIZE <= abs(factor) <= MAX_VALUE for factor in scale):
                raise ModelError(f"{path}: a scale must be neither zero nor beyond {MAX_VALUE:g}, got {scale}.")
            with np.errstate(all="ignore"):
                triangles = self._triangles(path, submesh)
                if centred:
                    triangles = triangles - (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
                try:
                    self._meshes[key] = self.weld(transformed(triangles, np.diag([*scale, 1.0])))
                except ValueError as error:
                    raise ModelError(f"{path}: {error}.") from None
        return self._meshes[key]

    def weld(self, triangles: Floats) -> Mesh:
        """The mesh of `triangles` (n, 3, 3), in which equal corners are one vertex. Raises ValueError."""
        self._triangle_count += len(triangles)
        if self._triangle_count > MAX_TRIANGLES:
            raise ValueError(f"the meshes have more than the limit of {MAX_TRIANGLES:,} triangles")
        if not (np.abs(triangles) <= MAX_VALUE).all():
            raise ValueError(f"a vertex is not a finite number within {MAX_VALUE:g} m of the origin")
        # Adding zero turns -0.0 into 0.0, so that equal meshes have equal digests.
        corners = triangles.reshape(-1, 3) + 0.0
        order = np.lexsort(corners.T[::-1])
        is_new = np.concatenate([[True], np.diff(corners[order], axis=0).any(axis=1)])
        faces = np.empty(len(corners), np.int32)
        faces[order] = np.cumsum(is_new) - 1
        return Mesh(corners[order[is_new]], faces.reshape(-1, 3))

    def _triangles(self, path: Path, submesh: str) -> Floats:
        if path not in self._files:
            self._files[path] = _read(path)
        groups = self._files[path]
        chosen = [triangles for names, triangles in groups if not submesh or submesh in names]
        if not chosen:
            known = sorted({name for names, _ in groups for name in names if name})
            raise ModelError(f"{path}: {UnknownNameError.among('submesh', submesh, known)}")
        return np.concatenate(chosen)


def _read(path: Path) -> Groups:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        message = f"{path}: this mesh format is not read. Those that are: {', '.join(_READERS)}."
        raise ModelError(message, problem="mesh_format")
    data = read_bytes(path, MAX_MESH_BYTES)
    if data.startswith(b"version https://git-lfs"):
        raise ModelError(f"{path}: this is a Git LFS pointer and not the mesh. Run 'git lfs pull'.")
    try:
        groups = [(names, triangles) for names, triangles in reader(data, path) if len(triangles)]
    except ModelError:
        raise
    except ImportError as error:
        raise ModelError(f"{path}: COLLADA needs pycollada and glTF needs trimesh: {error}.") from None
    # The mesh libraries answer a damaged file with whatever exception they run into.
    except Exception as error:
        raise ModelError(f"{path}: not a valid mesh: {' '.join(str(error).split())[:300] or repr(error)}.") from error
    if not groups:
        raise ModelError(f"{path}: the mesh has no triangles.")
    return groups
