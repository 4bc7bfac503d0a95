"""SDF joints."""

import math
from collections.abc import Sequence
from dataclasses import replace

from .description import Joint
from .documents import Version
from .inertials import amount_in, with_motor
from .markup import Element
from .parts import JOINT_KINDS, WORLD, direction, limited, outward, rotated
from .sdf_frames import FrameGraph
from .text import quoted

_HELD_STILL = ("ball", "universal", "revolute2", "screw")


def read_joint(
    element: Element, frame: str, frames: FrameGraph, version: Version, outer: Sequence[str]
) -> Joint | None:
    """The joint whose own frame is called `frame`, or None for one that holds no link.

    Its parent may be one of the `outer` links, those of the model that its own is written in. Gazebo Classic allows
    that, and Open-RMF's cabin doors rely on it.
    """
    element.note_typos("pose parent child axis axis2")
    name, kind = element.word("name"), element.word("type")
    if kind == "gearbox":
        element.note(f"the gearbox joint {name!r} is left out")
        return None
    if kind in _HELD_STILL:
        element.note(f"the {kind} joint {name!r} is held still")
    elif kind not in JOINT_KINDS:
        known = ", ".join((*JOINT_KINDS, *_HELD_STILL, "gearbox"))
        raise element.error(f"the type must be one of {known}, got {quoted(kind)}.")
    holder, child = element.need("parent"), _link(element.need("child"), frames)
    is_outside = holder.word() in outer and holder.word() != "world" and frames.find(holder.word()) is None
    parent = outward(outer.index(holder.word())) if is_outside else _link(holder, frames)
    if child == WORLD or parent == child:
        raise element.error("the child must be a link, and another than the parent.")
    pose = frames.pose(frame, element)
    joint = Joint(name, JOINT_KINDS.get(kind, "fixed"), parent, child, pose.position)
    if joint.kind == "fixed":
        return joint
    axis = element.find("axis") or Element("axis", {}, element.document, element.line)
    axis.note_typos("xyz limit mimic use_parent_model_frame")
    xyz = axis.find("xyz")
    expressed_in = frames.pose(_axis_frame(axis, version) or frame, xyz or axis)
    joint = replace(joint, axis=rotated(expressed_in, direction(xyz) if xyz else (0.0, 0.0, 1.0)), mimic=_mimic(axis))
    if axis.number("initial_position", 0.0):
        axis.note(f"the joint {name!r} starts at zero and not at its <initial_position>")
    motor = ("limit", "effort"), ("dynamics", "damping"), ("dynamics", "friction")
    joint = with_motor(joint, *(amount_in(axis.first(*path)) for path in motor))
    limit = axis.find("limit")
    if limit is None:
        return joint
    limit.note_typos("lower upper velocity")
    defaults = {"lower": -math.inf, "upper": math.inf, "velocity": math.inf}
    return limited(joint, limit, *(limit.number(tag, default, bounded=False) for tag, default in defaults.items()))


def _link(reference: Element, frames: FrameGraph) -> int:
    name = reference.word()
    return WORLD if name == "world" and name not in frames else frames.link(name, reference)


def _axis_frame(axis: Element, version: Version) -> str:
    """The frame of the axis, if that is not the joint's. It was the model's until 1.4, and could be in 1.5 and 1.6."""
    xyz = axis.find("xyz")
    if xyz and xyz.get("expressed_in"):
        return xyz.get("expressed_in")
    if xyz:
        xyz.note_typos("", "expressed_in")
    if version < (1, 5):
        return "__model__"
    if not axis.flag("use_parent_model_frame", False):
        return ""
    if version < (1, 7):
        return "__model__"
    axis.note('<use_parent_model_frame> is ignored from SDF 1.7 on, as in Gazebo; use expressed_in="__model__"')
    return ""


def _mimic(axis: Element) -> tuple[str, float, float] | None:
    mimic = axis.find("mimic")
    if mimic is None:
        return None
    mimic.note_typos("multiplier offset reference")
    multiplier = mimic.number("multiplier", 1.0)
    return mimic.word("joint"), multiplier, mimic.number("offset", 0.0) - multiplier * mimic.number("reference", 0.0)
