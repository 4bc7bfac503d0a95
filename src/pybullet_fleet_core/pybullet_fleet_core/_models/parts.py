"""A model as its file gives it, before it is nested in another or placed in a world."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, get_args

from ..errors import ModelError
from ..geometry import Pose, quat_rotate_vector
from .description import Joint, JointKind, Link, Model, Vector
from .limits import MAX_VALUE, MIN_SIZE
from .markup import Element
from .plugins import Roles

IDENTITY = Pose()
WORLD = -1
"""In place of a link's index."""
JOINT_KINDS: dict[str, JointKind] = {kind: kind for kind in get_args(JointKind)}


class Frame(NamedTuple):
    """A named frame's pose in its model, and the index of the link that it moves with."""

    pose: Pose
    link: int


@dataclass(frozen=True, eq=False)
class Part:
    """One model, with its nested models flattened into it and its joints in any order."""

    element: Element
    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...]
    frame: Callable[[str], Frame | None]
    """Looks up a scoped name. The model's own frame is ``__model__``."""
    static: bool = False
    roles: Roles = field(default_factory=Roles)
    pose: Pose = IDENTITY
    """Where the model's own file puts it, if it has one."""
    placement_frame: str = ""
    nesting: int = 0
    """How many levels of models are within."""
    missing: tuple[tuple[str, str], ...] = ()
    """The scoped name and the URI of each include that was not found. A stand-in lists itself, with no name."""

    @cached_property
    def size(self) -> int:
        """How many records nesting this part copies. Even an empty one costs time."""
        held = sum(1 + len(link.shapes) + len(link.lidars) for link in self.links)
        return 1 + len(self.missing) + len(self.joints) + held

    @cached_property
    def model(self) -> Model:
        """The finished description."""
        refuse_duplicates(self.element, "link", (link.name for link in self.links))
        refuse_duplicates(self.element, "joint", (joint.name for joint in self.joints))
        for link in self.links:
            for pose in (link.pose, *(shape.pose for shape in link.shapes)):
                refuse_far(self.element, f"the link {link.name!r}", pose.position)
            for shape in link.shapes:
                refuse_far(self.element, f"a shape of the link {link.name!r}", shape.size)
        for joint in self.joints:
            refuse_far(self.element, f"the joint {joint.name!r}", joint.origin)
        # Under its own name, a stand-in would be taken for the model by whoever spawns that.
        name = f"stand-in for {self.name}" if any(not scope for scope, _ in self.missing) else self.name
        joints, roles = _direct_mimics(self.element, _forest(self)), self.roles
        return Model(name, self.links, joints, roles.drive, roles.slotcar, roles.readonly)


def compose(outer: Pose, inner: Pose) -> Pose:
    """``outer * inner``. Most poses in a file are the identity, and skipping those halves the time of a load."""
    return inner if outer is IDENTITY else outer if inner is IDENTITY else outer * inner


def shifted(link: int, first_link: int) -> int:
    """The index of a nested model's link in the outer model, where its links start at `first_link`."""
    return WORLD if link == WORLD else link + first_link


def outward(link: int) -> int:
    """How a nested model's joint refers to a link of the model around it. Applied twice, it gives the link again."""
    return WORLD - 1 - link


def pose_of(values: tuple[float, ...]) -> Pose:
    """The pose of x, y, z, roll, pitch and yaw."""
    x, y, z, roll, pitch, yaw = values
    if roll or pitch:
        return Pose.from_euler((x, y, z), (roll, pitch, yaw))
    return Pose.from_xyz(x, y, z, yaw) if any(values) else IDENTITY


def rotated(pose: Pose, vector: Iterable[float]) -> Vector:
    """A direction in the frame of `pose`, in the frame that `pose` is given in."""
    x, y, z = vector if pose is IDENTITY else quat_rotate_vector(pose.orientation, tuple(vector)).tolist()
    return x, y, z


def direction(element: Element, key: str = "") -> Vector:
    """Three numbers as a unit vector."""
    x, y, z = element.numbers(3, key)
    length = math.hypot(x, y, z)
    if length < MIN_SIZE:
        raise element.error("a direction must not be zero.")
    return x / length, y / length, z / length


def limited(joint: Joint, element: Element, lower: float, upper: float, velocity: float) -> Joint:
    """`joint` with the limits of a file. Files say "no limit" with huge numbers, and for speed with 0 or -1."""
    if joint.kind == "continuous":
        lower, upper = -math.inf, math.inf
    elif lower > upper:
        element.note(f"the joint {joint.name!r} has no limits, since its lower limit is above its upper")
        joint = replace(joint, crossed_limits=(lower, upper))
        lower, upper = -math.inf, math.inf
    elif lower > MAX_VALUE or upper < -MAX_VALUE:
        raise element.error(f"the limits leave no position within {MAX_VALUE:g} of zero.")
    return replace(
        joint,
        lower=lower if lower >= -MAX_VALUE else -math.inf,
        upper=upper if upper <= MAX_VALUE else math.inf,
        velocity=velocity if MIN_SIZE <= velocity <= MAX_VALUE else math.inf,
    )


def refuse_far(element: Element, what: str, position: Iterable[float]) -> None:
    """Each number in a file is bounded, but poses add up."""
    if max(map(abs, position)) > MAX_VALUE:
        raise element.error(f"{what} reaches beyond {MAX_VALUE:g} m.")


def mass_of(link: Element, key: str = "") -> float:
    """The mass in a link's ``<inertial>``, or zero. A kinematic run can do without, so a bad one is no error."""
    masses = [mass for inertial in link.all("inertial") for mass in inertial.all("mass")]
    if not masses:
        return 0.0
    with suppress(ModelError):
        if (value := masses[0].numbers(1, key, bounded=False)[0]) >= 0 and math.isfinite(value):
            return min(value, MAX_VALUE)
    masses[0].note("a mass that is not a number of zero or more counts as zero")
    return 0.0


def refuse_duplicates(element: Element, kind: str, names: Iterable[str]) -> None:
    """Raise if a name stands twice."""
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise element.error(f"more than one {kind} is called {name!r}.")
        seen.add(name)


def _forest(part: Part) -> list[Joint]:
    """The joints with parents first, and otherwise in the file's order, less those that close a loop."""
    holder: dict[int, Joint] = {}
    # Each link points to one further up its tree. Shortening these pointers keeps long chains linear in time.
    above: dict[int, int] = {}
    for joint in part.joints:
        top, passed = joint.parent, []
        while top in above:
            passed.append(top)
            top = above[top]
        above.update(dict.fromkeys(passed, top))
        if joint.child in holder or top == joint.child:
            part.element.note(f"the joint {joint.name!r} closes a kinematic loop and is left out")
        else:
            holder[joint.child], above[joint.child] = joint, top
    ordered: dict[int, Joint] = {}
    waiting: dict[int, list[Joint]] = defaultdict(list)
    for joint in holder.values():
        if joint.parent in holder and joint.parent not in ordered:
            waiting[joint.parent].append(joint)
            continue
        ready = [joint]
        for each in ready:
            ordered[each.child] = each
            ready += waiting.pop(each.child, [])
    return list(ordered.values())


def _direct_mimics(element: Element, joints: list[Joint]) -> tuple[Joint, ...]:
    """`joints`, in which each follower of a follower follows the first leader instead."""
    movable = {joint.name: joint for joint in joints if joint.kind != "fixed"}
    for name in movable:
        chain: dict[str, tuple[str, float, float]] = {}
        while mimic := movable[name].mimic:
            if name in chain:
                raise element.error(f"the joint {name!r} mimics itself, directly or through others.")
            if mimic[0] not in movable:
                raise element.error(f"the joint {name!r} mimics {mimic[0]!r}, which is not a movable joint.")
            chain[name], name = mimic, mimic[0]
        multiplier, offset = 1.0, 0.0
        for follower, (_, own_multiplier, own_offset) in reversed(chain.items()):
            multiplier, offset = own_multiplier * multiplier, own_multiplier * offset + own_offset
            if max(abs(multiplier), abs(offset)) > MAX_VALUE:
                raise element.error(f"the joint {follower!r} mimics with a factor or offset beyond {MAX_VALUE:g}.")
            movable[follower] = replace(movable[follower], mimic=(name, multiplier, offset))
    return tuple(movable.get(joint.name, joint) for joint in joints)
