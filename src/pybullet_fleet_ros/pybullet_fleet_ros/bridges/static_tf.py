"""``/tf_static``: the root frame, and what is fixed to each robot's base or, with endpoints, to any of its links."""

from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import SimObject
from pybullet_fleet_core.ros_format import BASE_LINK

from ..context import Context
from ..frames import Static
from ..outlets import LatchedOutlet
from ..transforms import static_message
from .base import Bridge

_RATE = 20.0


class StaticTfBridge(Bridge):
    """Each message holds every static frame, since a late listener gets only the last one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = LatchedOutlet(context.node, TFMessage, "/tf_static")

    def update(self, now: float) -> None:
        fleet, detailed = self.context.roster.fleet, self.context.frames.robots
        if self._outlet.due(now, _RATE, (fleet, detailed)):
            frames = dict(self.context.frames.above)
            for robot, token in zip(fleet.group, fleet.ros_names.values(), strict=True):
                own = detailed[token].static if token in detailed else self._on_base(robot)
                frames |= {(f"{token}/{parent}", f"{token}/{child}"): pose for (parent, child), pose in own.items()}
            self._outlet.publish(static_message(frames, self.context.clock.nanoseconds))

    def _on_base(self, robot: SimObject) -> Static:
        frames = self.context.frames.describe(robot).frames
        return {
            (BASE_LINK, each.name): each.pose for each in frames if (each.parent, each.kind) == (BASE_LINK, "fixed")
        }
