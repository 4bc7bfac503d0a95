"""The collision shapes and the visuals of an SDF link."""

import math
import re
from dataclasses import replace
from functools import partial

import numpy as np

from ..geometry import Floats, Pose
from .description import Link, Shape
from .inertials import surface_friction
from .markup import Element
from .parts import IDENTITY, compose, direction
from .polygons import cone, extrude
from .reading import Color, Reading, color_of, match_colors
from .sdf_frames import FrameGraph, read_pose
from .text import quoted
from .visuals import VisualReader

_SHAPES = ("box", "sphere", "cylinder", "capsule", "ellipsoid", "cone", "plane", "mesh", "polyline")
_SKIPPED = ("heightmap", "image")


def read_shapes(link: Element, frames: FrameGraph, reading: Reading) -> list[tuple[Element, Shape]]:
    """The link's collisions, each with its shape in the link's frame."""
    link.note_typos("pose collision visual")
    collisions = link.all("collision")
    colors = match_colors([_color(visual) for visual in link.all("visual")], len(collisions))
    shapes = []
    for collision, color in zip(collisions, colors, strict=True):
        collision.note_typos("pose geometry surface")
        shape = _shape(collision.need("geometry"), reading)
        pose, relative_to = read_pose(collision)
        if relative_to:
            pose = frames.pose(link.word("name"), link).inverse() * frames.pose(relative_to, collision) * pose
        if shape is not None:
            pose, mask, friction = compose(pose, shape.pose), _mask(collision), surface_friction(collision)
            shapes.append((collision, replace(shape, pose=pose, color=color, mask=mask, friction=friction)))
    return shapes


def with_visuals(link: Link, element: Element, frames: FrameGraph, reading: Reading) -> Link:
    look = partial(_look, link.pose, frames)
    return replace(link, visuals=VisualReader(element.all("visual"), reading.finder, look, _visual_primitive))


def _look(link: Pose, frames: FrameGraph, visual: Element) -> tuple[Pose, Color | None]:
    pose, relative_to = read_pose(visual)
    return link.inverse() * frames.pose(relative_to, visual) * pose if relative_to else pose, _color(visual)


def _visual_primitive(visual: Element) -> Shape:
    for element in visual.need("geometry").all("box", "sphere", "cylinder", "capsule", "ellipsoid"):
        return _primitive(element)
    raise visual.error("URDF has no such shape.")


def _color(visual: Element) -> Color | None:
    for material in visual.all("material"):
        # Under a texture the colour is only a tint, and mostly white.
        if not any(flow.all("albedo_map") for pbr in material.all("pbr") for flow in pbr.children):
            return next((color_of(each.text) for tag in ("diffuse", "ambient") for each in material.all(tag)), None)
    return None


def _mask(collision: Element) -> int:
    contact = collision.find("surface", "contact")
    if contact is None:
        return 0xFFFF
    if contact.flag("collide_without_contact", False):
        return 0
    if category := contact.find("category_bitmask"):
        category.note("<category_bitmask> is ignored")
    mask = contact.find("collide_bitmask")
    if mask is None:
        return 0xFFFF
    if not re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}|[0-9]{1,10}", mask.text):
        raise mask.error(f"a mask must be a decimal or 0x hexadecimal integer, got {quoted(mask.text)}.")
    return int(mask.text, 16 if "x" in mask.text.lower() else 10) & 0xFFFF


def _sizes(shape: Element, tag: str, *default: float) -> tuple[float, ...]:
    if child := shape.find(tag):
        return child.sizes(len(default))
    shape.note(f"a <{shape.tag}> has no <{tag}>, so it gets SDF's default of {' '.join(map(str, default))}")
    return default


def _shape(geometry: Element, reading: Reading) -> Shape | None:
    elements = [child for child in geometry.children if ":" not in child.tag and child.tag != "empty"]
    if not elements:
        return None
    element = elements[0]
    if len(elements) > 1 and any(other.tag != "polyline" for other in elements):
        raise geometry.error(f"it must hold one shape, but holds {len(elements)}.")
    if element.tag in _SKIPPED:
        element.note(f"<{element.tag}> collision geometry is left out")
        return None
    if element.tag not in _SHAPES:
        raise element.error(f"a shape must be one of {', '.join(_SHAPES)}.")
    if element.tag == "mesh":
        return _mesh(element, reading)
    if element.tag == "plane":
        return _plane(element)
    if element.tag not in ("polyline", "cone"):
        return _primitive(element)
    try:
        if element.tag == "cone":
            triangles = cone(*_sizes(element, "radius", 0.5), *_sizes(element, "length", 1))
        else:
            # Gazebo extrudes all the polylines of a geometry together, to the height of the first.
            triangles = extrude([_outline(polyline) for polyline in elements], *_sizes(element, "height", 1))
        return Shape("mesh", pose=IDENTITY, mesh=reading.meshes.weld(triangles))
    except ValueError as error:
        raise element.error(f"{error}.") from None


def _primitive(element: Element) -> Shape:
    if element.tag == "box":
        x, y, z = _sizes(element, "size", 1, 1, 1)
        return Shape("box", (x, y, z), IDENTITY)
    if element.tag == "ellipsoid":
        x, y, z = _sizes(element, "radii", 1, 1, 1)
        return Shape("ellipsoid", (2 * x, 2 * y, 2 * z), IDENTITY)
    width = 2 * _sizes(element, "radius", 0.5 if element.tag == "capsule" else 1)[0]
    if element.tag == "sphere":
        return Shape("sphere", (width, width, width), IDENTITY)
    (length,) = _sizes(element, "length", 1)
    if element.tag == "cylinder":
        return Shape("cylinder", (width, width, length), IDENTITY)
    return Shape("capsule", (width, width, length + width), IDENTITY)


def _plane(element: Element) -> Shape:
    normal, size = element.find("normal"), element.find("size")
    x, y, z = direction(normal) if normal else (0.0, 0.0, 1.0)
    width, depth = size.sizes(2) if size else (1.0, 1.0)
    # The shortest turn from +z to the normal, which has no unique axis when the plane faces straight down.
    turn = (1.0, 0.0, 0.0, 0.0) if math.hypot(x, y, 1 + z) < 1e-8 else (-y, x, 0.0, 1 + z)
    return Shape("plane", (width, depth, 0.0), Pose(orientation=turn))


def _outline(polyline: Element) -> Floats:
    points = [point.numbers(2) for point in polyline.all("point")]
    if len(points) < 3:
        raise polyline.error("it needs at least three <point> elements.")
    return np.array(points)


def _mesh(element: Element, reading: Reading) -> Shape:
    element.note_typos("uri scale submesh")
    if element.get("optimization") == "convex_hull":
        element.note("a mesh's optimization is ignored: static meshes collide as triangles, the rest as hulls")
    uri, scale, submesh = element.need("uri"), element.find("scale"), element.find("submesh")
    factors = scale.numbers(3) if scale else (1.0, 1.0, 1.0)
    name = submesh.need("name").word() if submesh else ""
    centred = submesh is not None and submesh.flag("center", False)
    # Gazebo Classic writes its placeholder for "no submesh" into the worlds that it saves.
    if name == "__default__":
        name, centred = "", False
    return Shape("mesh", pose=IDENTITY, mesh=reading.mesh(uri, uri.word(), factors, name, centred))
