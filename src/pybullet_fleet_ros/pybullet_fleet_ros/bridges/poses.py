"""``fleet/poses``"""

from pybullet_fleet_core import Group
from pybullet_fleet_core.geometry import Floats
from pybullet_fleet_msgs.msg import FleetPoses

from .. import cdr
from ..context import Context
from ..roster import Fleet
from .sampling import SamplingBridge


class PosesBridge(SamplingBridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context, FleetPoses, "fleet/poses")

    def rate(self) -> float:
        return self.context.parameters.pose_rate

    def template(self, fleet: Fleet) -> cdr.Template:
        return cdr.fleet_poses(self.context.parameters.world_frame, list(fleet.ros_names))

    def sample(self, group: Group) -> tuple[Floats, ...]:
        return group.positions, group.orientations
