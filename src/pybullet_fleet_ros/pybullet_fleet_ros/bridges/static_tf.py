"""``/tf_static``: the root frame, and the links that are fixed to each robot's base."""

import numpy as np
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import Pose
from pybullet_fleet_core.ros_format import BASE_LINK, ros_names

from .. import cdr
from ..context import Context
from ..outlets import LatchedOutlet
from ..roster import Fleet
from .base import Bridge

_RATE = 20.0
# These frames of a robot have other parents.
_RESERVED = (BASE_LINK, "odom")


class StaticTfBridge(Bridge):
    """Each message holds every static frame, since a late listener gets only the last one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = LatchedOutlet(context.node, TFMessage, "/tf_static")

    def update(self, now: float) -> None:
        fleet = self.context.roster.fleet
        if self._outlet.due(now, _RATE, fleet):
            frames = self._frames(fleet)
            poses = np.reshape([pose.position + pose.orientation for pose in frames.values()], (-1, 7))
            template = cdr.transforms(list(frames))
            self._outlet.publish(template.fill(self.context.clock.nanoseconds, poses[:, :3], poses[:, 3:]))

    def _frames(self, fleet: Fleet) -> dict[tuple[str, str], Pose]:
        root, world = self.context.parameters.root_frame, self.context.parameters.world_frame
        frames = {(root, world): Pose()} if root not in ("", world) else {}
        for robot in fleet.group:
            links = robot.fixed_links
            links.pop(BASE_LINK, None)
            for link, token in ros_names(links, _RESERVED, "link").items():
                frames[fleet.base_frame(robot.name), f"{fleet.ros_names[robot.name]}/{token}"] = links[link]
        return frames
