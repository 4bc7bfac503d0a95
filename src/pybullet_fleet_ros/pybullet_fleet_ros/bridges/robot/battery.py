"""``<robot>/battery_state``"""

import math

from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header

from pybullet_fleet_core.ros_format import BASE_LINK

from ...clock import to_stamp
from ...context import Context
from ...frames import RobotFrames
from .topic import Sampled

# The message's own mark for what is not measured is NaN.
_UNKNOWN = dict.fromkeys(
    ("voltage", "temperature", "current", "charge", "capacity", "design_capacity", "percentage"), math.nan
)


class BatteryTopic(Sampled):
    def __init__(self, context: Context, own: RobotFrames) -> None:
        super().__init__(context, own, BatteryState, "battery_state")

    def rate(self) -> float:
        return self.context.parameters.battery_rate

    def message(self, nanoseconds: int) -> BatteryState:
        header = Header(stamp=to_stamp(nanoseconds), frame_id=self.own.frame_id(BASE_LINK))
        state, battery, share = BatteryState(header=header, **_UNKNOWN), self.own.robot.battery, self.own.robot.charge
        if battery is None or share is None:
            return state
        state.present, state.power_supply_health = True, BatteryState.POWER_SUPPLY_HEALTH_GOOD
        state.voltage, state.percentage, state.charge = battery.voltage, share, share * battery.capacity
        state.capacity = state.design_capacity = battery.capacity
        if battery.charging:
            state.power_supply_status = BatteryState.POWER_SUPPLY_STATUS_CHARGING
            state.current = battery.charging_current
        elif battery.at_charger:
            full, idle = BatteryState.POWER_SUPPLY_STATUS_FULL, BatteryState.POWER_SUPPLY_STATUS_NOT_CHARGING
            state.power_supply_status, state.current = full if share == 1 else idle, 0.0
        else:
            state.power_supply_status = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
        return state
