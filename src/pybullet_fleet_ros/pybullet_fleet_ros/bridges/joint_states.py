"""``fleet/joint_states``: the movable joints of all robots."""

from sensor_msgs.msg import JointState

from pybullet_fleet_core import Group
from pybullet_fleet_core.geometry import Floats

from .. import cdr
from ..context import Context
from ..roster import Fleet
from .sampling import SamplingBridge


class JointStatesBridge(SamplingBridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context, JointState, "fleet/joint_states")

    def rate(self) -> float:
        return self.context.parameters.joint_state_rate

    def template(self, fleet: Fleet) -> cdr.Template:
        return cdr.joint_state(
            [f"{fleet.ros_names[robot.name]}/{joint}" for robot in fleet.group for joint in robot.joint_positions]
        )

    def sample(self, group: Group) -> tuple[Floats, ...]:
        return (group.joint_positions,)
