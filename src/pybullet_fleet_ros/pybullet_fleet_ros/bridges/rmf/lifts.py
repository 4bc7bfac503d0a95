"""``lift_requests`` and ``lift_states``"""

from typing import Literal

from rmf_lift_msgs.msg import LiftRequest, LiftState

from pybullet_fleet_core import Event
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.site import Lift

from ...context import Context
from ...inventory import Things
from .part import Part, addressee
from .rota import Rota
from .topics import Receiver, Sender

_PERIOD = 1.0
_KINDS: dict[int, Literal["agv", "human", "end_session"]] = {
    LiftRequest.REQUEST_END_SESSION: "end_session",
    LiftRequest.REQUEST_AGV_MODE: "agv",
    LiftRequest.REQUEST_HUMAN_MODE: "human",
}


class LiftsPart(Part):
    """The supervisor answers every state with a request, so only a request that changes the state causes one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._states = Sender(context.node, LiftState, "lift_states")
        self._requests = Receiver(context.node, LiftRequest, "lift_requests", self._on_request)
        self._rota = Rota(_PERIOD)
        self._changed: list[str] = []
        context.sim.on_event("lift_changed", self._on_change)
        context.sim.on_event("restored", self._on_restore)

    def follow(self, things: Things) -> None:
        self._rota.names = list(things.lifts)
        self._states.fit(len(things.lifts))
        self._requests.fit(len(things.lifts))

    def _on_request(self, request: LiftRequest) -> None:
        lift = addressee("lift", request.lift_name, self.context.inventory.things.lifts)
        if request.request_type not in _KINDS:
            raise InvalidValueError(
                f"The request_type for {lift.name!r} must be 0, 1 or 2, got {request.request_type}."
            )
        if request.request_type == LiftRequest.REQUEST_END_SESSION and not request.destination_floor:
            # The fleet adapter sends these in normal operation. Gazebo drops them too.
            return
        lift.request(
            request.destination_floor,
            request.session_id,
            kind=_KINDS[request.request_type],
            doors_open=request.door_state == LiftRequest.DOOR_OPEN,
        )

    def _on_change(self, event: Event) -> None:
        self._changed += event.names

    def _on_restore(self, event: Event) -> None:
        self._changed += self._rota.names

    def update(self, beat: int) -> None:
        self._requests.drain()
        due, lifts = self._rota.due(beat), self.context.inventory.things.lifts
        if self._changed:
            due, self._changed = [name for name in dict.fromkeys(self._changed + due) if name in lifts], []
        if due and self._states.subscribed():
            for name in due:
                self._states.publish(self._state(lifts[name]))

    def _state(self, lift: Lift) -> LiftState:
        state = lift.state
        return LiftState(
            lift_time=self.context.clock.stamp,
            lift_name=lift.name,
            available_floors=list(lift.floors),
            current_floor=state.floor,
            destination_floor=state.destination,
            door_state=int(state.doors),
            motion_state=int(state.motion),
            current_mode=LiftState.MODE_OFFLINE if state.offline else LiftState.MODE_AGV,
            session_id=state.session,
        )
