"""The handle on a robot's Open-RMF side."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from typing import cast

from .._state.site import Orders, SlotcarMode, Waypoint
from .._state.table import FARTHEST
from .._systems.site import levels, slotcars
from ..errors import InvalidValueError
from . import checks, commands
from .equipment import Equipment
from .handles import Agent
from .journal import command

_LARGEST_ID = 2**64 - 1


class Slotcar(Equipment):
    """A robot that follows path requests as Open-RMF's slotcar plugin does.

    A request never fails or times out. Scenery does not stop the robot; a door that is not open, a shaft without its
    cabin, another robot in its way and anything in its stop zone do, and it then waits. An action or a velocity
    command takes the robot over, and the path goes on when that has ended.
    """

    __slots__ = ()

    @property
    def body(self) -> Agent:
        """The robot itself, for its pose, battery, cargo and faults."""
        return cast("Agent", self._body)

    @property
    def _row(self) -> int:
        row = self._body._row
        if not self._engine.state.table.battery.item(row, 0):
            raise self._stripped()
        return row

    @property
    def _orders(self) -> Orders:
        return self._engine.state.site.orders.get(self._row) or Orders()

    @command()
    def request_path(self, task_id: str, path: Iterable[Waypoint]) -> bool:
        """Replace the path, and end the robot's actions. Returns False for an empty path or the current `task_id`.

        The first waypoint is only where the sender believes the robot to be. If that is over 1 m off, the robot stops
        and reports ADAPTER_ERROR until a better request comes. Otherwise it comes to rest at each of the others, and
        then turns to the last one's yaw.
        """
        task_id = checks.text("task_id", task_id)
        points = [_checked(f"path[{index}]", point) for index, point in enumerate(checks.listed("path", path))]
        state = self._engine.state
        commands.require_uncontrolled(state, self._body._rows)
        return slotcars.request_path(state, self._row, task_id, points)

    @command()
    def pause(self, at_checkpoint: int | None = None, *, request_id: int = 0) -> None:
        """Brake now, or hold at the next waypoint whose index is at least `at_checkpoint`.

        It holds for later paths too, until the next `pause` or `resume`. A paused robot still turns.
        """
        checkpoint = None if at_checkpoint is None else checks.whole("at_checkpoint", at_checkpoint, 0, _LARGEST_ID)
        self._set_pause(checkpoint is None, checkpoint, request_id)

    @command()
    def resume(self, *, request_id: int = 0) -> None:
        """End a pause, and go on with a path that `Agent.stop` has halted."""
        self._set_pause(False, None, request_id)

    def _set_pause(self, paused: bool, checkpoint: int | None, request_id: int) -> None:
        request_id = checks.whole("request_id", request_id, 0, _LARGEST_ID)
        slotcars.set_pause(self._engine.state, self._row, paused, checkpoint, request_id)

    @property
    def mode_request_id(self) -> int:
        """The `request_id` of the last `pause` or `resume`."""
        return self._orders.pause_id

    @property
    def docking(self) -> bool:
        """While this is set, the robot reports DOCKING in place of IDLE and MOVING. It has no other effect."""
        return self._orders.docking

    @docking.setter
    @command()
    def docking(self, docking: bool) -> None:
        docking = checks.flag("docking", docking)
        slotcars.orders_of(self._engine.state, self._row).docking = docking

    @property
    def task_id(self) -> str:
        """That of the last request that was not ignored."""
        return self._orders.task_id

    @property
    def path(self) -> list[Waypoint]:
        """The waypoints that it has not reached."""
        return list(self._orders.path)

    @property
    def finished(self) -> bool:
        """Whether it has done all of its last request, the final turn included."""
        orders = self._orders
        return not (orders.unfinished or orders.refused)

    @property
    def mode(self) -> SlotcarMode:
        """Never IDLE or CHARGING unless it is `finished`."""
        return slotcars.mode_of(self._engine.backend.scene, self._row)

    @property
    def level(self) -> str | None:
        """The level within 0.1 m of its origin or its underside; between levels the last one, if any."""
        return levels.level_of(self._engine.state, self._row)


def _checked(name: str, point: Waypoint) -> Waypoint:
    if not isinstance(point, Waypoint):
        raise InvalidValueError(f"{name} must be a Waypoint, got {checks.brief(point)}.")
    limit = point.speed_limit
    # Senders write "no limit" in many ways, infinity and NaN among them.
    if isinstance(limit, numbers.Real) and not abs(limit) <= FARTHEST:
        limit = 0.0
    return Waypoint(
        checks.number(f"{name}.x", point.x, -FARTHEST),
        checks.number(f"{name}.y", point.y, -FARTHEST),
        checks.number(f"{name}.yaw", point.yaw, -FARTHEST),
        checks.number(f"{name}.speed_limit", limit, -FARTHEST),
        checks.flag(f"{name}.obey_speed_limit", point.obey_speed_limit),
        checks.whole(f"{name}.index", point.index, 0, _LARGEST_ID),
        checks.text(f"{name}.level", point.level),
        checks.whole(f"{name}.time_ns", point.time_ns, -(2**63), 2**63 - 1),
    )
