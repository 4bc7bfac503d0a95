"""An action server for each of some robots."""

from collections.abc import Callable, Collection

from .goal_server import GoalServer

_LINGER = 5.0
"""Wall seconds for which the server of a removed robot stays, for its clients to fetch their results."""


class RobotServers:
    """`open_for` makes the server for a ROS name."""

    def __init__(self, open_for: Callable[[str], GoalServer]) -> None:
        self._open_for = open_for
        self._servers: dict[str, GoalServer] = {}
        self._retiring: dict[str, float] = {}

    def follow(self, owners: Collection[str], now: float) -> None:
        """These ROS names are to have a server from now on."""
        for owner in owners:
            if owner not in self._servers:
                self._servers[owner] = self._open_for(owner)
        gone = [owner for owner in self._servers if owner not in owners]
        self._retiring = {owner: self._retiring.get(owner, now + _LINGER) for owner in gone}

    def retire(self, now: float) -> None:
        if self._retiring:
            for owner in [owner for owner, deadline in self._retiring.items() if now >= deadline]:
                del self._retiring[owner]
                self._servers.pop(owner).destroy()
