"""A robot's battery, as a battery management system reports it."""

import math
from typing import NamedTuple

from .._backends.constants import STATIONARY
from .._backends.scene import Scene
from .._models.equipment import SlotcarSettings
from .._systems.site.slotcars import is_at_charger

_HOUR = 3600.0


class Battery(NamedTuple):
    """Its ratings, and what it is doing.

    Attributes:
        voltage: Nominal, in volts.
        capacity: In ampere hours.
        charging_current: In amperes.
        at_charger: Whether it is within reach of one, where it does not drain.
        charging: Whether it also stands still, and is not full.
    """

    voltage: float
    capacity: float
    charging_current: float
    at_charger: bool
    charging: bool


def battery_of(scene: Scene, row: int) -> Battery | None:
    table = scene.state.table
    energy, charge_rate = table.battery[row, :2].tolist()
    if not energy:
        return None
    voltage = (scene.state.model_of(row).slotcar or SlotcarSettings()).nominal_voltage
    docked = is_at_charger(scene, row)
    rests = max(math.hypot(*table.velocity[row]), abs(table.yaw_rate.item(row))) < STATIONARY
    charging = docked and rests and table.charge.item(row) < 1
    return Battery(voltage, energy / voltage / _HOUR, charge_rate * energy / voltage, docked, charging)
