"""The doors and lifts of a world, from their plugins and the joints that those name."""

import math
from collections.abc import Sequence
from dataclasses import replace

from .description import Placement
from .equipment import DoorPlan, Floor, Leaf, LiftPlan, Travel
from .limits import MAX_VALUE
from .markup import Element
from .parts import rotated
from .plugins import Mechanism, Roles, amount
from .text import quoted

_NO_LEAF = ("", "empty_joint")
_UPRIGHT = 1 - 1e-6


def equip(placements: Sequence[Placement], roles: Sequence[Roles]) -> list[Placement]:
    """`placements` with their doors and lifts. A door that a lift opens takes no commands of its own."""
    doors = [_doors(placement, role) for placement, role in zip(placements, roles, strict=True)]
    known = {door.name for each in doors for door in each}
    lifts = [
        _lift(placement, role.lift, known) if role.lift else None
        for placement, role in zip(placements, roles, strict=True)
    ]
    served = {name for role in roles if role.lift for pair in _pairs(role.lift.settings) for name in pair}
    equipped = []
    for placement, role, own, lift in zip(placements, roles, doors, lifts, strict=True):
        unusable = (placement.device == "door" and placement.name in served) or (role.lift and not lift)
        device = None if unusable else placement.device
        for door in role.doors if not (role.lift or placement.device) else ():
            if door.scope:
                door.settings.note(f"a door in {placement.name!r} takes no commands, since it is nested in that model")
        own = [replace(door, commandable=device == "door" and door.name == placement.name) for door in own]
        equipped.append(
            replace(placement, device=device, doors=tuple(own), lift=lift) if own or role.lift else placement
        )
    return equipped


def _joint(placement: Placement, mechanism: Mechanism, name: str) -> int | None:
    """A cabin door's plugin is in a nested model, but its joints are the lift's. So look outward."""
    names, scopes = [joint.name for joint in placement.model.movable_joints], mechanism.scope.split("::")[:-1]
    for depth in range(len(scopes), -1, -1):
        if (scoped := "::".join([*scopes[:depth], name])) in names:
            return names.index(scoped)
    return None


def _travel(settings: Element, suffix: str) -> Travel:
    default = Travel()
    speed, accel, brake = (
        amount(settings, f"{tag}_{suffix}", value)
        for tag, value in (("v_max", default.speed), ("a_nom", default.accel), ("a_max", default.brake))
    )
    tolerance = amount(settings, f"dx_min_{suffix}", default.tolerance, positive=False)
    return Travel(speed, accel, max(accel, brake), tolerance)


def _doors(placement: Placement, roles: Roles) -> list[DoorPlan]:
    doors: dict[str, DoorPlan] = {}
    for mechanism in roles.doors:
        settings = mechanism.settings
        settings.note_typos("v_max_door a_nom_door a_max_door dx_min_door f_max_door ros_interface door")
        door = settings.find("door")
        own_name = mechanism.scope.removesuffix("::").rpartition("::")[2] or (door.get("name") if door else "")
        is_whole = roles.lift is None and (len(roles.doors) == 1 or not mechanism.scope)
        name = placement.name if is_whole else f"{placement.name}::{own_name}"
        leaves = _leaves(placement, mechanism, door) if door else ()
        if not leaves:
            settings.note(f"the door {name!r} has no leaf that can move")
        elif placement.static:
            settings.note(f"the door {name!r} is static, so it never moves")
        if name in doors:
            settings.note(f"a second door plugin of {name!r} replaces the first")
        doors[name] = DoorPlan(name, leaves, _travel(settings, "door"), commandable=False)
    return list(doors.values())


def _leaves(placement: Placement, mechanism: Mechanism, door: Element) -> tuple[Leaf, ...]:
    door.note_typos("", "name type left_joint_name right_joint_name")
    leaves: dict[int, Leaf] = {}
    for side in ("left", "right"):
        if (name := door.get(f"{side}_joint_name")) in _NO_LEAF:
            continue
        index = _joint(placement, mechanism, name)
        joint = None if index is None else placement.model.movable_joints[index]
        # Open-RMF's generator crosses the limits of a door that opens by a negative angle.
        ends = (joint.crossed_limits or (joint.lower, joint.upper)) if joint and not joint.mimic else (math.inf,)
        if index is None or max(map(abs, ends)) > MAX_VALUE:
            door.note(f"{placement.name!r} has no joint {quoted(name)} with limits to open a door between")
        else:
            leaves[index] = Leaf(index, *(ends[::-1] if side == "left" else ends))
    return tuple(leaves.values())


def _pairs(parent: Element) -> list[tuple[str, str]]:
    """The cabin and shaft doors of a lift, or of one of its floors."""
    pairs = [pair for holder in (parent, *parent.all("floor")) for pair in holder.all("door_pair")]
    return [(pair.get("cabin_door"), pair.get("shaft_door")) for pair in pairs]


def _lift(placement: Placement, mechanism: Mechanism, doors: set[str]) -> LiftPlan | None:
    settings, name = mechanism.settings, placement.name
    settings.note_typos(
        "v_max_cabin a_nom_cabin a_max_cabin dx_min_cabin f_max_cabin cabin_joint_name floor initial_floor lift_name"
    )
    index = _joint(placement, mechanism, settings.text_of("cabin_joint_name"))
    joint = None if index is None else placement.model.movable_joints[index]
    upright = joint and joint.kind == "prismatic" and abs(rotated(placement.pose, joint.axis)[2]) >= _UPRIGHT
    if index is None or not upright or not settings.all("floor"):
        lacks = "a <floor>" if upright else "a <cabin_joint_name> that names a vertical prismatic joint"
        settings.note(f"the lift {name!r} takes no commands, since it lacks {lacks}")
        return None
    if placement.static:
        settings.note(f"the lift {name!r} is static, so it never moves")
    floors: dict[str, Floor] = {}
    for floor in settings.all("floor"):
        if floor.word("name") in floors:
            raise floor.error(f"the lift {name!r} has two floors of this name.")
        found: dict[str, None] = {}
        for door in filter(None, (door for pair in _pairs(floor) for door in pair)):
            if known := next((each for each in (f"{name}::{door}", door) if each in doors), None):
                found[known] = None
            else:
                floor.note(f"the lift {name!r} cannot open {quoted(door)}, since no door has that name")
        floors[floor.word("name")] = Floor(floor.word("name"), floor.numbers(1, "elevation")[0], tuple(found))
    initial = settings.text_of("initial_floor")
    if initial and initial not in floors:
        settings.note(f"the lift {name!r} does not serve {quoted(initial)}, so it starts at its first floor")
    first = initial if initial in floors else next(iter(floors))
    return LiftPlan(index, tuple(floors.values()), _travel(settings, "cabin"), first)
