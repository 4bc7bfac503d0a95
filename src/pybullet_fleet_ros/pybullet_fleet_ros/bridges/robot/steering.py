"""``<robot>/cmd_vel``"""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import ReliabilityPolicy

from ... import qos
from ...context import Context
from ...inlets import Inlet


class Steering:
    def __init__(self, context: Context, token: str) -> None:
        self._context, self._token = context, token
        self._kind = TwistStamped if context.parameters.cmd_vel_stamped else Twist
        self._topic = context.node.resolve_topic_name(f"{token}/cmd_vel")
        self._inlet = Inlet(context.node, self._kind, f"{token}/cmd_vel", self._drive, qos.COMMANDS)
        self._said: set[str] = set()

    def _drive(self, message: Any) -> None:
        parameters = self._context.parameters
        twist = message.twist if parameters.cmd_vel_stamped else message
        # It may have been removed since the last update.
        if own := self._context.frames.robots.get(self._token):
            robot, linear = own.robot, twist.linear
            # A joystick always leans a little, so what the drive cannot do is no reason to stand.
            possible = linear.x, linear.y if robot.drive == "omni" else 0.0, 0.0 if robot.ground else linear.z
            robot.set_velocity(possible, twist.angular.z, timeout=parameters.cmd_vel_timeout or None)

    def check_publishers(self) -> None:
        """Warn, once for each kind of mistake, of a publisher that DDS leaves unconnected without a word."""
        node, wanted = self._context.node, self._kind.__name__
        for publisher in node.get_publishers_info_by_topic(self._topic):
            if (sent := publisher.topic_type.rpartition("/")[2]) != wanted:
                fault = f"sends a {sent}, but the robot takes a {wanted}. The parameter cmd_vel_stamped chooses"
            elif publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
                fault = "is best effort, but the robot hears only reliable ones"
            else:
                continue
            if fault not in self._said:
                self._said.add(fault)
                node.get_logger().warning(f"A publisher on {self._topic} {fault}.")

    def close(self) -> None:
        self._inlet.close()
