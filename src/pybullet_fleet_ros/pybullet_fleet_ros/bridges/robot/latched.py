"""``<robot>/robot_description`` and ``<robot>/tf_static``"""

from tempfile import TemporaryDirectory
from typing import Protocol
from weakref import WeakKeyDictionary

from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from pybullet_fleet_core.ros_format import Description

from ...context import Context
from ...frames import RobotFrames
from ...outlets import LatchedOutlet
from ...transforms import static_message


class Latched(Protocol):
    outlet: LatchedOutlet

    def update(self, now: float, own: RobotFrames) -> None: ...


class Descriptions:
    """The URDF of each model, written once, and the folder of the meshes that have no file of their own."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None
        self._texts: WeakKeyDictionary[Description, str] = WeakKeyDictionary()

    def urdf(self, description: Description) -> str:
        if description not in self._texts:
            self._folder = self._folder or TemporaryDirectory(prefix="pybullet_fleet_meshes_")
            self._texts[description] = description.urdf(self._folder.name)
        return self._texts[description]

    def close(self) -> None:
        if self._folder is not None:
            self._folder.cleanup()


class DescriptionTopic:
    def __init__(self, context: Context, token: str, descriptions: Descriptions) -> None:
        self._descriptions = descriptions
        self.outlet = LatchedOutlet(context.node, String, f"{token}/robot_description")

    def update(self, now: float, own: RobotFrames) -> None:
        if self.outlet.due(now, 0, own.description):
            # One that cannot be written must not be tried again in each round.
            self.outlet.joined = False
            self.outlet.publish(String(data=self._descriptions.urdf(own.description)))


class StaticTfTopic:
    def __init__(self, context: Context, token: str) -> None:
        self._context = context
        self.outlet = LatchedOutlet(context.node, TFMessage, f"{token}/tf_static")

    def update(self, now: float, own: RobotFrames) -> None:
        if self.outlet.due(now, 0, (own.description, own.mounted)):
            self.outlet.publish(
                static_message(self._context.frames.above | own.static, self._context.clock.nanoseconds)
            )
