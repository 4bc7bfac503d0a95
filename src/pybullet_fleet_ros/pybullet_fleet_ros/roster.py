"""Which robots there are, and what ROS calls them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pybullet_fleet_core import Agent, Event, Group, Simulation
from pybullet_fleet_core.ros_format import BASE_LINK, robot_names


@dataclass(frozen=True, eq=False)
class Fleet:
    """The robots at one time. If one comes or goes, and on a restore, there is a new object, so `is` tells that."""

    group: Group
    ros_names: dict[str, str]
    """By name, in the order of the group."""

    def base_frame(self, name: str) -> str:
        return f"{self.ros_names[name]}/{BASE_LINK}"


class Roster:
    """Follows the simulation. A robot keeps its ROS name for as long as it exists."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._fleet = Fleet(sim.group([]), {})
        self._stale = True
        self._wanted: dict[str, str] = {}
        self.changes = 0
        """Counts restores, and the spawns and removals of any object."""
        sim.on_event("spawned", self._on_change)
        sim.on_event("removed", self._on_change)
        sim.on_event("restored", self._on_change)

    def _on_change(self, event: Event) -> None:
        self.changes += 1
        # A scenario's totes come and go all the time, and must not cost a pass over the fleet.
        self._stale = self._stale or event.kind == "restored" or any(map(self._is_or_was_a_robot, event.names))

    def _is_or_was_a_robot(self, name: str) -> bool:
        return name in self._fleet.ros_names or (name in self._sim and isinstance(self._sim[name], Agent))

    @contextmanager
    def naming(self, name: str, token: str) -> Iterator[None]:
        """A robot of that name that is spawned meanwhile gets this ROS name, unless that is empty. It must be free."""
        # A namesake that has just gone must not pass its ROS name on.
        self.fleet  # noqa: B018
        self._wanted = {name: token} if token else {}
        try:
            yield
            self.fleet  # noqa: B018
        finally:
            self._wanted = {}

    @property
    def fleet(self) -> Fleet:
        if self._stale:
            group = self._sim.group()
            known = self._fleet.ros_names | self._wanted
            self._fleet, self._stale = Fleet(group, robot_names(group.names, known)), False
        return self._fleet
