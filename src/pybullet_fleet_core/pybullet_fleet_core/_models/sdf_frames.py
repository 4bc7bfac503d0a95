"""SDF's poses, and the graph of named frames that they are relative to."""

import itertools
import math
from dataclasses import dataclass

from ..errors import UnknownNameError
from ..geometry import Pose
from .markup import Element
from .parts import IDENTITY, Frame, Part, compose, pose_of, shifted
from .text import quoted


def read_pose(owner: Element) -> tuple[Pose, str]:
    """The ``<pose>`` directly under `owner`, and the frame that it names, if any."""
    element = owner.find("pose")
    if element is None:
        return IDENTITY, ""
    element.note_typos("", "relative_to degrees rotation_format")
    if element.children:
        raise element.error("a pose is a line of numbers, not elements.")
    # Before SDF 1.7 the attribute was called "frame".
    relative_to = element.get("relative_to") or element.get("frame")
    degrees = bool(element.get("degrees")) and element.boolean("degrees")
    form = element.get("rotation_format") or "euler_rpy"
    if form not in ("euler_rpy", "quat_xyzw"):
        raise element.error(f"rotation_format must be euler_rpy or quat_xyzw, got {quoted(form)}.")
    if not element.text:
        return IDENTITY, relative_to
    if form == "euler_rpy":
        values = element.numbers(6)
        return pose_of((*values[:3], *map(math.radians, values[3:])) if degrees else values), relative_to
    values = element.numbers(7)
    if degrees or math.hypot(*values[3:]) < 1e-6:
        raise element.error("a quaternion must be neither zero nor in degrees.")
    return Pose(values[:3], values[3:]), relative_to


@dataclass(frozen=True)
class _Node:
    element: Element
    pose: Pose
    relative_to: str
    attached_to: str | int
    """Another frame, or the index of a link."""


class FrameGraph:
    """The frames of one model or world. They may be declared in any order, so each is worked out when asked for."""

    def __init__(self, owner: Element, root: str, root_attached_to: str | int) -> None:
        self._root = root
        self._nodes = {root: _Node(owner, IDENTITY, root, root_attached_to)}
        self._poses = {root: IDENTITY}
        self._links: dict[str, int] = {}
        self._nested: dict[str, tuple[Part, int]] = {}
        self._merged: list[str] = []
        self._within: dict[str, _Node | None] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._nodes

    def add(self, name: str, element: Element, pose: Pose, relative_to: str, attached_to: str | int) -> None:
        """Declare a frame. With no `relative_to`, its pose is in the model's or the world's frame."""
        if other := self._nodes.get(name):
            raise element.error(
                f"the name {name!r} is taken by the <{other.element.tag}> on line {other.element.line}. "
                "Gazebo refuses that too: give each a name of its own."
            )
        self._nodes[name] = _Node(element, pose, relative_to or self._root, attached_to)

    def add_frame(self, frame: Element) -> None:
        """Declare a ``<frame>``, whose pose is by default relative to what it is attached to."""
        frame.note_typos("pose", "name attached_to")
        pose, relative_to = read_pose(frame)
        attached_to = frame.get("attached_to") or self._root
        self.add(frame.word("name"), frame, pose, relative_to or attached_to, attached_to)

    def nest(self, name: str, part: Part, first_link: int, *, merged: bool = False) -> None:
        """Let ``name::frame``, or if `merged` just ``frame``, reach into `part`, whose own frame is `name`."""
        self._nested[name] = (part, first_link)
        if merged:
            # A stand-in answers to any name, so it must not hide the frames of a model that was found.
            self._merged.insert(len(self._merged) if part.missing else 0, name)

    def check(self) -> None:
        """Raise for any frame that hangs on an unknown one or on itself, even if nothing uses it."""
        for name, node in list(self._nodes.items()):
            self.pose(name, node.element)
            self.link(name, node.element)

    def find(self, name: str) -> Frame | None:
        """The frame with a scoped name, if there is one."""
        node = self._lookup(name)
        return Frame(self.pose(name, node.element), self.link(name, node.element)) if node else None

    def pose(self, name: str, asker: Element) -> Pose:
        """A frame's pose in the model or world."""
        chain: dict[str, _Node] = {}
        while name not in self._poses:
            node = self._follow(name, asker, chain, "relative_to")
            name, asker = node.relative_to, node.element
        pose = self._poses[name]
        for each, node in reversed(chain.items()):
            pose = self._poses[each] = compose(pose, node.pose)
        return pose

    def link(self, name: str, asker: Element) -> int:
        """The index of the link that a frame moves with."""
        chain: dict[str, _Node] = {}
        target: str | int = name
        while isinstance(target, str):
            node = self._follow(target, asker, chain, "attached_to")
            target, asker = self._links.get(target, node.attached_to), node.element
        self._links.update(dict.fromkeys(chain, target))
        return target

    def _follow(self, name: str, asker: Element, chain: dict[str, _Node], relation: str) -> _Node:
        if name in chain:
            raise asker.error(f"{relation} leads in a cycle: {quoted(' -> '.join([*chain, name]))}.")
        node = self._lookup(name)
        if node is None:
            raise asker.error(str(UnknownNameError.among("link or frame", name, self._nodes)))
        chain[name] = node
        return node

    def _lookup(self, name: str) -> _Node | None:
        if name in self._nodes:
            return self._nodes[name]
        # Each level asks the next several times, which without this cache is exponential in the depth.
        if name not in self._within:
            self._within[name] = self._search_nested(name)
        return self._within[name]

    def _search_nested(self, name: str) -> _Node | None:
        first, _, rest = name.partition("::")
        scoped = [(first, rest)] if rest and first in self._nested else []
        for scope, inner in itertools.chain(scoped, ((scope, name) for scope in self._merged)):
            part, first_link = self._nested[scope]
            if frame := part.frame(inner):
                return _Node(self._nodes[scope].element, frame.pose, scope, shifted(frame.link, first_link))
        return None
