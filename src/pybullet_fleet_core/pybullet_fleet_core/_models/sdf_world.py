"""SDF worlds: where each model stands."""

from dataclasses import replace
from pathlib import Path

from ..geometry import Pose
from .building import read_chargers, read_levels
from .description import Model, Placement, World
from .documents import Version, sdf_version
from .limits import MAX_NESTING, MAX_PLACEMENTS
from .markup import Element
from .mechanisms import equip
from .parts import WORLD, compose, refuse_far
from .plugins import Roles, read_plugins
from .reading import Reading
from .sdf_frames import FrameGraph, read_pose
from .sdf_model import Instance, included_file, read_inline, read_instance
from .sdf_physics import read_profiles
from .sdf_population import clone_offsets
from .sdf_state import apply_state


def read_sdf(root: Element, reading: Reading) -> World:
    """The world of an ``<sdf>`` element, or else its models as a world."""
    version = sdf_version(root)
    world = root.find("world") or root
    if world is root and not root.all("model", "include", "light", "actor"):
        raise root.error("it holds neither a <world> nor a <model>.")
    if world is not root:
        for outside in root.all("model", "include"):
            outside.note(f"a <{outside.tag}> outside the <world> is left out")
    world.note_typos("model include frame population state plugin")
    world.note_misplaced("link", "collision")
    for skipped in world.all("actor", "joint"):
        skipped.note("actors are left out" if skipped.tag == "actor" else "joints between models are left out")
    read_plugins(world.all("plugin"), Roles())
    instances = _instances(world, version, reading)
    placements = _place(world, instances)
    if state := world.find("state"):
        placements = apply_state(state, placements)
    for placement in placements:
        refuse_far(world, f"the model {placement.name!r}", placement.pose.position)
    missing = tuple(each for instance in instances for each in instance.missing)
    chargers = read_chargers(world)
    levels = read_levels(world, placements, chargers)
    return World(tuple(placements), missing, levels, chargers, *read_profiles(world))


def _instances(world: Element, version: Version, reading: Reading) -> list[Instance]:
    instances: list[Instance] = []
    for element in world.all("model", "include", "population"):
        if element.tag == "population":
            instances += _population(element, version, reading)
        elif (element.get("merge") and element.boolean("merge")) and (
            found := reading.finder.find(element.need("uri").word(), element.document.path, model=True)
        ):
            instances += _merged(element, found, reading)
        elif instance := read_instance(element, version, reading):
            instances.append(instance)
        if len(instances) > MAX_PLACEMENTS:
            raise element.error(f"the world has more than the limit of {MAX_PLACEMENTS:,} models.")
    return instances


def _merged(include: Element, found: Path, reading: Reading) -> list[Instance]:
    """The models inside one that is merged into the world, each as a model of the world."""
    if len(reading.including) > MAX_NESTING:
        raise include.error(f"models are included deeper than the limit of {MAX_NESTING}.")
    with included_file(include, found, reading) as root:
        model = root.find("model")
        if model is None or model.all("link"):
            raise include.error("a model that is merged into a world may hold other models, but no <link>.")
        for joint in model.all("joint"):
            joint.note("joints between models are left out")
        inner = _instances(model, sdf_version(root), reading)
    reading.spend(include, 1 + len(inner))
    frames = _frames(model, "__model__", inner)
    origin, relative_to = read_pose(include if include.find("pose") else model)
    if placement_frame := include.text_of("placement_frame") or model.get("placement_frame"):
        origin = origin * frames.pose(placement_frame, include).inverse()
    static = include.flag("static", model.flag("static", False))
    return [
        replace(
            each,
            pose=compose(origin, frames.pose(each.name, each.element)),
            relative_to=relative_to,
            static=each.static or static,
        )
        for each in inner
    ]


def _frames(world: Element, root: str, instances: list[Instance]) -> FrameGraph:
    frames = FrameGraph(world, root, WORLD)
    for instance in instances:
        frames.add(instance.name, instance.element, instance.pose, instance.relative_to, WORLD)
        frames.nest(instance.name, instance.part, 0)
    for frame in world.all("frame"):
        frames.add_frame(frame)
    frames.check()
    return frames


def _place(world: Element, instances: list[Instance]) -> list[Placement]:
    frames = _frames(world, "world", instances)
    driven: dict[tuple[object, ...], Model] = {}
    placements, all_roles = [], []
    for instance in instances:
        model, roles = instance.part.model, instance.roles
        if instance.part.missing and not any(link.shapes for link in model.links):
            continue
        if (robot := (roles.drive, roles.slotcar, roles.readonly)) != (model.drive, model.slotcar, model.readonly):
            changed = replace(model, drive=roles.drive, slotcar=roles.slotcar, readonly=roles.readonly)
            model = driven.setdefault((model, *robot), changed)
        pose = frames.pose(instance.name, instance.element)
        placements.append(Placement(instance.name, model, pose, instance.static, roles.device))
        all_roles.append(roles)
        if instance.static and model.drive:
            instance.element.note(f"{instance.name!r} is static, so it is no robot")
    return equip(placements, all_roles)


def _population(population: Element, version: Version, reading: Reading) -> list[Instance]:
    """The clones, named as in Gazebo Classic."""
    offsets = clone_offsets(population)
    centre, relative_to = read_pose(population)
    original = read_inline(population.need("model"), version, reading)
    if original.pose != Pose():
        original.element.note("the <pose> of a population's model is ignored")
    return [
        replace(original, name=f"{original.name}_clone_{index}", pose=compose(centre, pose), relative_to=relative_to)
        for index, pose in enumerate(map(Pose, offsets.tolist()))
    ]
