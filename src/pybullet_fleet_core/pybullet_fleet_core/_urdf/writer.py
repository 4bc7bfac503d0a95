"""The URDF text of a tree of frames."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .._models.description import Joint, Link, Model, Visual
from .._models.limits import MAX_VALUE
from .._recording.tf_names import BASE_LINK
from ..geometry import Pose, quat_to_euler
from .geometry import attributes_of, in_urdf_terms
from .tree import Frame, Tree

_Value = str | float | tuple[float, ...]
_MOMENTS = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_GREY = (0.7, 0.7, 0.7, 1.0)
"""RViz draws what has no material in bright red."""


def write_urdf(model: Model, tree: Tree, folder: Path) -> str:
    robot = Element("robot", name=model.name)
    links = {tree.names[link.name]: link for link in model.links}
    joints = {joint.name: joint for joint in model.movable_joints}
    for name in (BASE_LINK, *(frame.name for frame in tree.frames)):
        element = _add(robot, "link", name=name)
        if name in links:
            _fill_link(element, links[name], folder)
    for frame in tree.frames:
        _add_joint(robot, frame, joints.get(frame.joint))
    indent(robot)
    return f'<?xml version="1.0"?>\n{tostring(robot, encoding="unicode")}\n'


def _text(value: _Value) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_text, value))
    return value if isinstance(value, str) else f"{round(value, 14) + 0.0:.15g}"


def _add(owner: Element, tag: str, **attributes: _Value) -> Element:
    return SubElement(owner, tag, {key: _text(value) for key, value in attributes.items()})


def _add_origin(owner: Element, pose: Pose) -> None:
    _add(owner, "origin", xyz=pose.position, rpy=tuple(quat_to_euler(pose.orientation).tolist()))


def _fill_link(element: Element, link: Link, folder: Path) -> None:
    if link.mass:
        inertial = _add(element, "inertial")
        _add_origin(inertial, Pose(link.centre))
        _add(inertial, "mass", value=link.mass)
        _add(inertial, "inertia", **dict(zip(_MOMENTS, link.inertia or (0.0,) * 6, strict=True)))
    collisions = [part for shape in link.shapes for part in in_urdf_terms(Visual(shape), folder)]
    visuals = [part for visual in link.visuals() for part in in_urdf_terms(visual, folder)]
    for part in visuals or collisions:
        visual = _add_part(element, "visual", part)
        # A mesh that the model names may bring materials of its own.
        if color := part.shape.color or (None if visuals and part.uri else _GREY):
            name = "rgba_" + "".join(f"{round(255 * channel):02x}" for channel in color)
            _add(_add(visual, "material", name=name), "color", rgba=color)
    for part in collisions:
        _add_part(element, "collision", part)


def _add_part(link: Element, tag: str, part: Visual) -> Element:
    element = _add(link, tag)
    _add_origin(element, part.shape.pose)
    geometry = _add(element, "geometry")
    if part.uri:
        _add(geometry, "mesh", filename=part.uri, scale=part.scale)
    else:
        _add(geometry, part.shape.kind, **attributes_of(part.shape))
    return element


def _add_joint(robot: Element, frame: Frame, joint: Joint | None) -> None:
    endless = joint is not None and joint.kind != "prismatic" and (joint.lower, joint.upper) == (-math.inf, math.inf)
    element = _add(robot, "joint", name=frame.joint, type="continuous" if endless else frame.kind)
    _add(element, "parent", link=frame.parent)
    _add(element, "child", link=frame.name)
    _add_origin(element, frame.pose)
    if joint is None:
        return
    _add(element, "axis", xyz=frame.axis)
    ends = {} if endless else {"lower": max(joint.lower, -MAX_VALUE), "upper": min(joint.upper, MAX_VALUE)}
    if ends or math.isfinite(joint.effort) or math.isfinite(joint.velocity):
        # URDF demands both. Its readers take zero for none.
        effort, velocity = (value if math.isfinite(value) else 0.0 for value in (joint.effort, joint.velocity))
        _add(element, "limit", **ends, effort=effort, velocity=velocity)
    if joint.damping or joint.friction:
        _add(element, "dynamics", damping=joint.damping, friction=joint.friction)
    if joint.mimic:
        _add(element, "mimic", joint=joint.mimic[0], multiplier=joint.mimic[1], offset=joint.mimic[2])
