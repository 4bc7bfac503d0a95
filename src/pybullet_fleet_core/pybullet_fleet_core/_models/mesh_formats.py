"""OBJ, STL and glTF files as named groups of triangles. Faults are raised as ValueError.

OBJ and STL are read here and not by trimesh: importing it takes many times as long as loading a whole building.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry import Floats
from .polygons import triangulate
from .text import decode, quoted

Groups = list[tuple[frozenset[str], Floats]]
"""The names that select each group as a submesh, and its triangles, shape (n, 3, 3)."""

_STL_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_STL_HEADER = 84
_TRIANGLE_FAN = 6


def transformed(triangles: Floats, matrix: Floats) -> Floats:
    """`triangles` under a 4 x 4 transform. They keep facing outward if it mirrors them."""
    moved: Floats = triangles @ matrix[:3, :3].T + matrix[:3, 3]
    return moved[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else moved


def read_obj(data: bytes, path: Path) -> Groups:
    """Wavefront OBJ. Objects and groups are submeshes."""
    points: list[tuple[float, float, float]] = []
    faces: dict[frozenset[str], tuple[list[int], list[int]]] = {}
    names = {"o": "", "g": ""}
    corners, counts = faces.setdefault(frozenset(), ([], []))
    for number, line in enumerate(re.sub(r"\\\r?\n", " ", decode(data, str(path))).splitlines(), 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        try:
            if keyword == "v":
                points.append((float(words[0]), float(words[1]), float(words[2])))
            elif keyword == "f":
                indices = [int(word.partition("/")[0]) for word in words]
                corners += [index - 1 if index >= 0 else len(points) + index for index in indices]
                counts.append(len(indices))
            elif keyword in names:
                names |= {"g": "", keyword: " ".join(words)}
                corners, counts = faces.setdefault(frozenset(names.values()), ([], []))
            elif keyword == "surf":
                raise ValueError("free-form surfaces are not read")
        except (ValueError, IndexError):
            raise ValueError(f"line {number} cannot be read: {quoted(line)}") from None
    vertices = np.array(points).reshape(-1, 3)
    return [
        (group, triangulate(vertices, np.array(corners, np.int64), np.array(counts, np.int64)))
        for group, (corners, counts) in faces.items()
    ]


def read_stl(data: bytes, path: Path) -> Groups:
    """Binary or text STL."""
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    # Only the length tells the two apart, as many binary files start with "solid" too. Text read as a count
    # promises gigabytes.
    if count and len(data) >= _STL_HEADER + count * _STL_RECORD.itemsize:
        if len(data) >= _STL_HEADER + (count + 1) * _STL_RECORD.itemsize:
            raise ValueError(f"it holds more than the {count} triangles that its header gives")
        return [(frozenset(), np.frombuffer(data, _STL_RECORD, count, _STL_HEADER)["corners"].astype(np.float64))]
    text = decode(data, str(path)).lower()
    if "endsolid" not in text:
        raise ValueError("it is cut short, or is no STL file")
    lines = [line.split() for line in text.splitlines()]
    words = [word for line in lines if line and line[0] != "endsolid" and line[0] != "solid" for word in line]
    corners = [words[at + 1 : at + 4] for at, word in enumerate(words) if word == "vertex"]
    if len(corners) != 3 * words.count("facet"):
        raise ValueError("a facet does not have three vertices")
    return [(frozenset(), np.array(corners, np.float64).reshape(-1, 3, 3))]


def read_gltf(data: bytes, path: Path) -> Groups:
    """glTF, as text or binary, with its node transforms. Nodes and meshes are submeshes."""
    import trimesh

    text = data[20 : 20 + int.from_bytes(data[12:16], "little")] if data.startswith(b"glTF") else data
    # trimesh would leave these out in silence.
    if any(
        part.get("mode") == _TRIANGLE_FAN for mesh in json.loads(text).get("meshes", ()) for part in mesh["primitives"]
    ):
        raise ValueError("triangle fans are not read; export it with triangles")
    scene: Any = trimesh.load(str(path), force="scene", process=False, skip_materials=True)
    groups: Groups = []
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        if isinstance(geometry := scene.geometry[name], trimesh.Trimesh):
            groups.append((frozenset((str(node), str(name))), transformed(np.array(geometry.triangles), matrix)))
    # A compressed mesh that trimesh cannot decode comes back with every vertex at zero.
    if any(len(triangles) and not np.ptp(triangles.reshape(-1, 3), axis=0).any() for _, triangles in groups):
        raise ValueError("a mesh has no extent; if it is compressed, export it without compression")
    return groups
