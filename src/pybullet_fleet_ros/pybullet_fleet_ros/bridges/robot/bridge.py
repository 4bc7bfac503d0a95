"""Opens and closes each robot's topics, and gives a turn to those that somebody listens to."""

from pybullet_fleet_core import Event

from ...context import Context
from ...frames import RobotFrames
from ...outlets import Throttle
from ..base import Bridge
from .battery import BatteryTopic
from .joints import JointStatesTopic
from .latched import Descriptions, DescriptionTopic, Latched, StaticTfTopic
from .odom import OdomTopic, TfTopic
from .steering import Steering
from .topic import Sampled

_LOOKS = 20.0
"""How often in a wall second subscribers are counted while time runs. A look at 20 robots costs several steps."""
_CHECKS = 0.5
"""The same for publishers that a robot cannot hear."""


class _Topics:
    def __init__(self, context: Context, own: RobotFrames, descriptions: Descriptions) -> None:
        self.steering = Steering(context, own.token)
        self.odom, self.joints = OdomTopic(context, own), JointStatesTopic(context, own)
        self.sampled: list[Sampled] = [self.odom, self.joints, BatteryTopic(context, own)]
        self.latched: list[Latched] = [DescriptionTopic(context, own.token, descriptions)]
        if context.parameters.namespaced_tf:
            self.sampled.insert(0, TfTopic(context, own))
            self.latched.append(StaticTfTopic(context, own.token))

    def close(self) -> None:
        self.steering.close()
        for outlet in (*(each.outlet for each in self.sampled), *(each.outlet for each in self.latched)):
            outlet.close()


class RobotBridge(Bridge):
    """Topics belong to a ROS name, so a restore leaves those of the robots that stay connected."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._descriptions = Descriptions()
        self._robots: dict[str, RobotFrames] = {}
        self._topics: dict[str, _Topics] = {}
        self._heard: list[Sampled] = []
        self._stepping = False
        self._looks, self._checks = Throttle(), Throttle()
        context.sim.on_event("teleported", self._on_teleport)
        context.sim.on_event("restored", self._on_restore)

    def _on_teleport(self, event: Event) -> None:
        names = set(event.names)
        for topics in self._topics.values():
            if topics.joints.own.robot.name in names:
                topics.joints.teleported()

    def _on_restore(self, event: Event) -> None:
        for topics in self._topics.values():
            topics.joints.forget()

    def update(self, now: float) -> None:
        robots = self.context.frames.robots
        if changed := robots is not self._robots:
            self._follow(robots)
        if not robots:
            return
        # One who subscribes and then asks for steps must get the first and the last of them.
        pacer = self.context.pacer
        hurried, self._stepping = not pacer.paused or (pacer.stepping and self._stepping), pacer.stepping
        if changed or not hurried or self._looks.allows(now, _LOOKS):
            self._look(now)
        for topic in self._heard:
            topic.update(now)

    def _follow(self, robots: dict[str, RobotFrames]) -> None:
        self._heard = []
        for token in [token for token in self._topics if token not in robots]:
            self._topics.pop(token).close()
        for token, own in robots.items():
            if token not in self._topics:
                self._topics[token] = _Topics(self.context, own, self._descriptions)
            for topic in self._topics[token].sampled:
                topic.follow(own)
        self._robots = robots

    def _look(self, now: float) -> None:
        parameters, check = self.context.parameters, self._checks.allows(now, _CHECKS)
        self._heard = [each for topics in self._topics.values() for each in topics.sampled if each.outlet.subscribed()]
        heard = set(self._heard)
        for token, own in self._robots.items():
            topics = self._topics[token]
            if parameters.always_odom or parameters.namespaced_tf or own.localized or topics.odom in heard:
                self.context.frames.odometry.start(own.robot)
            if topics.joints not in heard:
                topics.joints.forget()
            if check:
                topics.steering.check_publishers()
        for token, own in self._robots.items():
            for latched in self._topics[token].latched:
                latched.update(now, own)

    def close(self) -> None:
        self._descriptions.close()
