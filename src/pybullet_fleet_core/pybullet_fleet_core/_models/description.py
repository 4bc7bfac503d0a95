"""The immutable description that SDF, URDF and mesh files are read into, shared by all instances of a model.

Snapshots store these records field by field. A new field therefore needs a default, and none may be renamed.
"""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..geometry import Pose
from .equipment import Charger, DoorPlan, LiftPlan, ReadOnlySettings, SlotcarSettings
from .lidar import Lidar
from .profiles import PhysicsProfile

Vector = tuple[float, float, float]
Inertia = tuple[float, float, float, float, float, float]
ShapeKind = Literal["box", "sphere", "cylinder", "capsule", "ellipsoid", "plane", "mesh"]
JointKind = Literal["fixed", "revolute", "continuous", "prismatic"]
Device = Literal["door", "lift", "dispenser", "ingestor"]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in metres, with units, scale and mirroring already applied. The arrays are read-only."""

    vertices: NDArray[np.float64]
    """Shape (n, 3)."""
    faces: NDArray[np.int32]
    """Shape (m, 3): rows of `vertices`."""

    def __post_init__(self) -> None:
        for name, dtype in (("vertices", "<f8"), ("faces", "<i4")):
            array = np.array(getattr(self, name), dtype=dtype, order="C")
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @cached_property
    def width(self) -> float:
        """The longest side of its box."""
        return float(np.ptp(self.vertices, axis=0).max())

    @cached_property
    def digest(self) -> str:
        """A hash of the content."""
        return hashlib.sha256(b"%d:" % len(self.vertices) + self.vertices.tobytes() + self.faces.tobytes()).hexdigest()


@dataclass(frozen=True)
class Shape:
    """One collision element of a link."""

    kind: ShapeKind
    size: Vector = (0.0, 0.0, 0.0)
    """Full extents along the shape's own axes, centred on its origin. Cylinders and capsules stand along z, and a
    capsule's extent includes its caps. A plane faces +z and has no height. Unused by a mesh."""
    pose: Pose = field(default_factory=Pose)
    """In the link's frame."""
    mesh: Mesh | None = None
    color: tuple[float, float, float, float] | None = None
    """Red, green, blue and alpha from 0 to 1, where the file gives the link a colour."""
    mask: int = 0xFFFF
    """Two shapes can collide only if their masks share a bit."""
    friction: float | None = None
    """The coefficient of sliding friction, where the file gives one. None counts as 1."""


@dataclass(frozen=True)
class Visual:
    """One visual element of a link. A mesh is not read, but named by a URI that ROS's tools can open."""

    shape: Shape
    uri: str = ""
    scale: Vector = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Link:
    """A rigid part of a model. The links of nested models have scoped names, such as ``arm::wrist``."""

    name: str
    pose: Pose = field(default_factory=Pose)
    """In the model's frame, with every joint at zero."""
    shapes: tuple[Shape, ...] = ()
    mass: float = 0.0
    """In kilograms. Zero where the file gives none."""
    centre: Vector = (0.0, 0.0, 0.0)
    """Of mass, in the link's frame."""
    inertia: Inertia | None = None
    """The tensor's ixx, iyy, izz, ixy, ixz and iyz in kg m², about the centre and in the link's axes. None where the
    file gives none that a body can have."""
    visuals: Callable[[], tuple[Visual, ...]] = field(default=tuple, compare=False, repr=False)
    """Reads them. They name files of this machine, so they are in no snapshot and no hash."""
    lidars: tuple[Lidar, ...] = ()
    """They name no link here, since nesting renames it."""


@dataclass(frozen=True)
class Joint:
    """What holds a link to its parent. Origin and axis are in the model's frame, with every joint at zero."""

    name: str
    kind: JointKind
    parent: int
    """An index into the model's links, or -1 for a joint to the world, which is held by the model's frame."""
    child: int
    origin: Vector = (0.0, 0.0, 0.0)
    axis: Vector = (0.0, 0.0, 1.0)
    """A unit vector."""
    lower: float = -math.inf
    upper: float = math.inf
    velocity: float = math.inf
    """The top speed, in rad/s or m/s. Infinite where the file gives none."""
    mimic: tuple[str, float, float] | None = None
    """The joint that this one follows, the multiplier and the offset. That joint follows no other."""
    crossed_limits: tuple[float, float] | None = None
    """The file's lower and upper limit, if the first is the greater. Only a door uses them, as its two ends."""
    effort: float = math.inf
    """The most that its motor gives, in N m or N. Infinite where the file gives none."""
    damping: float = 0.0
    """What resists its motion, in N m or N for each unit of speed."""
    friction: float = 0.0
    """What resists its motion at any speed, in N m or N."""


@dataclass(frozen=True)
class Drive:
    """How a robot moves, and its limits, in metres, radians and seconds."""

    kind: Literal["omni", "differential"] = "omni"
    max_speed: float = 1.0
    max_accel: float = 1.0
    max_angular_speed: float = 1.5
    max_angular_accel: float = 3.0
    auto_reverse: bool = False
    """Whether a differential robot backs up to a waypoint that is behind it, instead of turning round."""


@dataclass(frozen=True, eq=False)
class Model:
    """A top-level model, with its nested models flattened into it."""

    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...] = ()
    """A forest: a link is the child of at most one joint, and a joint comes after the one that holds its parent."""
    drive: Drive | None = None
    """Set where the file itself says that the model is a robot, as Open-RMF's slotcar plugin does."""
    slotcar: SlotcarSettings | None = None
    readonly: ReadOnlySettings | None = None

    @cached_property
    def movable_joints(self) -> tuple[Joint, ...]:
        """The joints that have a position, in the order of an object's joint arrays."""
        return tuple(joint for joint in self.joints if joint.kind != "fixed")

    @cached_property
    def moving_links(self) -> frozenset[int]:
        """The indices of the links that some joint can move."""
        moving = set[int]()
        for joint in self.joints:
            if joint.kind != "fixed" or joint.parent in moving:
                moving.add(joint.child)
        return frozenset(moving)

    @cached_property
    def lidars(self) -> tuple[Lidar, ...]:
        """Those of all links. Lidars that share a name are called ``link::name``."""
        found = [(link.name, lidar) for link in self.links for lidar in link.lidars]
        uses = Counter(lidar.name for _, lidar in found)
        return tuple(
            replace(lidar, link=link, name=lidar.name if uses[lidar.name] == 1 else f"{link}::{lidar.name}")
            for link, lidar in found
        )

    @cached_property
    def is_anchored(self) -> bool:
        """Whether it says that it cannot drive. Many files fix a robot to the world without meaning that."""
        return any(joint.name == "fleetsim_anchor" for joint in self.joints)

    @cached_property
    def mass(self) -> float:
        return math.fsum(link.mass for link in self.links)


@dataclass(frozen=True)
class Placement:
    """One instance of a model in a world."""

    name: str
    model: Model
    pose: Pose = field(default_factory=Pose)
    static: bool = False
    device: Device | None = None
    """Set where Open-RMF's plugins make this something that takes commands. A lift's doors take none."""
    joint_positions: tuple[float, ...] = ()
    """Of the model's movable joints, where a saved state gives them."""
    doors: tuple[DoorPlan, ...] = ()
    lift: LiftPlan | None = None

    @property
    def is_scenery(self) -> bool:
        """Whether nothing of it can move: it is static, or fixed joints hold all its links to the world."""
        model = self.model
        welded = len(model.joints) == len(model.links) > 0 and not model.movable_joints and model.drive is None
        return self.static or welded

    @property
    def is_readonly(self) -> bool:
        """Whether it is a vehicle that Open-RMF only watches."""
        return self.model.readonly is not None and self.model.drive is None and not self.is_scenery

    @property
    def kind(self) -> str:
        """What it is to the simulation: its device, or else "static", "robot" or "movable"."""
        return self.device or ("static" if self.is_scenery else "robot" if self.model.drive else "movable")

    @property
    def joint_values(self) -> tuple[float, ...]:
        """Where each movable joint starts: as saved or else at zero, and a mimic where its leader puts it."""
        joints = self.model.movable_joints
        given = dict(zip((joint.name for joint in joints), self.joint_positions or [0.0] * len(joints), strict=True))
        return tuple(
            given[each.mimic[0]] * each.mimic[1] + each.mimic[2] if each.mimic else given[each.name] for each in joints
        )


@dataclass(frozen=True)
class World:
    """All that one file holds. A file with a single model is a world of one placement."""

    placements: tuple[Placement, ...]
    missing: tuple[tuple[str, str], ...] = ()
    """The instance name and the URI of each include that was not found."""
    levels: tuple[tuple[str, float], ...] = ()
    """The name and the elevation of each floor of an Open-RMF building."""
    chargers: tuple[tuple[str, Charger], ...] = ()
    profiles: tuple[PhysicsProfile, ...] = ()
    """Its ``<physics>`` elements, the default one first."""
    profile_warnings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By a profile's name: the settings that are not honoured, each with its file and line."""
