"""URDF robots."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

from ..errors import UnknownNameError
from ..geometry import Pose
from .description import Joint, Link, Shape
from .inertials import (
    MOMENTS,
    amount_in,
    first_given,
    number_in,
    pose_in,
    surface_friction,
    tensor_of,
    with_inertia,
    with_motor,
)
from .markup import Element
from .parts import (
    IDENTITY,
    JOINT_KINDS,
    WORLD,
    Frame,
    Part,
    compose,
    direction,
    limited,
    mass_of,
    pose_of,
    refuse_duplicates,
    rotated,
)
from .plugins import Roles, read_plugins
from .reading import Color, Reading, color_of, match_colors
from .sdf_sensors import with_gazebo_lidars
from .text import quoted
from .visuals import VisualReader

_HELD_STILL = ("floating", "planar", "spherical")
_ZERO = re.compile(r"0+\.?0*|\.0+")
# Old versions of xacro left these in their output, as in the Husky that comes with PyBullet.
_OPTENV = re.compile(r"\$\(optenv (\w+) ([^()]*)\)")


def read_urdf(robot: Element, reading: Reading) -> Part:
    """The model of a ``<robot>`` element. Its frame is that of the root link."""
    robot.note_typos("link joint material gazebo")
    refuse_duplicates(robot, "link", (link.word("name") for link in robot.all("link")))
    elements = {link.word("name"): link for link in robot.all("link")}
    if not elements:
        raise robot.error("the robot has no <link>.")
    poses = _link_poses(robot, list(elements))
    root = next(iter(poses))
    # The root comes first, as the link that the model's frame moves with. A bare root called "world" is no link.
    is_anchor = root == "world" and len(elements) > 1 and not elements[root].all("collision")
    names = [*([] if is_anchor else [root]), *(name for name in elements if name != root)]
    frames = {root: Frame(IDENTITY, WORLD)} | {name: Frame(poses[name], row) for row, name in enumerate(names)}
    palette = {
        material.get("name"): color
        for owner in (*(visual for link in elements.values() for visual in link.all("visual")), robot)
        for material in owner.all("material")
        if (color := _own_color(material))
    }
    frictions = _frictions(robot)
    links = tuple(
        _link(elements[name], poses[name], _shapes(elements[name], palette, frictions[name], reading)) for name in names
    )
    look = partial(_look, palette)
    links = tuple(
        replace(link, visuals=VisualReader(elements[link.name].all("visual"), reading.finder, look, _primitive))
        for link in with_gazebo_lidars(links, robot)
    )
    joints = tuple(_joint(joint, frames) for joint in robot.all("joint"))
    frames = {joint.name: Frame(links[joint.child].pose, joint.child) for joint in joints} | frames
    frames["__model__"] = Frame(IDENTITY, 0)
    extensions = [gazebo for gazebo in robot.all("gazebo") if not gazebo.get("reference")]
    for added in (each for gazebo in extensions for each in gazebo.all("link", "joint", "include", "model", "pose")):
        added.note(f"a <{added.tag}> inside <gazebo> is ignored")
    for gazebo in robot.all("gazebo"):
        for collision in gazebo.all("collision"):
            if contact := collision.find("surface", "contact"):
                for setting in contact.all("collide_bitmask", "category_bitmask", "collide_without_contact"):
                    setting.note(f"a <{setting.tag}> inside <gazebo> is ignored")
    roles = read_plugins((plugin for gazebo in extensions for plugin in gazebo.all("plugin")), Roles())
    static = any(gazebo.flag("static", False) for gazebo in extensions)
    static |= roles.drive is None and all(joint.kind == "fixed" for joint in joints) and _is_massless(robot)
    part = Part(robot, robot.word("name"), links, joints, frames.get, static, roles)
    reading.spend(robot, part.size)
    return part


def _link(element: Element, pose: Pose, shapes: tuple[Shape, ...]) -> Link:
    link = Link(element.word("name"), pose, shapes, mass_of(element, "value"))
    inertial = element.first("inertial")
    if inertial is None:
        return link
    inertia = inertial.first("inertia")
    moments = tuple(number_in(inertia, key) if inertia and inertia.get(key) else 0.0 for key in MOMENTS)
    return with_inertia(link, pose_in(inertial, _origin), tensor_of(moments))


def _frictions(robot: Element) -> dict[str, float | None]:
    """By link: PyBullet's ``<contact>``, or else what the last ``<gazebo>`` that refers to it says."""
    found = dict[str, float | None]()
    for gazebo in robot.all("gazebo"):
        name = gazebo.get("reference")
        # Gazebo takes the number as text or as an attribute.
        short = (amount_in(gazebo.first(tag), key) for tag in ("mu1", "mu") for key in ("", "value"))
        found[name] = first_given(*short, *map(surface_friction, gazebo.all("collision")), found.get(name))
    for link in robot.all("link"):
        name = link.get("name")
        found[name] = first_given(_contact(link), found.get(name))
    return found


def _contact(owner: Element) -> float | None:
    return amount_in(owner.first("contact", "lateral_friction"), "value")


def _is_massless(robot: Element) -> bool:
    """PyBullet's mark of scenery: it says that its mass is zero. A file that gives no mass says nothing."""
    masses = [mass for link in robot.all("link") for inertial in link.all("inertial") for mass in inertial.all("mass")]
    return bool(masses) and all(_ZERO.fullmatch(mass.get("value")) for mass in masses)


def _link_poses(robot: Element, names: list[str]) -> dict[str, Pose]:
    """The pose of every link, starting with the root."""
    below: dict[str, list[tuple[str, Pose]]] = defaultdict(list)
    unheld = dict.fromkeys(names, True)
    for joint in robot.all("joint"):
        parent, child = (joint.need(tag).word("link") for tag in ("parent", "child"))
        for name in (parent, child):
            if name not in unheld:
                raise joint.error(str(UnknownNameError.among("link", name, names)))
        if not unheld[child]:
            raise joint.error(f"the link {child!r} is already the child of another joint.")
        unheld[child] = False
        below[parent].append((child, _origin(joint)))
    roots = [name for name in names if unheld[name]]
    if len(roots) > 1:
        raise robot.error(f"a URDF has one root link, but no joint holds either {roots[0]!r} or {roots[1]!r}.")
    poses = dict.fromkeys(roots, IDENTITY)
    for parent in roots:
        for child, origin in below[parent]:
            poses[child] = compose(poses[parent], origin)
            roots.append(child)
    for name in names:
        if name not in poses:
            raise robot.error(f"the joints that hold the link {name!r} form a loop.")
    return poses


def _origin(owner: Element) -> Pose:
    origin = owner.find("origin")
    if origin is None:
        return IDENTITY
    if origin.text or not origin.attributes.keys() <= {"xyz", "rpy", "quat_xyzw"}:
        origin.note("all of an <origin> but its attributes xyz, rpy and quat_xyzw is ignored")
    for key, value in origin.attributes.items():
        if unexpanded := _OPTENV.fullmatch(value):
            origin.note(f"$(optenv {unexpanded[1]}) was never expanded, and takes its default")
            origin.attributes[key] = unexpanded[2]
    xyz, rpy = (origin.numbers(3, key) if origin.get(key) else (0.0, 0.0, 0.0) for key in ("xyz", "rpy"))
    if not origin.get("quat_xyzw"):
        return pose_of(xyz + rpy)
    quat = origin.numbers(4, "quat_xyzw")
    if origin.get("rpy") or math.hypot(*quat) < 1e-6:
        raise origin.error("quat_xyzw must not be zero, nor stand beside rpy.")
    return Pose(xyz, quat)


def _joint(element: Element, frames: dict[str, Frame]) -> Joint:
    element.note_typos("origin parent child axis limit mimic")
    name, kind = element.word("name"), element.word("type")
    if kind in _HELD_STILL:
        element.note(f"the {kind} joint {name!r} is held still")
    elif kind not in JOINT_KINDS:
        raise element.error(f"the type must be one of {', '.join((*JOINT_KINDS, *_HELD_STILL))}, got {quoted(kind)}.")
    parent, child = (frames[element.need(tag).word("link")] for tag in ("parent", "child"))
    joint = Joint(name, JOINT_KINDS.get(kind, "fixed"), parent.link, child.link, child.pose.position)
    if joint.kind == "fixed":
        return joint
    axis = element.find("axis")
    joint = replace(joint, axis=rotated(child.pose, direction(axis, "xyz") if axis else (1.0, 0.0, 0.0)))
    if mimic := element.find("mimic"):
        mimic.note_typos("", "joint multiplier offset")
        multiplier = mimic.numbers(1, "multiplier")[0] if mimic.get("multiplier") else 1.0
        offset = mimic.numbers(1, "offset")[0] if mimic.get("offset") else 0.0
        joint = replace(joint, mimic=(mimic.word("joint"), multiplier, offset))
    limit = element.find("limit") if kind == "continuous" else element.need("limit")
    dynamics = element.first("dynamics")
    joint = with_motor(
        joint, amount_in(limit, "effort"), *(amount_in(dynamics, key) for key in ("damping", "friction"))
    )
    if limit is None:
        return joint
    limit.note_typos("", "lower upper velocity")
    lower, upper, velocity = (
        limit.numbers(1, key, bounded=False)[0] if limit.get(key) else 0.0 for key in ("lower", "upper", "velocity")
    )
    return limited(joint, limit, lower, upper, velocity)


def _own_color(material: Element) -> Color | None:
    return next((color_of(color.get("rgba")) for color in material.all("color")), None)


def _color(palette: dict[str, Color], visual: Element) -> Color | None:
    return next((_own_color(each) or palette.get(each.get("name")) for each in visual.all("material")), None)


def _look(palette: dict[str, Color], visual: Element) -> tuple[Pose, Color | None]:
    return _origin(visual), _color(palette, visual)


def _shapes(link: Element, palette: dict[str, Color], friction: float | None, reading: Reading) -> tuple[Shape, ...]:
    link.note_typos("collision visual")
    visuals = [_color(palette, visual) for visual in link.all("visual")]
    collisions = link.all("collision")
    return tuple(
        replace(
            _shape(collision, reading),
            pose=_origin(collision),
            color=color,
            friction=first_given(_contact(collision), friction),
        )
        for collision, color in zip(collisions, match_colors(visuals, len(collisions)), strict=True)
    )


def _geometry(owner: Element) -> Element:
    geometry = owner.need("geometry")
    if len(geometry.children) != 1:
        raise geometry.error(f"it must hold one shape, but holds {len(geometry.children)}.")
    return geometry.children[0]


def _shape(collision: Element, reading: Reading) -> Shape:
    collision.note_typos("origin geometry")
    element = _geometry(collision)
    if element.tag == "mesh":
        element.note_typos("", "filename scale")
        scale = element.numbers(3, "scale") if element.get("scale") else (1.0, 1.0, 1.0)
        return Shape("mesh", mesh=reading.mesh(element, element.word("filename"), scale))
    return _primitive(collision)


def _primitive(owner: Element) -> Shape:
    element = _geometry(owner)
    if element.tag == "box":
        x, y, z = element.sizes(3, "size")
        return Shape("box", (x, y, z))
    if element.tag not in ("sphere", "cylinder", "capsule"):
        raise element.error("a shape must be a box, sphere, cylinder, capsule or mesh.")
    width = 2 * element.sizes(1, "radius")[0]
    if element.tag == "sphere":
        return Shape("sphere", (width, width, width))
    (length,) = element.sizes(1, "length")
    if element.tag == "cylinder":
        return Shape("cylinder", (width, width, length))
    return Shape("capsule", (width, width, length + width))
