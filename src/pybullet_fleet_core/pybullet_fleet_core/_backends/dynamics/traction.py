"""How a dynamic robot pushes itself along. The guides plan with it, and the engine's motors are limited by it."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..._models.description import Model
from ..._models.wheels import Wheel, wheels_of
from ..._state.table import DIFFERENTIAL

DEFAULT_PUSH = 4.0
"""In newtons for each kilogram of the robot, where its model gives no motors."""
_OFF_AXLE = 0.01


class Traction(NamedTuple):
    wheels: tuple[Wheel, ...]
    """Empty for a robot that a planar force moves."""
    efforts: tuple[float, ...]
    """Infinite where the model gives none."""
    top_rates: tuple[float, ...]

    def torques(self, mass: float) -> list[float]:
        return [
            effort if effort < math.inf else DEFAULT_PUSH * mass * wheel.radius / len(self.wheels)
            for wheel, effort in zip(self.wheels, self.efforts, strict=True)
        ]

    def force(self, mass: float) -> float:
        """The most with which it pushes."""
        pushes = [torque / wheel.radius for wheel, torque in zip(self.wheels, self.torques(mass), strict=True)]
        return sum(pushes) if pushes else DEFAULT_PUSH * mass


_PLANAR = Traction((), (), ())
_known: WeakKeyDictionary[Model, Traction] = WeakKeyDictionary()


def traction_of(model: Model, drive: int) -> Traction:
    """Wheels drive a differential robot, if they can turn it on the spot: about its origin, and without skidding."""
    if drive != DIFFERENTIAL:
        return _PLANAR
    if (traction := _known.get(model)) is None:
        wheels = wheels_of(model)
        joints = [model.movable_joints[wheel.column] for wheel in wheels]
        centred = wheels and all(abs(joint.origin[0]) <= _OFF_AXLE for joint in joints)
        efforts = tuple(joint.effort for joint in joints)
        rates = tuple(joint.velocity if joint.velocity > 0 else math.inf for joint in joints)
        traction = _known[model] = Traction(wheels, efforts, rates) if centred else _PLANAR
    return traction
