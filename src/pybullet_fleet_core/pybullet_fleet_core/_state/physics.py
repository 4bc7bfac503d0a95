"""The state of the dynamic bodies. Snapshots store these records by field name, so none may be renamed."""

from dataclasses import dataclass, field

from .._models.description import Vector
from .._models.profiles import PhysicsProfile

ENGINES = ("pybullet", "mjx")
METHODS = ("hybrid", "closest_points", "contact_points")


@dataclass(slots=True)
class Guide:
    """Where a dynamic robot would be if it were kinematic. The rules of a step see this, and its motors follow it."""

    x: float
    y: float
    yaw: float
    velocity: Vector = (0.0, 0.0, 0.0)
    yaw_rate: float = 0.0
    joints: list[float] = field(default_factory=list)
    stuck: int = 0
    """For how many steps the body has been unable to follow, since it last came nearer to its aim than ever."""
    action: int = -1
    """The id of the action that `stuck` and `tries` count for."""
    tries: int = 0
    """How often it has set out anew."""
    aim: list[float] = field(default_factory=list)
    """The waypoint or the joint targets that it is bound for, and below its least distance from them so far."""
    nearest: float = 0.0
    tipped: bool = False
    uncounted: float = 0.0
    """How much farther the body has driven than the odometer says."""


@dataclass(slots=True)
class Body:
    """What the table does not hold of a dynamic object."""

    spin: Vector = (0.0, 0.0, 0.0)
    """Its angular velocity, in the world's axes."""
    joint_speeds: list[float] = field(default_factory=list)
    guide: Guide | None = None
    """None for all but robots and objects with joints."""
    grasp: list[float] = field(default_factory=list)
    """While a dynamic robot holds it: its pose in the frame of the link that does."""
    borrowed: bool = False
    """Whether it is dynamic only while it is held."""
    flies: bool = False
    """Whether it is a robot that could fly while it was kinematic."""
    rested: int = 0
    """For how many steps it has been at rest."""
    fingerprint: int = 0
    """While it rests: a hash of it and of what is near it. It wakes when that changes."""


@dataclass(slots=True)
class ContactRecord:
    first: int
    second: int
    position: Vector
    normal: Vector
    force: float
    distance: float
    support: bool


@dataclass(slots=True)
class PhysicsState:
    """All keys that are numbers are rows."""

    engine: str = ""
    profile: PhysicsProfile = field(default_factory=PhysicsProfile)
    profiles: list[PhysicsProfile] = field(default_factory=list)
    """Those of the worlds that were loaded."""
    unhonoured: dict[str, list[str]] = field(default_factory=dict)
    """By the name of each, what to warn about when it is chosen."""
    method: str = METHODS[0]
    ground: float | None = 0.0
    """The height of an endless floor that only dynamic bodies meet."""
    bodies: dict[int, Body] = field(default_factory=dict)
    frictions: dict[int, float] = field(default_factory=dict)
    contacts: list[ContactRecord] = field(default_factory=list)
    """Those of the last step."""
