"""Which robots there are, and what ROS calls them."""

from dataclasses import dataclass

from pybullet_fleet_core import Event, Group, Simulation

from .names import ros_names

BASE_LINK = "base_link"
# A robot of this name would have the fleet's own action as its endpoint.
RESERVED = ("fleet",)


@dataclass(frozen=True, eq=False)
class Fleet:
    """The robots at one time. A spawn, a removal or a restore gives a new object, so `is` tells a change."""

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
        sim.on_event("spawned", self._on_change)
        sim.on_event("removed", self._on_change)
        sim.on_event("restored", self._on_change)

    def _on_change(self, event: Event) -> None:
        self._stale = True

    @property
    def fleet(self) -> Fleet:
        if self._stale:
            group, known = self._sim.group(), self._fleet.ros_names
            names = group.names
            tokens = {name: known[name] for name in names if name in known}
            newcomers = [name for name in names if name not in known]
            tokens |= ros_names(newcomers, [*RESERVED, *tokens.values()], "robot")
            self._fleet, self._stale = Fleet(group, {name: tokens[name] for name in names}), False
        return self._fleet
