"""SDF models, with the models that they nest and include."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from ..geometry import Pose
from .description import Joint, Link, Shape
from .documents import Version, model_file, open_file, sdf_version
from .limits import MAX_NESTING
from .markup import Element
from .parts import IDENTITY, WORLD, Frame, Part, compose, outward, rotated, shifted
from .plugins import Mechanism, Roles, read_plugins
from .reading import Reading
from .sdf_frames import FrameGraph, read_pose
from .sdf_inertials import read_link
from .sdf_joints import read_joint
from .sdf_sensors import with_lidars
from .sdf_shapes import read_shapes, with_visuals
from .urdf import read_urdf

# It stands on its origin, where most models have their base.
_STAND_IN = Shape("box", (0.1, 0.1, 0.1), Pose((0.0, 0.0, 0.05)), color=(1.0, 0.0, 1.0, 1.0))


@dataclass(frozen=True)
class Instance:
    """One use of a part in a model or a world, with what an include overrides."""

    element: Element
    name: str
    part: Part
    pose: Pose
    relative_to: str
    static: bool
    roles: Roles
    merged: bool = False

    @property
    def missing(self) -> list[tuple[str, str]]:
        """The includes within that were not found, scoped by this instance's name."""
        return [(f"{self.name}::{name}" if name else self.name, uri) for name, uri in self.part.missing]


def read_instance(
    element: Element, version: Version, reading: Reading, depth: int = 0, outer: Sequence[str] = ()
) -> Instance | None:
    """A ``<model>`` or an ``<include>``. None where a light or an actor is included."""
    _refuse_deep(element, depth)
    if element.tag == "model":
        return read_inline(element, version, reading, depth, outer)
    pose, relative_to = read_pose(element)
    element.note_typos("uri name pose static placement_frame plugin")
    element.note_misplaced("scale", "link", "joint")
    for ignored in element.all("experimental:params", "model_state"):
        ignored.note(f"an include's <{ignored.tag}> is ignored")
    part = _read_included(element, reading, depth)
    if part is None:
        return None
    # A file that was read before was not descended into again.
    _refuse_deep(element, depth + part.nesting)
    placement_frame = element.text_of("placement_frame")
    if element.find("pose") is None:
        if placement_frame:
            raise element.error("a <placement_frame> needs a <pose> to be placed at.")
        pose = part.pose
    return Instance(
        element,
        element.text_of("name") or part.name,
        part,
        _placed(pose, placement_frame or part.placement_frame, part, element),
        relative_to,
        element.flag("static", part.static),
        read_plugins(element.all("plugin"), part.roles),
        merged=bool(element.get("merge")) and element.boolean("merge"),
    )


def read_inline(
    model: Element, version: Version, reading: Reading, depth: int = 0, outer: Sequence[str] = ()
) -> Instance:
    """A ``<model>`` that is written in place, in a world or in a model that has the `outer` links."""
    part = _read_model(model, version, reading, depth, outer)
    pose, relative_to = read_pose(model)
    pose = _placed(pose, part.placement_frame, part, model)
    return Instance(model, part.name, part, pose, relative_to, part.static, part.roles)


def _refuse_deep(element: Element, depth: int) -> None:
    if depth > MAX_NESTING:
        raise element.error(f"models are nested or included deeper than the limit of {MAX_NESTING}.")


def _placed(pose: Pose, placement_frame: str, part: Part, element: Element) -> Pose:
    """The pose of the model, given that of its `placement_frame`."""
    if not placement_frame:
        return pose
    frame = part.frame(placement_frame)
    if frame is None:
        raise element.error(f"the placement frame {placement_frame!r} is not in the model {part.name!r}.")
    return pose * frame.pose.inverse()


def _read_included(include: Element, reading: Reading, depth: int) -> Part | None:
    uri = include.need("uri").word()
    found = reading.finder.find(uri, include.document.path, model=True)
    if found is None:
        return _stand_in(include, uri)
    if found not in reading.included:
        with included_file(include, found, reading) as root:
            reading.included[found] = _read_file(root, reading, depth)
    return reading.included[found]


@contextmanager
def included_file(include: Element, found: Path, reading: Reading) -> Iterator[Element]:
    """The root of the file that `include` led to. While it is being read, it may not be included again."""
    path = model_file(found, reading)
    real = Path(os.path.realpath(path))
    if real in reading.including:
        cycle = " -> ".join(map(str, [*reading.including[reading.including.index(real) :], real]))
        raise include.error(f"including {include.text_of('uri')} leads in a cycle: {cycle}.")
    reading.including.append(real)
    yield open_file(path, reading)
    reading.including.pop()


def _read_file(root: Element, reading: Reading, depth: int) -> Part | None:
    if root.tag == "robot":
        return read_urdf(root, reading)
    models = root.all("model")
    if not models and root.all("light", "actor"):
        for actor in root.all("actor"):
            actor.note("actors are left out")
        return None
    if len(models) != 1:
        raise root.error(f"an included file must hold one <model>, but this holds {len(models)}.")
    pose, relative_to = read_pose(models[0])
    if relative_to not in ("", "world"):
        raise models[0].error(f"the pose of a file's outermost model cannot be relative to {relative_to!r}.")
    return replace(_read_model(models[0], sdf_version(root), reading, depth), pose=pose)


def _stand_in(include: Element, uri: str) -> Part:
    """What takes the place of a missing model. Any frame that others name in it is its origin."""
    # The folder's name, not that of a file in it or of a Fuel version.
    name = re.sub(r"(/(\d+|tip|model\.\w+))?/?$", "", unquote(uri), count=1).rpartition("/")[2] or uri
    static = include.flag("static", False)
    link = Link("stand_in", IDENTITY, () if static else (_STAND_IN,))
    return Part(include, name, (link,), (), lambda _: Frame(IDENTITY, 0), static, missing=(("", uri),))


def _read_model(model: Element, version: Version, reading: Reading, depth: int, outer: Sequence[str] = ()) -> Part:
    model.note_typos("pose static link joint frame model include plugin", "name canonical_link placement_frame")
    model.note_misplaced("collision", "geometry", "scale")
    own_links = model.all("link")
    names = [link.word("name") for link in own_links]
    found = (read_instance(child, version, reading, depth + 1, names) for child in model.all("model", "include"))
    nested = [instance for instance in found if instance]
    reading.spend(model, sum(instance.part.size for instance in nested))
    frames, joint_frames = _declare_frames(model, nested, version)
    links = [
        read_link(link, frames.pose(link.word("name"), link), read_shapes(link, frames, reading)) for link in own_links
    ]
    links = [with_visuals(link, element, frames, reading) for link, element in zip(links, own_links, strict=True)]
    links = [with_lidars(link, element, frames) for link, element in zip(links, own_links, strict=True)]
    found_joints = (read_joint(joint, frame, frames, version, outer) for joint, frame in joint_frames.items())
    joints = [joint for joint in found_joints if joint]
    reading.spend(model, len(joints) + sum(1 + len(link.shapes) for link in links))
    for instance in nested:
        _flatten(instance, frames.pose(_frame_name(instance), instance.element), links, joints)
    frames.check()
    return Part(
        model,
        model.word("name"),
        tuple(links),
        tuple(joints),
        frames.find,
        _is_static(model, nested),
        read_plugins(model.all("plugin"), _inherited_roles(model, nested, frames)),
        placement_frame=model.get("placement_frame"),
        nesting=max((instance.part.nesting + 1 for instance in nested), default=0),
        missing=tuple(each for instance in nested for each in instance.missing),
    )


def _frame_name(instance: Instance) -> str:
    return f"_merged__{instance.name}__model__" if instance.merged else instance.name


def _declare_frames(model: Element, nested: list[Instance], version: Version) -> tuple[FrameGraph, dict[Element, str]]:
    """The model's frame graph, and the name that each joint has in it."""
    links = model.all("link")
    canonical = model.get("canonical_link") or (0 if links else _frame_name(nested[0]) if nested else WORLD)
    frames = FrameGraph(model, "__model__", canonical)
    for row, link in enumerate(links):
        frames.add(link.word("name"), link, *read_pose(link), row)
    first_link = len(links)
    for instance in nested:
        name = _frame_name(instance)
        own = instance.part.frame("__model__") or Frame(IDENTITY, WORLD)
        frames.add(name, instance.element, instance.pose, instance.relative_to, shifted(own.link, first_link))
        frames.nest(name, instance.part, first_link, merged=instance.merged)
        first_link += len(instance.part.links)
    for frame in model.all("frame"):
        frames.add_frame(frame)
    joint_frames: dict[Element, str] = {}
    for joint in model.all("joint"):
        name, child = joint.word("name"), joint.need("child").word()
        # Until 1.7 a joint could share its name with a link.
        if version < (1, 7) and name in frames:
            name = f"{name} (joint {len(joint_frames)})"
        if child == "world" and child not in frames:
            raise joint.error("the world can be a joint's parent, but not its child.")
        pose, relative_to = read_pose(joint)
        frames.add(name, joint, pose, relative_to or child, child)
        joint_frames[joint] = name
    return frames, joint_frames


def _flatten(instance: Instance, pose: Pose, links: list[Link], joints: list[Joint]) -> None:
    """Append the links and joints of a nested model that is at `pose`."""
    prefix, first = "" if instance.merged and not instance.part.missing else f"{instance.name}::", len(links)
    links += [replace(link, name=prefix + link.name, pose=compose(pose, link.pose)) for link in instance.part.links]
    joints += [
        replace(
            joint,
            name=prefix + joint.name,
            parent=outward(joint.parent) if joint.parent < WORLD else shifted(joint.parent, first),
            child=joint.child + first,
            origin=compose(pose, Pose(joint.origin)).position,
            axis=rotated(pose, joint.axis),
            mimic=(prefix + joint.mimic[0], *joint.mimic[1:]) if joint.mimic else None,
        )
        for joint in instance.part.joints
    ]


def _is_static(model: Element, nested: list[Instance]) -> bool:
    static = [instance for instance in nested if instance.static]
    # Worlds for Gazebo Classic wrap each static include in a bare model, just to give it a name and a pose.
    if model.flag("static", False) or (static and len(static) == len(nested) and not model.all("link")):
        return True
    for instance in static:
        instance.element.note(f"the static model {instance.name!r} moves with the model that it is nested in")
    return False


def _inherited_roles(model: Element, nested: list[Instance], frames: FrameGraph) -> Roles:
    """A model is what it merges in or merely wraps, provided that both have one frame to turn about.

    The doors and the lift of any nested model are joints of this one, so they stay.
    """
    roles, doors, lift = Roles(), list[Mechanism](), None
    for instance in nested:
        scope = "" if instance.merged else f"{instance.name}::"
        doors += [replace(door, scope=scope + door.scope) for door in instance.roles.doors]
        if instance.roles.lift:
            lift = replace(instance.roles.lift, scope=scope + instance.roles.lift.scope)
        is_whole = instance.merged or (len(nested) == 1 and not model.all("link"))
        if is_whole and instance.roles != Roles() and frames.pose(_frame_name(instance), model) == IDENTITY:
            roles = instance.roles
        elif instance.roles.drive:
            instance.element.note(f"the robot {instance.name!r} cannot drive, since it is nested in another model")
        elif instance.roles.device in ("dispenser", "ingestor"):
            instance.element.note(f"{instance.name!r} takes no requests, since it is nested in another model")
    return replace(roles, device="lift" if lift else roles.device, doors=tuple(doors), lift=lift)
