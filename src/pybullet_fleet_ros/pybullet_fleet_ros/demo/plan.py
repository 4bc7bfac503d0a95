"""What the demo is going to do."""

from dataclasses import dataclass

from pybullet_fleet_core import Pose


@dataclass(frozen=True)
class Route:
    """One robot's part.

    Attributes:
        model: What to spawn at `start`. None for a robot that the world has already.
        goals: The path of each goal.
    """

    robot: str
    model: str | None
    start: Pose
    goals: list[list[Pose]]


@dataclass(frozen=True)
class Plan:
    routes: list[Route]
    description: str
