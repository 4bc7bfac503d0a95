"""``<robot>/cmd_vel`` and ``/model/<robot>/cmd_vel``, for the read-only robots."""

from functools import partial
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

from pybullet_fleet_core.ros_format import RESERVED, ros_names

from .. import qos
from ..context import Context
from ..inlets import Inlet
from ..inventory import Things
from .base import Bridge


class CmdVelBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._things: Things | None = None
        self._tokens: dict[str, str] = {}
        self._inlets: dict[str, list[Inlet]] = {}
        self.update(0.0)

    def update(self, now: float) -> None:
        things = self.context.inventory.things
        if things is self._things:
            return
        self._things = things
        if not (self._tokens or things.readonly_robots):
            return
        of_robots = set(self.context.roster.fleet.ros_names.values())
        # One topic must not drive two robots, so a read-only one gives up a ROS name that a newcomer has got.
        for name in [
            name for name, at in self._tokens.items() if name not in things.readonly_robots or at in of_robots
        ]:
            del self._tokens[name]
            for inlet in self._inlets.pop(name):
                inlet.close()
        if newcomers := [name for name in things.readonly_robots if name not in self._tokens]:
            taken = [*RESERVED, *of_robots, *self._tokens.values()]
            for name, token in ros_names(newcomers, taken, "robot").items():
                self._tokens[name] = token
                self._inlets[name] = self._open(name, f"{token}/cmd_vel", f"/model/{token}/cmd_vel")

    def _open(self, name: str, *topics: str) -> list[Inlet]:
        node, kind = self.context.node, TwistStamped if self.context.parameters.cmd_vel_stamped else Twist
        node.get_logger().info(f"The read-only robot {name!r} takes a {kind.__name__} on {' and '.join(topics)}.")
        return [Inlet(node, kind, topic, partial(self._drive, name), qos.COMMANDS) for topic in topics]

    def _drive(self, name: str, message: Any) -> None:
        parameters = self.context.parameters
        twist = message.twist if parameters.cmd_vel_stamped else message
        # It may have been removed since the last update.
        if robot := self.context.inventory.things.readonly_robots.get(name):
            robot.set_velocity(twist.linear.x, twist.angular.z, timeout=parameters.cmd_vel_timeout or None)
