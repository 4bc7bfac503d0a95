"""Every object as markers, drawn a slice of time at a go and kept for as long as they are right."""

import math
import time
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from visualization_msgs.msg import Marker

from pybullet_fleet_core import Agent, Event, Pose, SimObject
from pybullet_fleet_core.ros_format import ros_names

from ..context import Context
from ..drawing import Color, draw, volume
from ..roster import Fleet

_COLORS: dict[str, Color] = {
    "building": (0.75, 0.75, 0.78, 1.0),
    "objects": (0.8, 0.6, 0.3, 1.0),
    "robots": (0.1, 0.5, 0.95, 1.0),
}
_BUILDING_ALPHA = 0.6
"""So that walls, roofs and upper floors do not hide the robots."""
_CABIN_ALPHA = 0.35
"""A rider is seen through the shaft's walls as well."""
_MOST_TRIANGLES = {"building": math.inf, "objects": 5000, "robots": 200}
"""Of a mesh that follows a frame, which RViz builds anew for each picture."""
_DETAILED_FLEET = 200
"""In a larger fleet each robot is only its largest shape, since RViz looks up a transform for every marker."""
_DETAILED_GOODS = 1000
"""Likewise for objects that are not static and have no joints."""
_DRAWING_TIME = 0.02
"""Wall seconds of drawing between two steps. A thousand robots take seconds."""


@dataclass(frozen=True, eq=False)
class Figure:
    """The markers of one object."""

    kind: str
    """One of "building", "objects" and "robots"."""
    markers: list[Marker]
    frame: str
    """The object's own frame, or the world's if it is drawn in place."""
    shape_frames: dict[int, str]
    """The frames below that one, by index into the object's shapes. There are none if its joints are drawn fixed."""
    pose: Pose | None
    """The pose that it is drawn at, or None if its frame moves it."""
    joints: tuple[float, ...] | None
    """The joint positions that it is drawn with, or None if the frames of its shapes move them."""


class Picture:
    """All objects. It stays right, however they move, until one is spawned, removed or `strays`."""

    def __init__(self, context: Context, figures: dict[SimObject, Figure], detailed: bool, changes: int) -> None:
        self.figures, self.detailed = figures, detailed
        self._roster, self.changes = context.roster, changes
        poses = {item: figure.pose for item, figure in figures.items() if figure.pose is not None}
        joints = {item: figure.joints for item, figure in figures.items() if figure.joints}
        self._placed, self._jointed = context.sim.group(poses), context.sim.group(joints)
        self._poses = np.reshape([pose.position + pose.orientation for pose in poses.values()], (-1, 7))
        self._joints = np.array([value for values in joints.values() for value in values])
        self._owners = np.repeat(np.arange(len(joints)), np.array([len(each) for each in joints.values()], dtype=int))

    @property
    def outdated(self) -> bool:
        """Whether objects have come or gone since."""
        return self.changes != self._roster.changes

    def strays(self) -> list[SimObject]:
        """The objects that have moved in a way that no frame follows."""
        poses = np.hstack([self._placed.positions, self._placed.orientations])
        # Reading a pose normalises its quaternion, which can change the last digit.
        moved = np.flatnonzero((np.abs(poses - self._poses) > 1e-9).any(axis=1))
        bent = np.unique(self._owners[self._jointed.joint_positions != self._joints])
        strays: list[SimObject] = []
        for group, rows in ((self._placed, moved), (self._jointed, bent)):
            if len(rows):
                members = list(group)
                strays += [members[row] for row in rows]
        return strays


class Painter:
    """Draws what stands still in place, and what moves in frames of its own."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._picture: Picture | None = None
        self._fleet: Fleet | None = None
        self._figures: dict[SimObject, Figure] = {}
        self._undrawn: deque[SimObject] = deque()
        self._followed: dict[SimObject, str] = {}
        self._lifts: set[SimObject] = set()
        self._detailed = True
        self._lively = False
        self._crowded = False
        self._changes = -1
        self._jointed: set[str] = set()
        context.sim.on_event("restored", self._on_restore)
        context.sim.on_event("removed", self._on_removal)

    def _on_restore(self, event: Event) -> None:
        self._figures, self._followed, self._lively, self._crowded = {}, {}, False, False

    def _on_removal(self, event: Event) -> None:
        # The frames of an outdated picture do without a plain object, but not without one that has joints.
        if not self._jointed.isdisjoint(event.names):
            self._fleet = None

    def picture(self, *, check: bool) -> Picture | None:
        """The latest one, or None while it is being drawn.

        It always has the present robots. Only with `check` does it take in other objects that came, went or strayed.
        """
        fleet = self._context.roster.fleet
        if fleet is not self._fleet or (check and self._picture is not None and self._picture.outdated):
            self._begin(fleet, [])
        deadline = time.monotonic() + _DRAWING_TIME
        while self._undrawn:
            if time.monotonic() > deadline:
                return None
            item = self._undrawn.popleft()
            if item.exists:
                self._figures[item] = self._draw(item, fleet)
        if self._picture is None:
            figures = dict(self._figures)
            if self._changes != self._context.roster.changes:
                figures = {item: figure for item, figure in figures.items() if item.exists}
            self._picture = Picture(self._context, figures, self._detailed, self._changes)
            self._jointed = {item.name for item, figure in figures.items() if figure.shape_frames}
        if check and not self._picture.outdated and (strays := self._picture.strays()):
            self._begin(fleet, strays)
        return self._picture

    def _begin(self, fleet: Fleet, strays: list[SimObject]) -> None:
        objects, site = self._context.sim.objects, self._context.sim.site
        detailed = len(fleet.group) <= _DETAILED_FLEET
        goods = [item for item in objects if _kind(item) == "objects"]
        # It stays crowded, or each tote that comes or goes at the limit would have everything drawn again.
        crowded = self._crowded or len(goods) > _DETAILED_GOODS
        if (detailed, crowded) != (self._detailed, self._crowded):
            self._detailed, self._crowded, self._figures = detailed, crowded, {}
        self._lifts = {lift.body for lift in site.lifts.values()}
        # Giving frames to one object after another would send the building again for each.
        self._lively = self._lively or any(_kind(item) == "objects" for item in strays)
        self._lively = self._lively or bool(site.doors or self._lifts or site.dispensers or site.readonly_robots)
        self._lively = self._lively or self._context.scenario.run is not None
        models = {item.model_name for item in strays if isinstance(item, Agent)}
        alike = [robot for robot in fleet.group if robot.model_name in models] if models else []
        movers = [*strays, *alike, *(goods if self._lively else ())]

        followed = {item: self._followed[item] for item in objects if item in self._followed}
        newcomers = {item.name: item for item in movers if item not in followed}
        for name, token in ros_names(newcomers, followed.values(), "object").items():
            followed[newcomers[name]] = token
            self._figures.pop(newcomers[name], None)
        self._figures = {item: self._figures[item] for item in objects if item in self._figures}
        self._undrawn = deque(item for item in objects if item not in self._figures)
        self._fleet, self._followed, self._picture = fleet, followed, None
        self._changes = self._context.roster.changes

    def _draw(self, item: SimObject, fleet: Fleet) -> Figure:
        kind, followed, joints = _kind(item), item in self._followed, tuple(item.joint_positions.values())
        # No robot has the ROS name "fleet", so these frames are nobody else's.
        own = f"fleet/{self._followed[item]}" if followed else self._context.parameters.world_frame
        frame = fleet.base_frame(item.name) if kind == "robots" else own
        pose = None if followed or kind == "robots" else item.pose
        shapes = list(enumerate(item.shapes))
        if (kind == "robots" and not self._detailed) or (kind == "objects" and self._crowded and not joints):
            shapes, joints = sorted(shapes, key=lambda pair: volume(pair[1]))[-1:], ()
        shape_frames = {index: f"{own}/shape_{index}" for index, _ in shapes} if followed and joints else {}
        most_alpha = _CABIN_ALPHA if item in self._lifts else _BUILDING_ALPHA if kind == "building" else 1.0
        markers = []
        for index, shape in shapes:
            red, green, blue, alpha = shape.color or _COLORS[kind]
            color = red, green, blue, min(alpha, most_alpha)
            placed = replace(shape, pose=Pose()) if shape_frames else shape
            for marker in draw(placed, pose, color, _MOST_TRIANGLES[kind] if pose is None else math.inf):
                marker.header.frame_id, marker.frame_locked = shape_frames.get(index, frame), pose is None
                markers.append(marker)
        return Figure(kind, markers, frame, shape_frames, pose, None if followed else joints)


def _kind(item: SimObject) -> str:
    return "robots" if isinstance(item, Agent) else "building" if item.collision_mode == "static" else "objects"
