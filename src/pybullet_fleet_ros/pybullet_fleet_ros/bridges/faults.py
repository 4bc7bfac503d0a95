"""The services that cause faults and clear them."""

from pybullet_fleet_core import Agent
from pybullet_fleet_core.errors import UnknownNameError, UnsupportedError
from pybullet_fleet_msgs.srv import SetCharge, SetFault

from ..context import Context
from .base import Bridge


class FaultsBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.serve(SetFault, "fleet/set_door_jammed", self._jam)
        self.serve(SetFault, "fleet/set_lift_offline", self._take_offline)
        self.serve(SetFault, "fleet/set_robot_stalled", self._stall)
        self.serve(SetCharge, "fleet/set_battery_charge", self._charge)

    def _jam(self, request: SetFault.Request, response: SetFault.Response) -> None:
        things = self.context.inventory.things
        doors = {name: door for lift in things.lifts.values() for name, door in lift.doors.items()} | things.doors
        if request.name not in doors:
            raise UnknownNameError.among("door", request.name, doors)
        doors[request.name].jammed = request.active

    def _take_offline(self, request: SetFault.Request, response: SetFault.Response) -> None:
        lifts = self.context.inventory.things.lifts
        if request.name not in lifts:
            raise UnknownNameError.among("lift", request.name, lifts)
        lifts[request.name].offline = request.active

    def _stall(self, request: SetFault.Request, response: SetFault.Response) -> None:
        self._robot(request.name).stalled = request.active

    def _charge(self, request: SetCharge.Request, response: SetCharge.Response) -> None:
        self._robot(request.name).charge = request.charge

    def _robot(self, name: str) -> Agent:
        robot = self.context.sim[name]
        if not isinstance(robot, Agent):
            raise UnsupportedError(f"{name!r} is not a robot that takes commands.")
        return robot
