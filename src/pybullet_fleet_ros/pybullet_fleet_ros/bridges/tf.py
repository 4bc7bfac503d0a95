"""``/tf``: from the world frame to the base of each robot."""

from tf2_msgs.msg import TFMessage

from pybullet_fleet_core import Group
from pybullet_fleet_core.geometry import Floats

from .. import cdr
from ..context import Context
from ..roster import Fleet
from .sampling import SamplingBridge


class TfBridge(SamplingBridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context, TFMessage, "/tf")

    def rate(self) -> float:
        return self.context.parameters.tf_rate

    def template(self, fleet: Fleet) -> cdr.Template:
        world = self.context.parameters.world_frame
        return cdr.transforms([(world, fleet.base_frame(name)) for name in fleet.ros_names])

    def sample(self, group: Group) -> tuple[Floats, ...]:
        return group.positions, group.orientations
