"""COLLADA files as named groups of triangles, through pycollada. Faults are raised as ValueError."""

import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..geometry import Floats
from .limits import MAX_PARTS, MAX_TRIANGLES, MAX_XML_DEPTH
from .markup import without_comments
from .mesh_formats import Groups, transformed
from .polygons import triangulate
from .text import decode

_LOOKS = {"asset", "extra", "bind_material", "instance_light", "instance_camera"} | {
    f"library_{name}" for name in ("images", "effects", "materials", "lights", "cameras", "animations")
}


def read_collada(data: bytes, path: Path) -> Groups:
    """The scene in metres, with its node transforms. As in Gazebo and RViz, ``<up_axis>`` turns nothing."""
    import collada

    text = without_comments(decode(data, str(path)))
    if "<!ENTITY" in text:
        raise ValueError("XML entities are refused")
    root = ElementTree.fromstring(text)
    unit = root.find("{*}asset/{*}unit")
    metres = float(unit.get("meter", "1")) if unit is not None else 1.0
    if not 0 < metres < math.inf:
        raise ValueError(f"its unit is {metres} metres")
    _refuse_bad_numbers(root)
    # pycollada stops at a broken material, and if told to go on it drops broken geometry too.
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag.rpartition("}")[2] not in _LOOKS]
    for mesh in root.iterfind(".//{*}mesh"):
        _keep_only_positions(mesh)
    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    scenes = [document.scene] if document.scene else document.scenes[:1]
    groups: Groups = []
    triangle_count = 0
    nodes = [node for scene in scenes for node in scene.nodes]
    for name, matrix, geometry in _instances(nodes, np.diag([metres, metres, metres, 1.0])):
        for primitive in geometry.primitives:
            if not len(primitive):
                continue
            counts = np.asarray(getattr(primitive, "vcounts", np.full(len(primitive), 3)), np.int64)
            triangles = triangulate(primitive.vertex.astype(np.float64), primitive.vertex_index.ravel(), counts)
            groups.append((frozenset((name, geometry.name)), transformed(triangles, matrix)))
            triangle_count += len(triangles)
            if triangle_count > MAX_TRIANGLES:
                raise ValueError(f"it has more than the limit of {MAX_TRIANGLES:,} triangles")
    return groups


def _keep_only_positions(mesh: ElementTree.Element) -> None:
    """Reduce a mesh to surfaces and their corners. pycollada would refuse some of the rest, and skip ``<ph>``."""
    for vertices in mesh.findall("{*}vertices"):
        vertices[:] = vertices.findall("{*}input[@semantic='POSITION']")
    for primitive in [child for child in mesh if child.tag.rpartition("}")[2] not in ("source", "vertices")]:
        inputs, corner = primitive.findall("{*}input"), primitive.find("{*}input[@semantic='VERTEX']")
        lists = [each for each in primitive.iter() if each.tag.rpartition("}")[2] in ("p", "h")]
        if primitive.tag.endswith(("lines", "linestrips")) or not any((each.text or "").strip() for each in lists):
            mesh.remove(primitive)
            continue
        if corner is None:
            raise ValueError("some faces have no VERTEX input")
        stride = 1 + max(int(each.get("offset", "0")) for each in inputs)
        for each in lists:
            indices = (each.text or "").split()
            if len(indices) % stride or not all(re.fullmatch("-?[0-9]+", index) for index in indices):
                raise ValueError("an index is missing, or is not a whole number")
            each.text = " ".join(indices[int(corner.get("offset", "0")) :: stride])
        corner.set("offset", "0")
        primitive[:] = [child for child in primitive if child is corner or child not in inputs]
        for holed in primitive.findall("{*}ph"):
            # One outline that goes round each hole and back to its start, which `triangulate` fills rightly.
            outline, *holes = ((ring.text or "").split() for ring in holed)
            holed[0].text = " ".join(outline + [index for hole in holes for index in (outline[0], *hole, hole[0])])
            primitive.append(holed[0])


def _refuse_bad_numbers(root: ElementTree.Element) -> None:
    """pycollada reads NaN as zero, and with NumPy 1 it ends a list in silence at the first thing that is no number."""
    inputs = root.iterfind(".//{*}vertices/{*}input[@semantic='POSITION']")
    positions = {each.get("source", "").lstrip("#") for each in inputs}
    sources = [source for source in root.iterfind(".//{*}mesh/{*}source") if source.get("id") in positions]
    transforms = [f".//{{*}}node/{{*}}{tag}" for tag in ("matrix", "translate", "rotate", "scale")]
    lists = [each for source in sources for each in source.iterfind("{*}float_array")]
    for each in (*lists, *(each for path in transforms for each in root.iterfind(path))):
        if not np.isfinite(np.array((each.text or "").split(), np.float64)).all():
            raise ValueError("a vertex or a transform is not a finite number")
    for each in root.iterfind(".//{*}vcount"):
        if re.search(r"[^0-9\s-]", each.text or ""):
            raise ValueError("an index is not a whole number")


def _instances(nodes: list[Any], matrix: Floats) -> Iterator[tuple[str, Floats, Any]]:
    """Each use of a geometry, with its transform and the name of the nearest named node, which Gazebo goes by."""
    pending = [(node, "", matrix, 0) for node in reversed(nodes)]
    for _ in range(MAX_PARTS):
        if not pending:
            return
        node, name, matrix, depth = pending.pop()
        if depth > MAX_XML_DEPTH:
            break
        if hasattr(node, "controller"):
            raise ValueError("skinned and morphed geometry is not read")
        if hasattr(node, "geometry"):
            yield name, matrix, node.geometry
        elif hasattr(node, "children"):
            inner = (node.xmlnode.get("name") or name, matrix @ node.matrix, depth + 1)
            pending += [(child, *inner) for child in reversed(node.children)]
    raise ValueError("its nodes are too many, or nested too deeply")
