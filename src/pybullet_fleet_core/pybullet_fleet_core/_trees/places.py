"""Positions, as leaves are given them."""

from .._facade import checks
from .._facade.handles import Agent
from .._models.description import Vector
from ..errors import InvalidValueError, UnknownNameError
from ..geometry import Pose


def point(name: str, value: object, robot: Agent | None) -> Vector:
    """From a pose, from x, y and z, or from x and y at the robot's height."""
    if isinstance(value, Pose):
        return value.position
    numbers = checks.array(name, value)
    if numbers.shape not in ((2,), (3,)):
        raise InvalidValueError(f"{name} must be [x, y] or [x, y, z], got {checks.brief(value)}.")
    x, y, *z = numbers.tolist()
    return x, y, z[0] if z else 0.0 if robot is None else robot.pose.position[2]


def locate(place: str, robot: Agent) -> Vector:
    """As `Traffic.places` has it, without listing them all."""
    network = robot._engine.state.traffic.network
    for places in network.places:
        if (node := places.get(place)) is not None:
            return network.x[node], network.y[node], network.z[node]
    raise UnknownNameError.among("place", place, robot._engine.simulation.traffic.places)
