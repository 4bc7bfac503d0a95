"""``/tf``: the base of each robot, and the ``odom`` frames and movable links of those that have endpoints."""

from tf2_msgs.msg import TFMessage

from ..context import Context
from ..outlets import StateOutlet
from ..transforms import MovingFrames
from .base import Bridge


class TfBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = StateOutlet(context.node, TFMessage, "/tf")
        self._prepared: tuple[object, MovingFrames] | None = None

    def update(self, now: float) -> None:
        context, frames = self.context, self.context.frames
        time, fleet, _ = version = context.version
        if not self._outlet.due(now, frames.rate, (version, frames.odometry.members)):
            return
        basis = fleet, frames.robots, frames.odometry.members
        if self._prepared is None or self._prepared[0] != basis:
            prefixes = {name: f"{token}/" for name, token in fleet.ros_names.items()}
            # Where each robot has a tree of its own, odometry is in that one, and this one keeps the true poses.
            shared = not context.parameters.namespaced_tf
            self._prepared = basis, MovingFrames(context, fleet.group, prefixes, basis[1].values(), odometry=shared)
        self._outlet.publish(self._prepared[1].message(time))
