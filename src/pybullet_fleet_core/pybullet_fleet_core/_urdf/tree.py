"""The one tree of frames that a model has in TF and in URDF."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._models.description import Joint, Link, Model, Vector
from .._models.parts import IDENTITY, rotated
from .._recording.tf_names import BASE_LINK, ODOM, ros_names
from ..geometry import Pose

_SAME = 1e-9


@dataclass(frozen=True)
class Frame:
    """A link of the URDF other than its root, with the joint that holds it.

    Attributes:
        pose: In the parent frame, with the joint at zero.
        kind: That of the joint: "fixed", "revolute", "continuous" or "prismatic".
        axis: In the frame's own axes.
    """

    name: str
    parent: str
    pose: Pose
    joint: str
    kind: str = "fixed"
    axis: Vector = (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Tree:
    frames: tuple[Frame, ...]
    """Parents come first, and the movable ones are in the order of the model's movable joints."""
    names: dict[str, str]
    """The frame of each link of the model."""


def coincide(one: Sequence[float], other: Sequence[float]) -> bool:
    return all(abs(a - b) < _SAME for a, b in zip(one, other, strict=True))


def is_identity(pose: Pose) -> bool:
    return coincide(pose.position + pose.orientation[:3], (0.0,) * 6)


def _free(name: str, taken: set[str]) -> str:
    """`name`, or a longer one if it is taken. The result then is."""
    free = next(each for n in range(len(taken) + 1) if (each := f"{name}_{n + 1}" if n else name) not in taken)
    taken.add(free)
    return free


def _link_names(fixed: list[Link], others: list[Link], reserved: Sequence[str]) -> dict[str, str]:
    """Links that no joint moves choose first, so that their frames are the same with and without the others."""
    names = ros_names((link.name for link in fixed if link.name != BASE_LINK), reserved, "link")
    names |= {link.name: BASE_LINK for link in fixed if link.name == BASE_LINK and is_identity(link.pose)}
    rest = (link.name for link in (*fixed, *others) if link.name not in names)
    return names | ros_names(rest, [*reserved, *names.values()], "link")


def tree_of(model: Model, reserved: Sequence[str]) -> Tree:
    """The root is the model's own frame. It holds each link that no joint moves, joined to the others or not."""
    holders: dict[int, Joint] = {joint.child: joint for joint in model.joints}
    moved: dict[int, Joint] = {}
    for joint in model.joints:
        if joint.kind != "fixed" or joint.parent in moved:
            moved[joint.child] = joint
    fixed = {index: link for index, link in enumerate(model.links) if index not in moved}
    reserved = [BASE_LINK, ODOM, *reserved]
    names = _link_names(list(fixed.values()), [model.links[index] for index in moved], reserved)
    frame_names, joint_names = {*reserved, *names.values()}, {joint.name for joint in model.joints}

    frames = []
    for index, link in fixed.items():
        if (name := names[link.name]) != BASE_LINK:
            holder = holders[index].name if index in holders else _free(f"{name}_joint", joint_names)
            frames.append(Frame(name, BASE_LINK, link.pose, holder))
    for joint in moved.values():
        link, above = model.links[joint.child], model.links[joint.parent] if joint.parent >= 0 else None
        parent, back = (names[above.name], above.pose.inverse()) if above else (BASE_LINK, IDENTITY)
        axis = rotated(link.pose.inverse(), joint.axis)
        frame = Frame(names[link.name], parent, back * link.pose, joint.name, joint.kind, axis)
        if joint.kind in ("fixed", "prismatic") or coincide(joint.origin, link.pose.position):
            frames.append(frame)
            continue
        # SDF can turn a link about any point, and URDF only about the link's own origin.
        pivot, name = Pose(joint.origin, link.pose.orientation), _free(f"{frame.name}_pivot", frame_names)
        frames.append(replace(frame, name=name, pose=back * pivot))
        frames.append(Frame(frame.name, name, pivot.inverse() * link.pose, _free(f"{frame.name}_joint", joint_names)))
    return Tree(tuple(frames), names)
