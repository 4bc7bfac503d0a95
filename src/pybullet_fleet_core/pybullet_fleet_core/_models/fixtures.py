"""Doors and lifts made from a few dimensions, as Open-RMF's generator makes them from a map."""

import math
from collections.abc import Mapping

from ..geometry import Pose
from .description import Joint, Link, Model, Placement, Shape, Vector
from .equipment import DoorPlan, Floor, Leaf, LiftPlan, Travel
from .parts import WORLD

DOOR_KINDS = ("swing", "double_swing", "sliding", "double_sliding")
_LEAF_THICKNESS = 0.03
_WALL = 0.05
_GAP = 0.01
"""Under a leaf, and between a leaf and its frame."""
# Leaves pass through walls and cabins, as in Open-RMF's own worlds.
_WALL_MASK, _LEAF_MASK = 0x01, 0x02
_WOOD, _STEEL = (0.55, 0.35, 0.15, 1.0), (0.7, 0.7, 0.72, 1.0)
_LIFT_DOOR = Travel(0.3, 0.1, 0.2, 1e-4)


def _leaves(
    kind: str, width: float, height: float, y: float, parent: int, first: int
) -> tuple[list[Link], list[Joint], tuple[Leaf, ...]]:
    """A doorway along x. `first` links and as many joints come before these. A hinged leaf opens toward +y."""
    sides = {"right": 1.0, "left": -1.0} if kind.startswith("double") else {"right": 1.0}
    each, hinged = width / len(sides), kind.endswith("swing")
    shape = Shape("box", (each - _GAP * hinged, _LEAF_THICKNESS, height - _GAP), color=_WOOD, mask=_LEAF_MASK)
    links, joints, leaves = [], [], []
    for index, (side, sign) in enumerate(sides.items(), first):
        stroke = sign * (math.pi / 2 if hinged else each)
        links.append(Link(f"{side}_door", Pose((sign * (width - each) / 2, y, (height + _GAP) / 2)), (shape,)))
        joints.append(
            Joint(
                f"{side}_joint",
                "revolute" if hinged else "prismatic",
                parent,
                index,
                origin=(sign * width / 2, y, 0.0),
                axis=(0.0, 0.0, -1.0) if hinged else (1.0, 0.0, 0.0),
                lower=min(stroke, 0.0),
                upper=max(stroke, 0.0),
            )
        )
        leaves.append(Leaf(index, 0.0, stroke))
    return links, joints, tuple(leaves)


def make_door(name: str, pose: Pose, kind: str, size: tuple[float, float], travel: Travel, on_call: bool) -> Placement:
    links, joints, leaves = _leaves(kind, *size, 0.0, WORLD, 0)
    model, door = Model(f"{kind}_door", tuple(links), tuple(joints)), DoorPlan(name, leaves, travel, on_call)
    return Placement(name, model, pose, device="door" if on_call else None, doors=(door,))


def _cabin(size: Vector, door_width: float) -> Link:
    """Its doorway is in the side toward -y."""
    (width, depth, height), jamb = size, (size[0] - door_width) / 2
    x, y, z = (width - _WALL) / 2, (depth - _WALL) / 2, height / 2
    boxes = [
        ((width, depth, _WALL), (0.0, 0.0, -_WALL / 2)),
        ((width, _WALL, height), (0.0, y, z)),
        *(((_WALL, depth, height), (side * x, 0.0, z)) for side in (-1, 1)),
        *(((jamb, _WALL, height), (side * (width - jamb) / 2, -y, z)) for side in (-1, 1) if jamb > 0),
    ]
    return Link("cabin", shapes=tuple(Shape("box", box, Pose(at), color=_STEEL, mask=_WALL_MASK) for box, at in boxes))


def make_lift(
    name: str, pose: Pose, floors: Mapping[str, float], size: Vector, door_width: float | None, travel: Travel
) -> list[Placement]:
    """The lift, with its cabin at the first floor, and then its shaft doors. `pose` gives x, y and the heading."""
    (x, y, _), (width, depth, height), first = pose.position, size, next(iter(floors))
    links, joints = [_cabin(size, door_width or width)], [Joint("cabin_joint", "prismatic", WORLD, 0)]
    own_doors, shaft_doors = [], {}
    if door_width:
        more_links, more_joints, leaves = _leaves("double_sliding", door_width, height, (_WALL - depth) / 2, 0, 1)
        links, joints = links + more_links, joints + more_joints
        own_doors = [DoorPlan(f"{name}::door", leaves, _LIFT_DOOR, commandable=False)]
        for floor, elevation in floors.items():
            at = Pose.from_xyz(x, y, elevation, pose.yaw) * Pose((0.0, -depth / 2 - _WALL, 0.0))
            door = make_door(f"{name}_{floor}_door", at, "double_sliding", (door_width, height), _LIFT_DOOR, False)
            shaft_doors[floor] = door
    served = tuple(
        Floor(floor, elevation, (own_doors[0].name, shaft_doors[floor].name) if door_width else ())
        for floor, elevation in floors.items()
    )
    lift = Placement(
        name,
        Model("lift", tuple(links), tuple(joints)),
        Pose.from_xyz(x, y, 0.0, pose.yaw),
        device="lift",
        joint_positions=(floors[first], *[0.0] * (len(joints) - 1)),
        doors=tuple(own_doors),
        lift=LiftPlan(0, served, travel, first),
    )
    return [lift, *shaft_doors.values()]
