"""``fleet/robots``: what each robot is called in ROS."""

from pybullet_fleet_msgs.msg import Robot, Robots

from ..context import Context
from ..outlets import LatchedOutlet
from .base import Bridge

_RATE = 20.0


class RobotsBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._outlet = LatchedOutlet(context.node, Robots, "fleet/robots")

    def update(self, now: float) -> None:
        fleet, chosen = self.context.roster.fleet, self.context.endpoints.robots
        if self._outlet.due(now, _RATE, (fleet, chosen)):
            robots = [
                Robot(name=robot.name, model=robot.model_name, ros_name=token, has_endpoints=token in chosen)
                for robot, token in zip(fleet.group, fleet.ros_names.values(), strict=True)
            ]
            self._outlet.publish(Robots(robots=robots))
