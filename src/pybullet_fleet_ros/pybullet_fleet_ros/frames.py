"""The frames of each robot that has endpoints, and what they are called."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from pybullet_fleet_core import Agent, Pose, SimObject, Simulation
from pybullet_fleet_core.ros_format import BASE_LINK, ODOM, Description, describe, ros_names

from .endpoints import Endpoints, is_named
from .odometry import Odometry
from .parameters import Parameters

Static = dict[tuple[str, str], Pose]
"""Transforms by their parent and child frame."""


class Mount(NamedTuple):
    """A frame that is no link, such as a sensor's. `pose` is in the frame of `link`, or with None in the robot's."""

    name: str
    link: str | None
    pose: Pose


@dataclass(frozen=True, eq=False)
class RobotFrames:
    """Frames are named without the robot's prefix here.

    Attributes:
        token: The robot's ROS name.
        prefix: What the messages on its own topics put before a frame's name.
        localized: Whether the transform from the world frame to ``odom`` is somebody else's to publish.
        mounts: The frame of each mount, by its name.
        mounted: Those that are not a link's.
    """

    robot: Agent
    token: str
    description: Description
    prefix: str
    localized: bool
    mounts: dict[str, str]
    mounted: Static

    def frame_id(self, frame: str) -> str:
        return self.prefix + frame

    @cached_property
    def static(self) -> Static:
        fixed = {(each.parent, each.name): each.pose for each in self.description.frames if each.kind == "fixed"}
        return fixed | self.mounted


class Frames:
    """The one place that names frames, so that TF, the URDF and every header use the same strings."""

    def __init__(self, sim: Simulation, endpoints: Endpoints, parameters: Parameters) -> None:
        self._sim, self._endpoints, self._parameters = sim, endpoints, parameters
        self.odometry = Odometry(sim)
        root, world = parameters.root_frame, parameters.world_frame
        self.above: Static = {(root, world): Pose()} if root not in ("", world) else {}
        """The root frame's transform, if there is one."""
        # Without its prefix, a link called "map" would be the world frame.
        self._reserved = (root, world) if parameters.namespaced_tf else ()
        self._sources: list[Callable[[Agent], Iterable[Mount]]] = []
        self._chosen: dict[str, str] | None = None
        self._robots: dict[str, RobotFrames] = {}
        self.measuring: Callable[[], bool] = lambda: False
        """Whether a sensor's message is about to be sent with the present stamp."""

    @property
    def rate(self) -> float:
        """Of the TF topics. They skip no stamp of a sensor: in a fast run a listener would interpolate over seconds."""
        return 0.0 if self.measuring() else self._parameters.tf_rate

    @property
    def robots(self) -> dict[str, RobotFrames]:
        """By ROS name. A change gives a new object, with new values."""
        chosen = self._endpoints.robots
        if chosen is not self._chosen:
            self._robots = {token: self._frames_of(token, name) for token, name in chosen.items()}
            self._chosen = chosen
        return self._robots

    def add_mounts(self, source: Callable[[Agent], Iterable[Mount]]) -> None:
        """Give each robot with endpoints the static frames that `source` lists for it."""
        self._sources.append(source)
        self.refresh()

    def refresh(self) -> None:
        """Ask for the mounts again."""
        self._chosen = None

    def describe(self, robot: SimObject) -> Description:
        return describe(robot, self._reserved)

    def locate(self, token: str, frame_id: str) -> Pose | None:
        """The true world pose of a frame that a client of this robot may name, with or without its prefix."""
        if frame_id in ("", self._parameters.world_frame, self._parameters.root_frame):
            return Pose()
        if (own := self.robots.get(token)) is None:
            return None
        poses = {own.description.links[link]: pose for link, pose in own.robot.link_poses.items()}
        poses[BASE_LINK] = own.robot.pose
        poses |= {child: poses[parent] * pose for (parent, child), pose in own.mounted.items()}
        origin = self.odometry.origins.get(own.robot.name)
        poses[ODOM] = Pose() if origin is None else origin.pose
        return poses.get(frame_id.removeprefix(f"{token}/"))

    def _frames_of(self, token: str, name: str) -> RobotFrames:
        robot, parameters = cast(Agent, self._sim[name]), self._parameters
        description = self.describe(robot)
        links, mounts = description.links, [mount for source in self._sources for mount in source(robot)]
        apart = [mount for mount in mounts if mount.name != mount.link or mount.pose != Pose()]
        taken = [BASE_LINK, ODOM, *self._reserved, *(frame.name for frame in description.frames)]
        names = ros_names((mount.name for mount in apart), taken, "frame")
        return RobotFrames(
            robot,
            token,
            description,
            prefix="" if parameters.namespaced_tf else f"{token}/",
            localized=is_named(name, token, parameters.external_localization),
            mounts={mount.name: names.get(mount.name) or links[mount.name] for mount in mounts},
            mounted={(links[each.link] if each.link else BASE_LINK, names[each.name]): each.pose for each in apart},
        )
