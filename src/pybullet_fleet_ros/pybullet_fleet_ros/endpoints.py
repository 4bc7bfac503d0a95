"""Which robots have endpoints of their own."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from .parameters import Parameters
from .roster import Fleet, Roster


def is_named(name: str, token: str, patterns: Sequence[str]) -> bool:
    """Whether one of them is the robot's name, its ROS name, or a glob pattern that fits its name."""
    return name in patterns or token in patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


class Endpoints:
    """Chooses all robots of a small fleet, and those that the parameter names.

    A robot that was chosen stays so until it is removed: a growing fleet takes nothing away from a client.
    """

    def __init__(self, roster: Roster, parameters: Parameters) -> None:
        self._roster, self._parameters = roster, parameters
        self._basis: tuple[Fleet, tuple[str, ...]] | None = None
        self._robots: dict[str, str] = {}

    @property
    def robots(self) -> dict[str, str]:
        """The name of each chosen robot, by its ROS name. A change gives a new object."""
        fleet, patterns = basis = self._roster.fleet, self._parameters.robot_endpoints
        if basis != self._basis:
            small = len(fleet.ros_names) <= self._parameters.small_fleet
            self._basis = basis
            self._robots = {
                token: name
                for name, token in fleet.ros_names.items()
                if small or self._robots.get(token) == name or is_named(name, token, patterns)
            }
        return self._robots
