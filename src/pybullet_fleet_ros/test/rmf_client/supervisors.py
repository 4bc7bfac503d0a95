"""The two supervisors, which stand between the adapters and the building, and answer its states with requests."""

from collections import defaultdict

from rclpy.qos import DurabilityPolicy, QoSProfile
from rmf_door_msgs.msg import DoorMode, DoorRequest, DoorState
from rmf_lift_msgs.msg import LiftRequest, LiftState


class DoorSupervisor:
    """Wants a door open while any robot has asked for that, and closed otherwise."""

    def __init__(self, link):
        self.states = {}
        self._link, self._users = link, defaultdict(set)
        self._publish = link.publisher(DoorRequest, "door_requests", 100)
        link.subscribe(DoorState, "door_states", self._on_state)

    def open(self, door, user):
        self._users[door].add(user)
        self._send(door)

    def release(self, door, user):
        self._users[door].discard(user)
        if not self._users[door]:
            self._send(door)

    def _wish(self, door):
        return DoorMode.MODE_OPEN if self._users[door] else DoorMode.MODE_CLOSED

    def _send(self, door):
        wish = DoorMode(value=self._wish(door))
        self._publish(DoorRequest(requester_id="door_supervisor", door_name=door, requested_mode=wish))

    def _on_state(self, state):
        self.states[state.door_name] = state
        if state.current_mode.value != self._wish(state.door_name):
            self._send(state.door_name)


class LiftSupervisor:
    """Gives a lift to the first session that asks, and drops the requests of others until that one ends."""

    def __init__(self, link):
        self.states, self._held = {}, {}
        kept = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publish = link.publisher(LiftRequest, "lift_requests", kept)
        link.subscribe(LiftState, "lift_states", self._on_state)

    def call(self, lift, session, floor):
        request = LiftRequest(
            lift_name=lift,
            session_id=session,
            request_type=LiftRequest.REQUEST_AGV_MODE,
            destination_floor=floor,
            door_state=LiftRequest.DOOR_OPEN,
        )
        if self._held.get(lift, request).session_id == session:
            self._held[lift] = request
            self._publish(request)

    def release(self, lift, session, floor):
        if lift not in self._held or self._held[lift].session_id == session:
            self._held.pop(lift, None)
            self._publish(_end_session(lift, session, floor))

    def _on_state(self, state):
        lift = state.lift_name
        self.states[lift] = state
        self._publish(self._held.get(lift) or _end_session(lift, state.session_id, state.current_floor))


def _end_session(lift, session, floor):
    return LiftRequest(
        lift_name=lift,
        session_id=session,
        request_type=LiftRequest.REQUEST_END_SESSION,
        destination_floor=floor,
        door_state=LiftRequest.DOOR_CLOSED,
    )
