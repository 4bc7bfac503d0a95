"""``<robot>/odom``, and ``<robot>/tf``"""

import numpy as np
from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core.geometry import quat_to_matrix
from pybullet_fleet_core.ros_format import BASE_LINK, ODOM

from ... import cdr
from ...context import Context
from ...frames import RobotFrames
from ...transforms import MovingFrames
from .topic import Sampled

_POSE, _TWIST = slice(0, 7), slice(43, 49)
"""Each is followed by its covariance, which stays zero: the values are exact."""


class OdomTopic(Sampled):
    def __init__(self, context: Context, own: RobotFrames) -> None:
        super().__init__(context, own, Odometry, "odom")

    def rate(self) -> float:
        return self.context.parameters.odom_rate

    def prepare(self) -> None:
        self._template = cdr.odometry(self.own.frame_id(ODOM), self.own.frame_id(BASE_LINK))

    def message(self, nanoseconds: int) -> bytes:
        robot, values = self.own.robot, np.zeros(cdr.ODOMETRY_VALUES)
        pose = robot.pose
        values[_POSE] = self.context.frames.odometry.origins[robot.name].local(pose.position, pose.orientation)
        in_world = np.array([robot.velocity, (0.0, 0.0, robot.angular_velocity)])
        values[_TWIST] = (in_world @ quat_to_matrix(pose.orientation)).ravel()
        return self._template.fill(nanoseconds, values)


class TfTopic(Sampled):
    def __init__(self, context: Context, own: RobotFrames) -> None:
        super().__init__(context, own, TFMessage, "tf")

    def rate(self) -> float:
        return self.context.frames.rate

    def prepare(self) -> None:
        context, own = self.context, self.own
        self._frames = MovingFrames(context, context.sim.group([own.robot]), {own.robot.name: ""}, [own], odometry=True)

    def message(self, nanoseconds: int) -> bytes:
        return self._frames.message(nanoseconds)
