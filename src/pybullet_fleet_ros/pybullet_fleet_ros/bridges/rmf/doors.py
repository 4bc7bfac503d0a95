"""``door_requests`` and ``door_states``"""

from rmf_door_msgs.msg import DoorMode, DoorRequest, DoorState

from pybullet_fleet_core import Event, site

from ...context import Context
from ...inventory import Things
from .part import Part, addressee
from .rota import Rota
from .topics import Receiver, Sender

_PERIOD = 1.0


class DoorsPart(Part):
    """The supervisor answers each state of a moving door with a request, so no request is answered with a state."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._states = Sender(context.node, DoorState, "door_states")
        self._requests = Receiver(context.node, DoorRequest, "door_requests", self._on_request)
        self._rota = Rota(_PERIOD)
        self._changed: list[str] = []
        context.sim.on_event("door_changed", self._on_change)

    def follow(self, things: Things) -> None:
        self._rota.names = list(things.doors)
        self._states.fit(len(things.doors))
        self._requests.fit(len(things.doors))

    def _on_request(self, request: DoorRequest) -> None:
        door = addressee("door", request.door_name, self.context.inventory.things.doors)
        if request.requested_mode.value == DoorMode.MODE_OPEN:
            door.open()
        else:
            door.close()

    def _on_change(self, event: Event) -> None:
        self._changed += event.names

    def update(self, beat: int) -> None:
        self._requests.drain()
        due, doors = self._rota.due(beat), self.context.inventory.things.doors
        if self._changed:
            # Robots wait for a door to be open, and for nothing else about it.
            opened = [name for name in self._changed if name in doors and doors[name].state is site.DoorState.OPEN]
            due, self._changed = list(dict.fromkeys(opened + due)), []
        if due and self._states.subscribed():
            stamp = self.context.clock.stamp
            for name in due:
                mode = DoorMode(value=int(doors[name].state))
                self._states.publish(DoorState(door_time=stamp, door_name=name, current_mode=mode))
